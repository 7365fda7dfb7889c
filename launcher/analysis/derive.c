#include "analysis/derive.h"

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "analysis/warnings.h"

void result_derive(struct result *result, const struct point *changed)
{
	enum measure_kind before = result->measure.kind;
	measure_derive(result);
	FOR_EACH(point, result->points) {
		if (!changed || point == changed || result->measure.kind != before)
			point_derive(result, point);
	}
	speedup_derive(result);
	warnings_derive(result);
}
