/* A program that runs the same threads whatever count it is given. */
#include "analysis/causes/diagnosis.h"

void thread_count_claim(struct diagnosis *diagnosis)
{
	int working = evidence_working_threads(&diagnosis->own);
	/* A lone thread is a serial program, and the code that it runs is the answer. */
	if (diagnosis->own.point->counts_clients || working < 2 ||
	    working != evidence_working_threads(&diagnosis->base) ||
	    diagnosis->own.run->threads_seen != diagnosis->base.run->threads_seen ||
	    evidence_count_matters(&diagnosis->base, &diagnosis->own))
		return;
	struct bottleneck *bottleneck =
		diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN, diagnosis_lost(diagnosis), NULL);
	bottleneck_note(
		bottleneck,
		"%d threads worked at both counts, so the program may ignore the count%s", working,
		evidence_is_given_count(diagnosis->result) ? "" : "; pass it with {threads}");
	diagnosis->unused = diagnosis->runnable = diagnosis->cpu = 0;
}
