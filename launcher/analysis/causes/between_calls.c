/* Under --function the speed counts the time between the calls, of which nothing is recorded. */
#include "analysis/causes/diagnosis.h"

static const double LEAST_COVER = 0.8;

void between_calls_claim(struct diagnosis *diagnosis)
{
	if (diagnosis->calls_cover >= LEAST_COVER)
		return;
	bottleneck_note(
		diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN, diagnosis_lost(diagnosis), NULL),
		"the calls cover only %.0f%% of the time from the first call to the last, and "
		"nothing is recorded between them; a run without --function would show the rest",
		100 * diagnosis->calls_cover);
	diagnosis->unused = diagnosis->runnable = diagnosis->cpu = 0;
}
