/*
 * What holds requests up inside a server under --load, but for the futexes that waits.c knows. A
 * thread that waits for a request costs nothing, and a server may wait in one system call both for
 * that and for a lock, as PostgreSQL does in epoll_wait.
 */
#include "analysis/causes/diagnosis.h"
#include "base/pattern.h"
#include "flamegraph/own_code.h"
#include "flamegraph/short_name.h"

enum {
	NAMED_CALLERS = 2
};

/* The waits of one kind in one function, as rates at the baseline and here. */
struct hold_up {
	bool is_storage;	 /* otherwise they are for a wake-up from within the server */
	struct code_place place; /* it borrows from the evidence */
	double base, own;
};

static void add_hold_up(GArray *all, struct hold_up more, bool is_base, double rate)
{
	struct hold_up *one = (struct hold_up *)all->data;
	guint i = 0;
	while (i < all->len && (one[i].is_storage != more.is_storage ||
				!g_str_equal(one[i].place.name, more.place.name)))
		i++;
	if (i == all->len)
		g_array_append_val(all, more);
	one = &g_array_index(all, struct hold_up, i);
	*(is_base ? &one->base : &one->own) += rate;
}

/* read and write may be a connection's, so only the calls that take nothing but files count. */
static void add_storage_waits(GArray *all, const struct point_evidence *evidence, bool is_base)
{
	const struct call_tree *tree = evidence->point->profile.wait.tree;
	if (!tree || !(call_tree_total(tree) > 0))
		return;
	g_autoptr(Pattern) storage =
		pattern_compile("f(data)?sync|msync|sync_file|pread|pwrite|io_getevents", NULL);
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	double per_weight =
		evidence_rate(evidence, blocked_without_idle(&evidence->run->metrics.time)) /
		call_tree_total(tree);
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		double rate = call_tree_node(tree, i).self * per_weight;
		if (!(rate > 0) || !own[i].library ||
		    !pattern_search(storage, call_tree_node(tree, own[i].library).frame.name, -1))
			continue;
		struct frame frame =
			call_tree_node(tree, call_tree_named_frame(tree, own, i) ?: own[i].node)
				.frame;
		struct code_place place = { (char *)frame.name, (char *)frame.file,
					    (int)frame.line };
		add_hold_up(all, (struct hold_up){ true, place }, is_base, rate);
	}
}

static void add_wake_up_waits(GArray *all, const struct point_evidence *evidence, bool is_base)
{
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (wait->on == ACTIVITY_WAKE_UP && wait->place.name &&
		    evidence_thread_works(evidence, wait->tid))
			add_hold_up(all, (struct hold_up){ false, wait->place }, is_base,
				    evidence_rate(evidence, wait->slept));
	}
}

static bool waits_in(const struct thread_wait *wait, const struct hold_up *one)
{
	return g_strcmp0(wait->place.name, one->place.name) == 0;
}

/* Whether a thread that waits there takes requests elsewhere, and so is in the middle of one. */
static bool interrupts_requests(const struct point_evidence *evidence, const struct hold_up *one)
{
	FOR_EACH(there, evidence->run->contention.waits) {
		if (!waits_in(there, one))
			continue;
		FOR_EACH(other, evidence->run->contention.waits) {
			if (other->tid == there->tid && other->on == ACTIVITY_POLL &&
			    !waits_in(other, one))
				return true;
		}
	}
	return false;
}

/* An event loop's set has no socket until it is given a connection, and it is idle until then. */
static bool also_awaits_requests(const struct point_evidence *evidence, const struct hold_up *one)
{
	double rate = 0;
	FOR_EACH(wait, evidence->run->contention.waits)
		rate += wait->on == ACTIVITY_POLL && waits_in(wait, one) ? wait->slept : 0;
	return evidence_rate(evidence, rate) > one->own / 10;
}

/*
 * A thread that waits for a helper does so at the baseline too. A wait that only
 * comes with further clients is for the threads that serve those. BOTTLENECK_UNKNOWN stands for a
 * wait that may be idleness.
 */
