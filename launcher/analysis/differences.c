#include "analysis/differences.h"

#include "analysis/measure.h"
#include "analysis/point.h"

enum {
	MOST_COUNTERS = 8
};

/* The probability that an event is listed although none has moved. */
static const double ALPHA = 0.05;

/* An event by its name or, if `exact`, the member of a characterization at that offset. */
struct compared_counter {
	const char *name;
	bool exact;
	size_t offset;
};

static GArray *counter_per_work(const struct result *result, const struct point *point,
				struct compared_counter counter)
{
	GArray *values = sample_new();
	FOR_EACH_TIMED_RUN(run, point) {
		const struct metrics *metrics = &run->metrics;
		double count = counter.exact ? G_STRUCT_MEMBER(double, &metrics->characterization,
							       counter.offset)
					     : named_number(&metrics->counts.perf, counter.name);
		double work = result->measure.kind == MEASURE_RATE
				      ? run_operations(result, point, run)
				      : 1;
		sample_add(values, run_succeeded(run) ? count / work : NAN);
	}
	return values;
}

static int largest_move_first(const struct moved_counter *a, const struct moved_counter *b)
{
	double difference = fabs(log1p(b->change)) - fabs(log1p(a->change));
	return (difference > 0) - (difference < 0);
}

static bool moved(const GArray *base, const GArray *changed, bool exact, double alpha)
{
	struct estimate ratio = sample_ratio(base, changed, false, alpha);
	if (isfinite(ratio.value))
		return exact ? fabs(ratio.value - 1) > 0.01 : ratio.low > 1.01 || ratio.high < 0.99;
	/* Some count is 0, which has no ratio: the two ranges must lie well apart. */
	struct description a = sample_describe(base);
	struct description b = sample_describe(changed);
	return MIN(base->len, changed->len) >= 3 && (a.min > 2 * b.max || b.min > 2 * a.max);
}

static bool is_listed(const struct text_list *names, const char *name)
{
	FOR_EACH(listed, *names) {
		if (g_strcmp0(listed, name) == 0)
			return true;
	}
	return false;
}

static bool is_estimated(const struct point *point, const char *name)
{
	const struct metrics *metrics = &point->metrics;
	return named_number(&metrics->counts.coverage, name) < 1 ||
	       is_listed(&metrics->characterization.sampling.estimates, name) ||
	       is_listed(&metrics->characterization.sampling.lower_bounds, name);
}

static void compare_counter(struct moved_counter_list *list, const struct point_pair *pair,
			    struct compared_counter counter, double alpha)
{
	g_autoptr(GArray) base = counter_per_work(pair->result[0], pair->point[0], counter);
	g_autoptr(GArray) changed = counter_per_work(pair->result[1], pair->point[1], counter);
	if (!moved(base, changed, counter.exact, alpha))
		return;
	double before = sample_median(base), after = sample_median(changed);
	/* A rise from 0 is no share of anything. */
	*model_append(moved_counter, list) =
		(struct moved_counter){ g_strdup(counter.name),
					before,
					after,
					before ? after / before - 1 : NAN,
					pair->result[0]->measure.kind == MEASURE_RATE,
					is_estimated(pair->point[0], counter.name) ||
						is_estimated(pair->point[1], counter.name) };
}

static void compare_exact_counts(struct moved_counter_list *list, const struct point_pair *pair,
				 const struct model_type *type, size_t offset)
{
	FOR_EACH_FIELD(field, type) {
		struct compared_counter counter = { field->name, true, offset + field->offset };
		if (field->kind == FIELD_INLINE)
			compare_exact_counts(list, pair, field->type(), counter.offset);
		else if (field->kind == FIELD_NUMBER)
			compare_counter(list, pair, counter, ALPHA);
	}
}

void differences_of_counters(struct moved_counter_list *list, const struct point_pair *pair)
{
	const struct named_number_list *events = &pair->point[1]->metrics.counts.perf;
	if (pair->result[0]->measure.kind == MEASURE_INSTRUCTIONS) {
		compare_exact_counts(list, pair, characterization_type(), 0);
	} else {
		FOR_EACH(event, *events)
			compare_counter(list, pair, (struct compared_counter){ event->name },
					ALPHA / events->len);
	}
	list_sort(list, largest_move_first);
	model_truncate(moved_counter, list, MOST_COUNTERS);
}
