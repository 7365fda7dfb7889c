/* The cache lines that threads take from each other, from the addresses in ordinary samples. */
#include "base/clock.h"
#include "meters/meter.h"
#include "meters/sampling.h"
#include "meters/sharing/notes.h"
#include "meters/sharing/objects.h"
#include "meters/sharing/spaces.h"

struct sharing {
	struct samples *samples;
	struct access_decoder *decoder;
	struct line_table *lines;
	double harvested_weight, tentative_weight; /* of samples */
};

/* The weight of the thread's samples inside the window. */
static double *weight_of(struct thread *thread)
{
	static const struct part_type part = { sizeof(double), g_free };
	return task_part(&thread->parts, &part);
}

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	const struct settings *settings = context->settings;
	/* Threads that take turns on one CPU look like threads that share. */
	cpu_set_t cpus;
	bool has_one_cpu =
		!sched_getaffinity(context->pid, sizeof cpus, &cpus) && CPU_COUNT(&cpus) == 1;
	if (!context->profiled || !settings->frequency || settings->sample_event ||
	    (has_one_cpu && !settings->pin && !context->attached))
		return NULL;
	struct sharing sharing = { context->sampling->samples, access_decoder_new(),
				   line_table_new(line_notes_free) };
	return g_memdup2(&sharing, sizeof sharing);
}

enum {
	MOST_LINES_OF_A_SAMPLE = 2 * G_N_ELEMENTS((struct instruction_accesses){ 0 }.items) + 1
};

/* The first access of a sample to each line. */
struct sampled_lines {
	unsigned count;
	struct line_use uses[MOST_LINES_OF_A_SAMPLE];
	struct noted_access noted[MOST_LINES_OF_A_SAMPLE];
};

static bool has_line(const struct sampled_lines *lines, uint64_t address)
{
	for (unsigned i = 0; i < lines->count; i++) {
		if (lines->noted[i].access.address / CACHE_LINE_BYTES == address / CACHE_LINE_BYTES)
			return true;
	}
	return false;
}

static void list_lines(const struct sharing *sharing, struct thread *thread,
		       const struct sample *sample, const struct sample_accesses *accesses,
		       struct sampled_lines *lines)
{
	struct line_use use = {
		.tid = thread->tid,
		.seconds = clock_seconds((double)sample->time),
		.interval = fmax(sample->weight, 1) * (double)sharing->samples->period_ns / 1e9,
		.spins = accesses->spins,
	};
	struct instruction_accesses awaited = { accesses->next.pc,
						accesses->awaited.size != 0,
						{ accesses->awaited } };
	const struct instruction_accesses *all[] = { &awaited, &accesses->previous,
						     &accesses->next };
	lines->count = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		for (unsigned j = 0; j < all[i]->count; j++) {
			use.access = all[i]->items[j];
			use.pc = all[i]->pc;
			if (has_line(lines, use.access.address))
				continue;
			lines->noted[lines->count] = (struct noted_access){ thread->process, sample,
									    use.pc, use.access };
			lines->uses[lines->count] = use;
			use_find_space(&lines->uses[lines->count++],
				       sharing->samples->window->tasks, thread->process);
		}
	}
}

static void add_accesses(struct sharing *sharing, struct thread *thread,
			 const struct sample *sample, const struct sample_accesses *accesses)
{
	struct sampled_lines lines;
	list_lines(sharing, thread, sample, accesses, &lines);
	line_table_divide(sharing->lines, sample->weight, lines.uses, lines.count);
	for (unsigned i = 0; i < lines.count; i++) {
		struct tracked_line *line = line_table_add(sharing->lines, &lines.uses[i]);
		if (!line || !line->contended)
			continue;
		if (!line->notes)
			line->notes = g_new0(struct line_notes, 1);
		line_notes_add(line->notes, sharing->samples, &lines.noted[i]);
	}
}

static void take_sample(void *state, struct thread *thread, const struct sample *sample)
{
	struct sharing *sharing = state;
	const struct window *window = sharing->samples->window;
	unsigned region;
	enum whereabouts where = window_whereabouts(window, thread, sample->time, &region);
	if (sample->cause != SAMPLE_ON_TIME || (where != INSIDE && where != TENTATIVELY_INSIDE))
		return;
	*(where == INSIDE ? weight_of(thread) : &sharing->tentative_weight) += sample->weight;
	if (!sample->snapshot || sample->kernel_depth || !(sample->weight > 0) ||
	    window->tasks->threads.length < 2)
		return;
	struct sample_accesses accesses;
	access_decoder_read(sharing->decoder, thread->process->space, sample->snapshot, &accesses);
	add_accesses(sharing, thread, sample, &accesses);
}

static void harvest(void *state, struct thread *thread,
		    struct thread_summary *summary G_GNUC_UNUSED)
{
	struct sharing *sharing = state;
	if (*weight_of(thread) > 0)
		line_table_retire(sharing->lines, thread->tid);
	sharing->harvested_weight += *weight_of(thread);
	*weight_of(thread) = 0;
}

static void forget(void *state, struct thread *thread)
{
	struct sharing *sharing = state;
	double *weight = thread ? weight_of(thread) : &sharing->harvested_weight;
	if (*weight > 0)
		line_table_forget(sharing->lines, thread ? thread->tid : RETIRED_USERS);
	*weight = 0;
}

static void confirm(void *state)
{
	struct sharing *sharing = state;
	sharing->harvested_weight += sharing->tentative_weight;
	sharing->tentative_weight = 0;
}

static void collect(void *state, struct meter_output *output)
{
	struct sharing *sharing = state;
	/* Where perf_event may not see the kernel, the time there has no samples. */
	double due = output->run->metrics.time.cpu * 1e9 / (double)sharing->samples->period_ns;
	shared_objects_describe(&output->run->sharing, sharing->lines, sharing->samples,
				fmax(sharing->harvested_weight, due));
	line_table_free(sharing->lines);
	sharing->lines = line_table_new(line_notes_free);
	sharing->harvested_weight = sharing->tentative_weight = 0;
}

static void destroy(void *state)
{
	struct sharing *sharing = state;
	access_decoder_free(sharing->decoder);
	line_table_free(sharing->lines);
	g_free(sharing);
}

const struct meter sharing_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.sample = take_sample,
	.harvest = harvest,
	.forget = forget,
	.confirm = confirm,
	.collect = collect,
	.destroy = destroy,
};