static enum bottleneck_kind kind_of(const struct diagnosis *diagnosis, const struct hold_up *one)
{
	const double trace = 0.02;
	if (one->is_storage)
		return BOTTLENECK_IO;
	if (also_awaits_requests(&diagnosis->own, one) ||
	    !interrupts_requests(&diagnosis->own, one))
		return BOTTLENECK_UNKNOWN;
	return diagnosis->base.has_waits && one->base < trace * one->own / diagnosis->ideal
		       ? BOTTLENECK_LOCK
		       : BOTTLENECK_DEPENDENCY;
}

/* The function's frame in the heaviest stack that has it, or CALL_TREE_ROOT. */
static uint32_t heaviest_node(const struct call_tree *tree, const char *function)
{
	uint32_t best = CALL_TREE_ROOT;
	double most = 0;
	for (uint32_t i = 1; tree && i < call_tree_node_count(tree); i++) {
		double weight = call_tree_node(tree, i).self;
		for (uint32_t up = i; up && weight > most; up = call_tree_node(tree, up).parent) {
			if (g_str_equal(call_tree_node(tree, up).frame.name, function))
				best = up, most = weight;
		}
	}
	return best;
}

/* Such a wait has no object to name, so its callers have to tell what it is for. */
static void note_callers(struct bottleneck *bottleneck, const struct call_tree *tree)
{
	uint32_t node = heaviest_node(tree, bottleneck->function);
	if (!node)
		return;
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	g_autoptr(GString) callers = g_string_new(NULL);
	for (int i = 0; i < NAMED_CALLERS; i++) {
		if (!(node = call_tree_named_frame(tree, own, call_tree_node(tree, node).parent)))
			break;
		g_autofree char *name = plain_name(call_tree_node(tree, node).frame.name);
		g_string_append_printf(callers, " under %s", name);
	}
	if (callers->len)
		bottleneck_note(bottleneck, "the heaviest stack is%s", callers->str);
}

static void claim_hold_up(struct diagnosis *diagnosis, const struct hold_up *one, double scale)
{
	const struct point *base = diagnosis->base.point;
	enum bottleneck_kind kind = kind_of(diagnosis, one);
	double cost =
		diagnosis_cost(diagnosis, one->own, one->base * fmax(1, 1 / diagnosis->speedup));
	if (!(cost > 0) || kind == BOTTLENECK_UNKNOWN)
		return;
	double lost = diagnosis_take(&diagnosis->unused, scale * cost);
	diagnosis->blocking += lost;
	struct bottleneck *bottleneck = diagnosis_add(diagnosis, kind, lost, &one->place);
	bottleneck_note(bottleneck,
			"%.1f of the server's threads waited there, against %.1f with %d %s%s",
			one->own, one->base, base->threads, point_noun(base),
			base->threads == 1 ? "" : "s");
	if (one->is_storage)
		return;
	bottleneck_note(bottleneck, "they watched no socket, so they waited for %s",
			kind == BOTTLENECK_LOCK ? "each other" : "another thread or a timeout");
	note_callers(bottleneck, diagnosis->own.point->profile.wait.tree);
}

void server_waits_claim(struct diagnosis *diagnosis)
{
	if (!diagnosis->own.serves)
		return;
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct hold_up));
	add_storage_waits(all, &diagnosis->own, false);
	add_storage_waits(all, &diagnosis->base, true);
	add_wake_up_waits(all, &diagnosis->own, false);
	add_wake_up_waits(all, &diagnosis->base, true);
	const struct hold_up *items = (struct hold_up *)all->data;
	double sum = 0;
	for (guint i = 0; i < all->len; i++)
		sum += kind_of(diagnosis, &items[i]) != BOTTLENECK_UNKNOWN ? items[i].own : 0;
	/* The waits are from a profiled run, which is slower: they may exceed what is left. */
	double scale = fmin(1, diagnosis->unused * diagnosis->unit / sum);
	for (guint i = 0; i < all->len; i++)
		claim_hold_up(diagnosis, &items[i], scale);
}
