/* Workers with nothing to do, and the code that ran meanwhile. */
#include "analysis/causes/diagnosis.h"
#include "analysis/causes/overlap.h"
#include "analysis/causes/wait_kinds.h"
#include "flamegraph/own_code.h"

/* The samples of one run may understate the time of a piece of code by this factor. */
static const double SAMPLING_ERROR = 1.25;

/* The workers' idle time beside code of one kind. */
struct idle_time {
	double seconds;
	double lone_cpu, absent;
	double cpu; /* of that code, whether or not it had company */
	const struct lone_place *worst;
};

static void add_place(struct idle_time *time, const struct lone_place *place)
{
	if (!(idle_beside(place) > 0))
		return;
	time->seconds += idle_beside(place);
	time->cpu += (place->cpu + fmax(0, place->parallel)) * idle_beside(place) / place->idle;
	time->absent += fmax(0, place->absent);
	time->lone_cpu += place->cpu * idle_beside(place) / place->idle;
	if (!time->worst || (place->place.name && idle_beside(place) > idle_beside(time->worst)))
		time->worst = place;
}

/* With more threads than CPUs, nothing is missing while enough of them work to fill the CPUs. */
static double missing_threads(const struct diagnosis *diagnosis)
{
	int working = evidence_working_threads(&diagnosis->own);
	double useful =
		diagnosis->is_within_cpus ? diagnosis->ideal * diagnosis->base.asked : INFINITY;
	return working && working < useful ? fmax(diagnosis->own.asked - working, 0) : 0;
}

static void note_thread_count(const struct diagnosis *diagnosis, struct bottleneck *bottleneck)
{
	if (missing_threads(diagnosis) > 0)
		bottleneck_note(bottleneck, "only %d of the %.0f threads worked",
				evidence_working_threads(&diagnosis->own), diagnosis->own.asked);
}

static bool is_scored_over_whole_run(const struct diagnosis *diagnosis)
{
	return diagnosis->result->measure.kind == MEASURE_SCORE &&
	       diagnosis->own.run->metrics.window.kind == WINDOW_KIND_WHOLE;
}

/*
 * Programs seldom time their set-up and their clean-up, so idle time there may have cost the score
 * nothing. The run's length can show that it did count, but only if the speed has changed.
 */
static bool may_be_unscored(const struct diagnosis *diagnosis, double lost)
{
	double margins = overlap_margins(&diagnosis->own);
	if (!is_scored_over_whole_run(diagnosis) || margins * (diagnosis->ideal - 1) < lost / 2)
		return false;
	double time = diagnosis->own.seconds / diagnosis->base.seconds;
	double error_if_unscored = margins * time * fabs(diagnosis->speedup - 1);
	return error_if_unscored < 0.1 || margins == 1 ||
	       fabs(time * diagnosis->speedup - 1) > error_if_unscored / 3;
}

static void claim_unscored(struct diagnosis *diagnosis, double lost)
{
	bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN,
				      diagnosis_take(&diagnosis->unused, lost), NULL),
			"threads had nothing to do at the start or the end of the run, which the "
			"score may leave out; markers, --function or --start-on would confine the "
			"window to what is scored");
}

static void claim(struct diagnosis *diagnosis, enum bottleneck_kind kind,
		  const struct idle_time *time, double lost)
{
	if (!time->worst)
		return;
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		/* Consumers idle beside their producer, and that has a name already. */
		if (found->kind == BOTTLENECK_DEPENDENCY && found->holder &&
		    g_strcmp0(found->holder, time->worst->place.name) == 0) {
			found->lost += diagnosis_take(&diagnosis->unused, lost);
			return;
		}
	}
	/* Equal shares end unevenly too, if one thread must share its CPU with another program. */
	struct bottleneck *others = diagnosis->other_programs;
	if (kind == BOTTLENECK_IMBALANCE && others &&
	    lost < 2 * others->lost * (diagnosis->ideal - 1)) {
		others->lost += diagnosis_take(&diagnosis->unused, lost);
		return;
	}
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, kind, diagnosis_take(&diagnosis->unused, lost), &time->worst->place);
	if (kind == BOTTLENECK_SERIAL)
		bottleneck_note(bottleneck, "one thread worked alone for %.0f%% of the window",
				100 * fmin(1, evidence_rate(&diagnosis->own, time->lone_cpu)));
	else
		bottleneck_note(bottleneck, "%.1f threads had nothing to do, on average",
				evidence_rate(&diagnosis->own, time->seconds));
	double share = idle_beside(time->worst) / time->seconds;
	if (share < 0.5 && time->worst->place.name)
		bottleneck_note(bottleneck,
				"that function is the largest of several, with %.0f%% of it",
				100 * share);
	if (diagnosis->idle_spin > (bottleneck->lost + diagnosis->unused) / 2)
		bottleneck_note(bottleneck, "the others spun meanwhile");
	note_thread_count(diagnosis, bottleneck);
	if (is_scored_over_whole_run(diagnosis))
		bottleneck_note(bottleneck, "this holds only if the score includes that time");
}

