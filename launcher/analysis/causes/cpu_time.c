/* The same work at more CPU time: contended cache lines, and what the control runs show. */
#include "analysis/causes/diagnosis.h"
#include "analysis/controls.h"
#include "analysis/measure.h"
#include "base/format.h"

/* A contended line also slows the instructions after those that use it, up to this many times. */
static const double SHARING_REACH = 5;
/* Of the machine's peak bandwidth. */
static const double NEAR_PEAK = 0.7;

static struct bottleneck *lock_named(const struct diagnosis *diagnosis, const char *name)
{
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks) {
		if (bottleneck->kind == BOTTLENECK_LOCK && g_strcmp0(bottleneck->object, name) == 0)
			return bottleneck;
	}
	return NULL;
}

/*
 * Without debug information, the members of one mutex on the heap look like unrelated variables.
 * So the lines of a lock's own block are not told from the lock's, if the lock costs speed.
 */
static struct bottleneck *lock_in_block(const struct diagnosis *diagnosis, const char *name)
{
	const char *site = name ? strstr(name, " allocated in ") : NULL;
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock =
			evidence_lock(&diagnosis->own, bottleneck->object);
		if (site && diagnosis_is_costly_lock(diagnosis, bottleneck) && lock &&
		    lock->objects <= 1 && g_str_has_suffix(lock->name, site))
			return bottleneck;
	}
	return NULL;
}

static void describe_sharing(struct bottleneck *bottleneck, const struct shared_object *object)
{
	text_set(&bottleneck->object, object->object);
	bottleneck_note(bottleneck, "%.0f%% of the samples are in code that uses it",
			100 * object->share);
	if (object->fields.len > 1)
		bottleneck_note(bottleneck, "%d threads use %s and %s%s", object->threads,
				object->fields.items[0], object->fields.items[1],
				object->fields.len > 2 ? ", among others" : "");
	else if (object->fields.len)
		bottleneck_note(bottleneck, "%d threads use %s", object->threads,
				object->fields.items[0]);
}

static void claim_for_sharing(struct diagnosis *diagnosis)
{
	const struct shared_object_list *objects = &diagnosis->own.run->sharing;
	double total = 0, growth = diagnosis->cpu;
	FOR_EACH(object, *objects)
		total += object->share;
	FOR_EACH(object, *objects) {
		const struct sharing_place *use =
			object->places.len ? object->places.items[0] : NULL;
		double reach = SHARING_REACH * object->share * diagnosis->own.cpu / diagnosis->unit;
		double lost = diagnosis_take(&diagnosis->cpu,
					     fmin(reach, growth * object->share / total));
		/* A lock's own word moves between CPUs, and that is a cost of the lock. */
		struct bottleneck *lock =
			object->kind == SHARING_TRUE ? lock_named(diagnosis, object->object) : NULL;
		lock = lock ?: lock_in_block(diagnosis, object->object);
		if (lock) {
			lock->lost += lost;
			continue;
		}
		enum bottleneck_kind kind = object->kind == SHARING_FALSE ? BOTTLENECK_FALSE_SHARING
									  : BOTTLENECK_TRUE_SHARING;
		struct bottleneck *bottleneck = diagnosis_add(diagnosis, kind, lost, NULL);
		if (use)
			bottleneck_set_place(
				bottleneck,
				&(struct code_place){ use->function, use->file, use->line });
		describe_sharing(bottleneck, object);
	}
}

/*
 * A lock that changes hands often costs more than its own calls: each new holder starts with the
 * guarded data in another CPU's cache. Growth in the functions that take it is so the lock's.
 */
static void claim_for_hand_overs(struct diagnosis *diagnosis)
{
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock =
			evidence_lock(&diagnosis->own, bottleneck->object);
		if (!diagnosis_is_costly_lock(diagnosis, bottleneck) || !lock)
			continue;
		double own_cost = diagnosis_cost(
			diagnosis,
			evidence_rate(&diagnosis->own, fmax(0, lock->spun) + fmax(0, lock->calls)),
			0);
		double grown = diagnosis_growth_in(diagnosis, bottleneck->function);
		if (g_strcmp0(bottleneck->function, bottleneck->holder) != 0)
			grown += diagnosis_growth_in(diagnosis, bottleneck->holder);
		bottleneck->lost +=
			diagnosis_take(&diagnosis->cpu, fmin(fmax(own_cost, grown - own_cost),
							     4 * bottleneck->lost));
	}
}

