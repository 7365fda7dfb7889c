#include "analysis/derive.h"

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "analysis/warnings.h"

void result_derive(struct result *result, const struct point *changed)
{
	enum measure_kind before = result->measure.kind;
	measure_derive(result);
	/* A point's first run can change the scale that the others' scores are held against. */
	bool is_first = changed && result->plan.score && point_timed_runs(changed) == 1;
	FOR_EACH(point, result->points) {
		if (!changed || point == changed || result->measure.kind != before || is_first)
			point_derive(result, point);
	}
	speedup_derive(result);
	warnings_derive(result);
}
