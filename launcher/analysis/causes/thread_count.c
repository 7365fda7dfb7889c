/* A program that runs the same threads whatever count it is given. */
#include "analysis/causes/diagnosis.h"

static double demand(const struct point_evidence *evidence)
{
	return evidence->cpu + evidence->runnable;
}

void thread_count_claim(struct diagnosis *diagnosis)
{
	int working = evidence_working_threads(&diagnosis->own);
	/* A lone thread is a serial program, and the code that it runs is the answer. */
	if (diagnosis->own.point->counts_clients || working < 2 ||
	    working != evidence_working_threads(&diagnosis->base) ||
	    diagnosis->own.run->threads_seen != diagnosis->base.run->threads_seen ||
	    fabs(demand(&diagnosis->own) / demand(&diagnosis->base) - 1) > 0.2 ||
	    fabs(diagnosis->speedup - 1) > 0.2)
		return;
	struct bottleneck *bottleneck =
		diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN, diagnosis->scaling->lost, NULL);
	bottleneck_note(bottleneck,
			"%d threads worked at both counts, so the program may ignore the count; "
			"pass it with {threads}",
			working);
	diagnosis->unused = diagnosis->runnable = diagnosis->cpu = 0;
}
