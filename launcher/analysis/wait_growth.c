#include "analysis/wait_growth.h"

#include "analysis/growth.h"
#include "analysis/measure.h"
#include "analysis/point.h"

/* The blocked time must move by this many standard errors. */
static const double LEAST_ERRORS = 3;
/* A profile's shares are rough, so a wait must move by this share of itself. */
static const double LEAST_OWN_MOVE = 0.1;

/* Seconds per unit of work. */
struct side {
	double window, cpu, blocked, blocked_error;
	double per_weight; /* of the wait profile */
};

/* A thread may count as idle in one run and not in the next, so idle time is part of the waits. */
static struct call_tree *all_waits(const struct point *point)
{
	struct call_tree *tree = call_tree_new();
	call_tree_merge(tree, point->profile.wait.tree);
	if (point->profile.idle.tree)
		call_tree_merge(tree, point->profile.idle.tree);
	return tree;
}

/* Only profiled runs tell the blocked time. They may be few, so the timed runs' spread counts too.
 */
static struct side measure_side(const struct result *result, const struct point *point,
				const struct call_tree *tree)
{
	g_autoptr(GArray) windows = sample_new(), waits = sample_new();
	FOR_EACH(run, point->runs) {
		if (isnan(run->metrics.time.blocked) || run->origins)
			continue;
		double work = run->metrics.window.seconds * measure_speed(result, run->result);
		sample_add(windows, run->metrics.window.seconds / work);
		sample_add(waits, run->metrics.time.blocked / work);
	}
	double blocked = sample_median(waits), total = call_tree_total(tree);
	double spread = fmax(fmax(sample_describe(waits).spread, point->summary.spread), 0);
	return (struct side){ sample_median(windows), point_cpu_per_work(result, point), blocked,
			      blocked * spread / sqrt(waits->len),
			      total > 0 ? blocked / total : 0 };
}

/* Whether threads sleep there nearly all the time on both sides, as one does that joins others. */
static bool lasts_whole_window(double before, double after, const struct side sides[2])
{
	double threads_before = before / sides[0].window, threads_after = after / sides[1].window;
	return threads_before > 0.8 && fabs(threads_after / threads_before - 1) < LEAST_OWN_MOVE;
}

/* Such a wait only follows the window's length, if anything else explains that length. */
static bool window_is_explained(const GArray *pairs, const struct side sides[2])
{
	double moved = sides[1].cpu - sides[0].cpu;
	for (guint i = 0; i < pairs->len; i++) {
		const struct function_pair *pair = &g_array_index(pairs, struct function_pair, i);
		double before = pair->before * sides[0].per_weight,
		       after = pair->after * sides[1].per_weight;
		moved += lasts_whole_window(before, after, sides) ? 0 : after - before;
	}
	return moved / (sides[1].window - sides[0].window) > 0.5;
}

/* Whether an idle thread of either side has the function on its stack. */
static bool is_idle_in(const struct point_pair *points, const char *name)
{
	for (int side = 0; side < 2; side++) {
		const struct call_tree *tree = points->point[side]->profile.idle.tree;
		for (uint32_t i = 1; tree && i < call_tree_node_count(tree); i++)
			if (g_str_equal(call_tree_node(tree, i).frame.name, name))
				return true;
	}
	return false;
}

void wait_growth_describe(struct moved_function_list *into, const struct point_pair *points)
{
	if (!points->point[0]->profile.wait.tree || !points->point[1]->profile.wait.tree)
		return;
	g_autoptr(CallTree) base = all_waits(points->point[0]),
			    changed = all_waits(points->point[1]);
	struct side sides[] = { measure_side(points->result[0], points->point[0], base),
				measure_side(points->result[1], points->point[1], changed) };
	double moved = sides[1].blocked - sides[0].blocked;
	if (!(fabs(moved) > LEAST_ERRORS * hypot(sides[0].blocked_error, sides[1].blocked_error)))
		return;
	g_autoptr(GArray) pairs = growth_pair_functions(base, changed);
	bool explained = window_is_explained(pairs, sides);
	for (guint i = 0; i < pairs->len; i++) {
		const struct function_pair *pair = &g_array_index(pairs, struct function_pair, i);
		double before = pair->before * sides[0].per_weight,
		       after = pair->after * sides[1].per_weight;
		if ((after - before) * moved > 0 && *pair->function.name != '[' &&
		    fabs(after - before) >= LEAST_OWN_MOVE * fmax(before, after) &&
		    !(lasts_whole_window(before, after, sides) &&
		      (explained || is_idle_in(points, pair->function.name))))
			growth_add(into, &pair->function, before, after, sides[0].window);
	}
	growth_rank(into);
}