/*
 * The innermost function with a symbol that has half of the CPU time, with its callees; else the
 * hottest. The hottest alone may be a small part of a program that is serial as a whole.
 */
static struct code_place main_work(const struct diagnosis *diagnosis)
{
	const struct code_place *hottest = diagnosis_hottest(diagnosis);
	struct code_place place = hottest ? *hottest : (struct code_place){ 0 };
	const struct call_tree *tree = diagnosis->own.point->profile.cpu.tree;
	if (!tree)
		return place;
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	g_autofree double *totals = g_new0(double, call_tree_node_count(tree));
	for (uint32_t i = call_tree_node_count(tree); i-- > 1;) {
		totals[i] += call_tree_node(tree, i).self;
		totals[call_tree_node(tree, i).parent] += totals[i];
		uint32_t named = totals[i] > call_tree_total(tree) / 2
					 ? call_tree_named_frame(tree, own, i)
					 : 0;
		if (!named)
			continue;
		struct frame frame = call_tree_node(tree, named).frame;
		return (struct code_place){ (char *)frame.name, (char *)frame.file,
					    (int)frame.line };
	}
	return place;
}

/* Threads that never started, or never worked, show in no wait. */
static void claim_for_missing_threads(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	int working = evidence_working_threads(own);
	/* Beside a single thread there is nothing else for which it could have waited. */
	if (!missing_threads(diagnosis) || (!own->has_waits && own->run->threads_seen > working))
		return;
	double lost = missing_threads(diagnosis) / diagnosis->unit - diagnosis->unexplained;
	/* Beside a long set-up, the workers of the scored part seem not to work. */
	if (overlap_margins(own) < 1 && may_be_unscored(diagnosis, lost)) {
		claim_unscored(diagnosis, lost);
		return;
	}
	lost = diagnosis_take(&diagnosis->unused, lost);
	struct code_place place = main_work(diagnosis);
	note_thread_count(diagnosis,
			  diagnosis_add(diagnosis,
					working == 1 ? BOTTLENECK_SERIAL : BOTTLENECK_IMBALANCE,
					lost, &place));
}

/* While the one thread that has work reads or writes, no code runs that could be blamed. */
static void claim_for_serial_io(struct diagnosis *diagnosis)
{
	g_autoptr(GArray) groups = wait_groups(&diagnosis->own);
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		double most = group->slept * (diagnosis->ideal - 1);
		double alone = evidence_rate(&diagnosis->own, group->longest->slept);
		if (group->kind != WAIT_IO || group->longest == diagnosis->unexplained_wait ||
		    alone < 0.9 * group->slept ||
		    most < (diagnosis->unused - diagnosis->unexplained) / 2)
			continue;
		double lost = fmin(most, diagnosis->unused - diagnosis->unexplained);
		bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_IO,
					      diagnosis_take(&diagnosis->unused, lost),
					      &group->longest->place),
				"one thread waited there for %.0f%% of the window, and others had "
				"nothing to do",
				100 * alone);
		return;
	}
}

