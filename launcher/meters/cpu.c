/* The CPU profile, the regions' profiles, and how well they were sampled. */
#include "meters/meter.h"
#include "meters/perf_sampler.h"
#include "meters/sampling.h"

struct cpu {
	const struct sampling *sampling;
	struct samples *samples;
	/* The samplers' running totals, at the last collection. */
	struct perf_sampler_facts facts;
	uint64_t lost_snapshot_ns;
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	if (!context->profiled)
		return NULL;
	return g_memdup2(&(struct cpu){ context->sampling, context->sampling->samples },
			 sizeof(struct cpu));
}

static void take_sample(void *state, struct thread *thread, const struct sample *sample)
{
	samples_add(((struct cpu *)state)->samples, thread, sample);
}

static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	samples_harvest(((struct cpu *)state)->samples, thread, summary->cpu_ns);
}

static void forget(void *state, struct thread *thread)
{
	samples_forget(((struct cpu *)state)->samples, thread);
}

static void confirm(void *state)
{
	samples_confirm(((struct cpu *)state)->samples);
}

/*
 * CPU time that no sample accounts for gets a row of its own. The kernel's figure for system time
 * is coarse, but keeps chance in the number of samples from being called kernel time.
 */
static void add_unsampled_time(const struct cpu *cpu, const struct meter_output *output)
{
	const struct sampling *sampling = cpu->sampling;
	struct call_tree *tree = output->profiles->cpu;
	double period = (double)cpu->samples->period_ns,
	       due = output->run->metrics.time.cpu * 1e9 / period;
	double missing = due - call_tree_total(tree) - output->run->profile.lost;
	double kernel = round(MIN(missing, 1.5 * output->most_system_ns / period));
	if (sampling->perf && !cpu->facts.sees_kernel && kernel >= 1) {
		call_tree_add_row(tree, "[kernel]", FRAME_KERNEL, kernel);
		missing -= kernel;
	}
	double sample_size =
		sampling->perf
			? 1
			: MAX((double)sampling->window->channel->shared->kernel_tick_ns / period,
			      1);
	if (missing > MAX(due / 10, 4 * sqrt(due * sample_size)))
		call_tree_add_row(tree, "[not sampled]", FRAME_NATIVE, round(missing));
}

static void warn_of_other_cpus(const struct cpu *cpu, const struct perf_sampler_facts *facts,
			       struct warning_list *warnings)
{
	if (facts->lost_outside_affinity > cpu->facts.lost_outside_affinity)
		warnings_add(
			warnings, WARNING_SAMPLES_LOST,
			"samples were lost on CPUs outside the target's first affinity: it moved "
			"to them later, and their sample buffers are small; give it those CPUs "
			"from the start, with taskset or the MPI launcher's binding");
	if (facts->cores_lack_event)
		warnings_add(warnings, WARNING_CORES_LACK_EVENT,
			     "only one kind of core has the sampled event, so the profile leaves "
			     "out what ran on the others; choose the cores with taskset");
	if (facts->lacks_cpus)
		warnings_add(warnings, WARNING_CPUS_CAME_ONLINE,
			     "CPUs came online during the run, and were not sampled");
}

static void count_losses(struct cpu *cpu, struct run *run)
{
	const struct sampling *sampling = cpu->sampling;
	uint64_t lost_snapshot_ns = sampling->window->channel->shared->lost_snapshot_ns;
	uint64_t throttled = 0;
	if (sampling->perf) {
		struct perf_sampler_facts facts = perf_sampler_facts(sampling->perf);
		cpu->samples->lost += (double)(facts.lost - cpu->facts.lost);
		throttled = facts.throttled - cpu->facts.throttled;
		warn_of_other_cpus(cpu, &facts, &run->warnings);
		cpu->facts = facts;
	}
	cpu->samples->lost += (double)(lost_snapshot_ns - cpu->lost_snapshot_ns) /
			      (double)cpu->samples->period_ns;
	cpu->lost_snapshot_ns = lost_snapshot_ns;
	run->profile.throttled = (double)throttled;
}

static void collect(void *state, struct meter_output *output)
{
	struct cpu *cpu = state;
	const struct sampling *sampling = cpu->sampling;
	const struct settings *settings = sampling->window->settings;
	struct run *run = output->run;
	struct sampling_metrics *profile = &run->profile;
	if (!settings->frequency) {
		reason_set(&run->metrics.unavailable, "profile", REASON_SWITCHED_OFF,
			   "no samples were asked for (--frequency 0)");
		return;
	}
	profile->sampler = sampling->kind;
	count_losses(cpu, run);
	samples_collect(cpu->samples, output->profiles, profile);
	if (settings->sample_event) {
		text_set(&profile->event, settings->sample_event);
		profile->period = (double)cpu->facts.period;
	} else {
		profile->frequency = settings->frequency;
		add_unsampled_time(cpu, output);
	}
	if (sampling->why_not_perf)
		warnings_add(&run->warnings, WARNING_FALLBACK_SAMPLER,
			     "sampled by %s, more coarsely and without kernel frames or hardware "
			     "counters, because %s",
			     sampler_kind_names()[sampling->kind], sampling->why_not_perf);
}

const struct meter cpu_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.sample = take_sample,
	.harvest = harvest,
	.forget = forget,
	.confirm = confirm,
	.collect = collect,
	.destroy = g_free,
};
