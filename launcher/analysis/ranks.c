#include "analysis/ranks.h"

#include "analysis/combine.h"
#include "analysis/statistics.h"

/* Every rank on a host sees the whole traffic of its sockets, which must count once. */
static void settle_bandwidth(struct bandwidth_metrics *sum, const struct bandwidth_metrics *earlier,
			     const struct bandwidth_metrics *added, bool new_host)
{
	if (!model_is_set(bandwidth_metrics, earlier) || !model_is_set(bandwidth_metrics, added))
		model_clear(bandwidth_metrics, sum);
	else if (!new_host && added->scope != SCOPE_PROCESS)
		model_assign(bandwidth_metrics, sum, earlier);
}

/* Takes `earlier`, which is NULL for the first rank. The first rank that failed fails the job. */
static struct run *add_run(struct run *earlier, const struct run *added, int rank, bool new_host)
{
	g_autoptr(Run) taken = earlier;
	const struct run *parts[] = { taken ?: added, added };
	struct run *sum = model_new(run);
	model_combine(run, sum, parts, taken ? 2 : 1, ACROSS_RANKS);
	if (taken)
		settle_bandwidth(&sum->metrics.bandwidth, &taken->metrics.bandwidth,
				 &added->metrics.bandwidth, new_host);
	warnings_merge(&sum->warnings, &parts[0]->warnings);
	warnings_merge(&sum->warnings, &added->warnings);

	const struct run *outcome = run_succeeded(parts[0]) ? added : parts[0];
	sum->suspended = parts[0]->suspended || added->suspended;
	sum->first_to_read = parts[0]->first_to_read || added->first_to_read;
	sum->status = outcome->status;
	sum->failure_code = outcome->failure_code;
	if (outcome == taken)
		sum->failure = g_strdup(taken->failure);
	else if (!run_succeeded(added))
		sum->failure = g_strdup_printf("rank %d: %s", rank, added->failure ?: "it failed");
	return sum;
}

void ranks_add(struct point *job, const struct point *point, int rank, const char *hostname,
	       bool new_host)
{
	for (unsigned i = 0; i < point->runs.len; i++) {
		if (i == job->runs.len)
			list_add(&job->runs, NULL);
		job->runs.items[i] =
			add_run(job->runs.items[i], point->runs.items[i], rank, new_host);
	}
	const struct thread_time *time = &point->metrics.time;
	*model_append(rank_summary, &job->ranks) = (struct rank_summary){
		.rank = rank,
		.hostname = g_strdup(hostname),
		.result = point->summary.median,
		.seconds = point->metrics.window.seconds,
		.cpu = time->cpu,
		.blocked = time->blocked,
		.runnable = time->runnable,
		.samples = point->profile.sampling.samples,
		.estimated = named_number(&point->metrics.counts.coverage, "time") < 1,
	};
}

/* How far the largest value lies above the mean, as a share. */
static double excess_of(const GArray *values)
{
	struct description description = sample_describe(values);
	return description.max / description.mean - 1;
}

void ranks_finish(struct point *job)
{
	g_autoptr(GArray) seconds = sample_new(), cpu = sample_new();
	double longest = 0;
	FOR_EACH(rank, job->ranks) {
		sample_add(seconds, rank->seconds);
		sample_add(cpu, rank->cpu);
		if (rank->seconds > longest) {
			longest = rank->seconds;
			job->imbalance.slowest_rank = rank->rank;
		}
	}
	job->imbalance.seconds = excess_of(seconds);
	job->imbalance.cpu = excess_of(cpu);
}