/* The helpers are not the program's own threads, so a control gives only the order of the cost. */
static double take_for_slowdown(struct diagnosis *diagnosis, double ratio)
{
	double shown = (ratio - 1) * diagnosis->speedup * diagnosis->base.cpu / diagnosis->unit;
	return diagnosis_take(&diagnosis->cpu, shown > diagnosis->cpu / 2 ? INFINITY : shown);
}

struct traffic {
	double rate, peak; /* NAN if unknown */
	bool simulated;
};

static struct traffic traffic_of(const struct diagnosis *diagnosis)
{
	const struct point *point = diagnosis->own.point;
	const struct bandwidth_metrics *measured = &point->metrics.bandwidth;
	double rate = measured->rates.total, peak = comparable_peak(measured);
	bool simulated = isnan(rate);
	if (simulated)
		rate = point->controls.simulated_bytes *
		       measure_speed(diagnosis->result, point->summary.median);
	return (struct traffic){ rate, isnan(peak) ? point->controls.peak : peak, simulated };
}

static void note_traffic(struct bottleneck *bottleneck, struct traffic traffic)
{
	if (isnan(traffic.rate))
		return;
	bottleneck_note(bottleneck, "it moves %s/s%s", format_bytes(traffic.rate).text,
			traffic.simulated ? ", by simulation" : "");
	if (traffic.peak > 0)
		bottleneck_note(bottleneck, "the machine's peak is %s/s",
				format_bytes(traffic.peak).text);
}

static void claim_by_controls(struct diagnosis *diagnosis)
{
	const struct control_runs *controls = &diagnosis->own.point->controls;
	if (!controls->alone.len || !controls->streaming.len || !controls->computing.len)
		return;
	struct control_findings found = controls_judge(controls, diagnosis_cpu_growth(diagnosis));
	double core = found.core, memory = found.memory;
	const struct code_place *place = diagnosis_costliest(diagnosis);

	double both = take_for_slowdown(diagnosis, core * memory);
	double core_part = core > 1 ? (core - 1) / (core * memory - 1) : 0;
	bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_SHARED_CORE, both * core_part, NULL),
			"in control runs, the lowest thread count takes %.2fx the CPU time beside "
			"helpers that only compute",
			found.beside_computing);
	struct bottleneck *bottleneck =
		diagnosis_add(diagnosis, BOTTLENECK_MEMORY, both * (1 - core_part), place);
	bottleneck_note(bottleneck,
			"in control runs, the lowest thread count takes %.2fx the CPU time beside "
			"helpers that stream through memory, and %.2fx beside ones that compute",
			found.beside_streaming, found.beside_computing);
	struct traffic traffic = traffic_of(diagnosis);
	note_traffic(bottleneck, traffic);
	/* The program's own threads may compete harder than the helpers do. */
	if (memory > 1 && traffic.rate > NEAR_PEAK * traffic.peak)
		bottleneck->lost += diagnosis_take(&diagnosis->cpu, INFINITY);

	/* This cause is what the others leave, so they must have had their chance to show. */
	if (!found.excluded || !diagnosis->window_is_work || !diagnosis->own.has_waits ||
	    !diagnosis->scaling->change.functions.len || diagnosis->own.run->sharing.len)
		return;
	bottleneck_note(
		diagnosis_add(diagnosis, BOTTLENECK_EXTRA_WORK,
			      diagnosis_take(&diagnosis->cpu, INFINITY), place),
		"the same result takes %.2fx the CPU time, and no lock, shared cache line or "
		"control run explains that",
		diagnosis_cpu_growth(diagnosis));
}

void cpu_time_claim(struct diagnosis *diagnosis)
{
	claim_for_sharing(diagnosis);
	claim_for_hand_overs(diagnosis);
	claim_by_controls(diagnosis);
}