static void claim_for_uneven_work(struct diagnosis *diagnosis, const struct idle_time *uneven,
				  double lost)
{
	/* Any code runs while threads wait for an unseen reason, so that proves no imbalance. */
	lost -= diagnosis->unexplained;
	/* Threads that queue on conditions seem idle too, but their waits are claimed. */
	if (diagnosis->blocking > 0)
		lost = fmin(lost, diagnosis->idle_waits + diagnosis->absent);
	/* Nor does a little idle time beside another cause: no threads end exactly together. */
	if (!(lost > 2 * diagnosis->unexplained && lost > diagnosis->blocking / 3 &&
	      lost > diagnosis_lost(diagnosis) / 4))
		return;
	/* Equal shares end unevenly if a worker starts late, because it has to wait for a CPU. */
	if (lost < 2 * diagnosis->idle_queued && !diagnosis->other_programs)
		diagnosis->runnable += diagnosis_take(&diagnosis->unused, lost);
	else
		claim(diagnosis, BOTTLENECK_IMBALANCE, uneven, lost);
}

/* A function that takes a lock may also run before the other threads start, as a script's top does.
 */
static bool belongs_to_lock(const struct diagnosis *diagnosis, const struct lone_place *place)
{
	return early_ends_are_in(diagnosis, place) ||
	       (diagnosis_waits_for_lock_in(diagnosis, place->place.name) &&
		!(place->absent > place->idle / 2));
}

/*
 * Workers also spin, and wait for a CPU after a wake-up, while no serial code runs. So that time is
 * a serial part's only as far as its code ran for long enough to leave them idle.
 */
static void claim_for_serial_code(struct diagnosis *diagnosis, const struct idle_time *serial,
				  double lost)
{
	const struct point_evidence *own = &diagnosis->own;
	double share = fmax(evidence_rate(own, serial->cpu), serial->cpu / own->seconds);
	double asleep = 1 - (diagnosis->idle_spin + diagnosis->idle_queued) / diagnosis->unused;
	double most = fmax(share * (diagnosis->ideal - 1), asleep * lost);
	bool is_plausible = !(lost > SAMPLING_ERROR * most);
	claim(diagnosis, BOTTLENECK_SERIAL, serial, is_plausible ? lost : most);
	if (!is_plausible)
		bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN,
					      diagnosis_take(&diagnosis->unused, lost - most),
					      NULL),
				"threads spun, went to sleep or woke up for longer than any serial "
				"code ran; they may hand each other work in very small pieces");
}

static void claim_for_lone_code(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	bool has_one_worker = evidence_working_threads(own) == 1;
	struct idle_time serial = { 0 }, uneven = { 0 };
	FOR_EACH(place, own->run->contention.ran_alone) {
		if (!belongs_to_lock(diagnosis, place))
			add_place(has_one_worker || runs_serially(own, place) ? &serial : &uneven,
				  place);
	}
	double seen = evidence_rate(own, serial.seconds + uneven.seconds) / diagnosis->unit;
	if (!(seen > 0))
		return;
	diagnosis->absent = evidence_rate(own, uneven.absent) / diagnosis->unit;
	/* A worker that was woken and has no CPU yet seems busy, but its wait was seen. */
	double idle = CLAMP(diagnosis->idle_waits, seen, MOST_IDLE_PER_SEEN * seen);
	bool explains_most = idle > diagnosis->unused / 2;
	double all = explains_most ? diagnosis->unused : idle;
	/* If no second thread ever worked, the scored part is as serial as the rest. */
	if (!(has_one_worker && overlap_margins(own) == 1) && may_be_unscored(diagnosis, all)) {
		claim_unscored(diagnosis, all);
		return;
	}
	double serial_part = all * serial.seconds / (serial.seconds + uneven.seconds);
	/* A few functions have all their samples in one thread by chance. */
	if (serial.seconds < uneven.seconds / 2 && diagnosis->unexplained > all / 3)
		serial_part = 0;
	claim_for_serial_code(diagnosis, &serial, serial_part);
	/* Beside a larger loss of another cause, only what was seen counts as uneven. */
	claim_for_uneven_work(diagnosis, &uneven,
			      (all - serial_part) * (explains_most ? 1 : seen / idle));
}

void idle_claim(struct diagnosis *diagnosis)
{
	if (!diagnosis->window_is_work || diagnosis->own.point->counts_clients)
		return;
	/* A server's threads have nothing to do whenever the client sends too little. */
	if (!diagnosis->own.serves) {
		claim_for_lone_code(diagnosis);
		claim_for_serial_io(diagnosis);
	}
	claim_for_missing_threads(diagnosis);
}
