#include "analysis/causes/diagnosis.h"

double diagnosis_cost(const struct diagnosis *diagnosis, double own, double base)
{
	return (own - diagnosis->speedup * base) / diagnosis->unit;
}

double diagnosis_lost(const struct diagnosis *diagnosis)
{
	return diagnosis->ideal - diagnosis->speedup;
}

double diagnosis_cpus(const struct diagnosis *diagnosis)
{
	return point_usable_cpus(diagnosis->result, diagnosis->own.point) *
	       MAX(1, diagnosis->result->plan.merged_ranks);
}

bool diagnosis_is_costly_lock(const struct diagnosis *diagnosis,
			      const struct bottleneck *bottleneck)
{
	return bottleneck->kind == BOTTLENECK_LOCK &&
	       bottleneck->lost >= 0.1 * diagnosis_lost(diagnosis);
}

bool diagnosis_waits_for_lock_in(const struct diagnosis *diagnosis, const char *function)
{
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		if (function && diagnosis_is_costly_lock(diagnosis, found) &&
		    g_strcmp0(found->function, function) == 0)
			return true;
	}
	return false;
}

double diagnosis_take(double *part, double wanted)
{
	double taken = wanted > 0 && *part > 0 ? fmin(*part, wanted) : 0;
	*part -= taken;
	return taken;
}

void bottleneck_set_place(struct bottleneck *bottleneck, const struct code_place *place)
{
	if (!place)
		return;
	text_set(&bottleneck->function, place->name);
	text_set(&bottleneck->file, place->file);
	bottleneck->line = place->line;
}

struct bottleneck *diagnosis_add(struct diagnosis *diagnosis, enum bottleneck_kind kind,
				 double lost, const struct code_place *place)
{
	struct bottleneck *bottleneck = model_append(bottleneck, &diagnosis->scaling->bottlenecks);
	bottleneck->kind = kind;
	bottleneck->lost = lost;
	bottleneck_set_place(bottleneck, place);
	return bottleneck;
}

void bottleneck_note(struct bottleneck *bottleneck, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *clause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	const char *before = bottleneck->evidence;
	text_take(&bottleneck->evidence,
		  g_strconcat(before ?: "", before ? "; " : "", clause, NULL));
}

double diagnosis_cpu_growth(const struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own, *base = &diagnosis->base;
	return (own->cpu - own->helper_cpu) / diagnosis->speedup / (base->cpu - base->helper_cpu);
}

const struct code_place *diagnosis_hottest(const struct diagnosis *diagnosis)
{
	const struct own_function_list *hottest = &diagnosis->own.point->profile.hottest_own;
	return hottest->len ? &hottest->items[0]->place : NULL;
}

const struct code_place *diagnosis_costliest(const struct diagnosis *diagnosis)
{
	const struct moved_function_list *grown = &diagnosis->scaling->change.functions;
	return grown->len ? &grown->items[0]->place : diagnosis_hottest(diagnosis);
}

double diagnosis_growth_in(const struct diagnosis *diagnosis, const char *function)
{
	FOR_EACH(moved, diagnosis->scaling->change.functions) {
		if (g_strcmp0(moved->place.name, function) == 0)
			return moved->share * diagnosis->speedup * diagnosis->base.cpu /
			       diagnosis->unit;
	}
	return 0;
}
