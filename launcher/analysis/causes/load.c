/*
 * A server under --load. Each client is either being served or not, and a server thread that waits
 * for a request costs nothing. So the causes are what holds requests up inside the server, and then
 * whichever side has no more CPU to give.
 */
#include "analysis/causes/diagnosis.h"
#include "base/pattern.h"
#include "flamegraph/own_code.h"

/* A thread, or a set of CPUs, that is in use for this share of the time is the limit. */
static const double SATURATED = 0.85;

enum {
	/* How many callers above a wait can still say what it is for. */
	NEAR_CALLERS = 6
};

/* The waits of one kind under one function, as rates at the baseline and here. */
struct hold_up {
	enum bottleneck_kind kind;
	struct code_place place; /* it borrows from the tree */
	double base, own;
};

/* The outermost of the near callers whose name speaks of a lock, or CALL_TREE_ROOT. */
static uint32_t lock_function(const struct call_tree *tree, uint32_t node, struct pattern *lock)
{
	uint32_t found = CALL_TREE_ROOT;
	for (int i = 0; node != CALL_TREE_ROOT && i < NEAR_CALLERS; i++) {
		struct call_node caller = call_tree_node(tree, node);
		found = pattern_search(lock, caller.frame.name, -1) ? node : found;
		node = caller.parent;
	}
	return found;
}

static struct hold_up *hold_up_for(GArray *all, enum bottleneck_kind kind, struct frame frame)
{
	for (guint i = 0; i < all->len; i++) {
		struct hold_up *one = &g_array_index(all, struct hold_up, i);
		if (one->kind == kind && g_str_equal(one->place.name, frame.name))
			return one;
	}
	struct hold_up one = { kind, { (char *)frame.name, (char *)frame.file, (int)frame.line } };
	g_array_append_val(all, one);
	return &g_array_index(all, struct hold_up, all->len - 1);
}

/*
 * A server may wait in one system call both for a request and for a lock, as PostgreSQL does in
 * epoll_wait, so only the stacks tell the two apart. read and write may be a connection's.
 */
static void add_hold_ups(GArray *all, const struct point_evidence *evidence, bool is_base)
{
	const struct call_tree *tree = evidence->point->profile.wait.tree;
	if (!tree || !(call_tree_total(tree) > 0))
		return;
	g_autoptr(Pattern) poll = pattern_compile("poll|select", NULL);
	g_autoptr(Pattern) lock = pattern_compile("(^|[^A-Za-z])lock|Lock", NULL);
	g_autoptr(Pattern) storage =
		pattern_compile("f(data)?sync|msync|sync_file|pread|pwrite|io_getevents", NULL);
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	double per_weight =
		evidence_rate(evidence, blocked_without_idle(&evidence->run->metrics.time)) /
		call_tree_total(tree);
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		double rate = call_tree_node(tree, i).self * per_weight;
		if (!(rate > 0) || !own[i].node || !own[i].library)
			continue;
		const char *call = call_tree_node(tree, own[i].library).frame.name;
		bool is_io = pattern_search(storage, call, -1);
		uint32_t node = is_io ? own[i].node
				: pattern_search(poll, call, -1)
					? lock_function(tree, own[i].node, lock)
					: CALL_TREE_ROOT;
		if (node == CALL_TREE_ROOT)
			continue;
		struct hold_up *one = hold_up_for(all, is_io ? BOTTLENECK_IO : BOTTLENECK_LOCK,
						  call_tree_node(tree, node).frame);
		*(is_base ? &one->base : &one->own) += rate;
	}
}

static void claim_hold_ups(struct diagnosis *diagnosis)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct hold_up));
	add_hold_ups(all, &diagnosis->own, false);
	add_hold_ups(all, &diagnosis->base, true);
	double sum = 0;
	for (guint i = 0; i < all->len; i++)
		sum += g_array_index(all, struct hold_up, i).own / diagnosis->unit;
	/* The waits are from a profiled run, which is slower, and may exceed what is left to claim.
	 */
	double scale = fmin(1, diagnosis->unused / sum);
	for (guint i = 0; i < all->len; i++) {
		const struct hold_up *one = &g_array_index(all, struct hold_up, i);
		double cost = diagnosis_cost(diagnosis, one->own,
					     one->base * fmax(1, 1 / diagnosis->speedup));
		/* A name proves nothing by itself: a lock's wait must also grow faster than the
		 * count. */
		if (!(cost > 0) ||
		    (one->kind == BOTTLENECK_LOCK && one->own < 1.2 * diagnosis->ideal * one->base))
			continue;
		double lost = diagnosis_take(&diagnosis->unused, scale * cost);
		diagnosis->blocking += lost;
		struct bottleneck *bottleneck =
			diagnosis_add(diagnosis, one->kind, lost, &one->place);
		bottleneck_note(
			bottleneck,
			"%.1f of the server's threads waited there, against %.1f with %d %s%s",
			one->own, one->base, diagnosis->base.point->threads,
			point_noun(diagnosis->base.point),
			diagnosis->base.point->threads == 1 ? "" : "s");
		if (one->kind == BOTTLENECK_LOCK)
			bottleneck_note(bottleneck,
					"it is a lock by its name, and its holder was not seen");
	}
}

static bool client_is_saturated(const struct client_metrics *client)
{
	return client->busiest > SATURATED || client->cpus > SATURATED * client->usable_cpus;
}

static void claim_for_client(struct diagnosis *diagnosis, double lost)
{
	const struct client_metrics *client = &diagnosis->own.point->metrics.client;
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, BOTTLENECK_CLIENT, diagnosis_take(&diagnosis->unused, lost), NULL);
	if (client->cpus > SATURATED * client->usable_cpus)
		bottleneck_note(bottleneck, "it used %.1f of its %.0f CPUs; give it more",
				client->cpus, client->usable_cpus);
	else
		bottleneck_note(bottleneck,
				"its busiest thread was on a CPU for %.0f%% of the run; give it "
				"more threads",
				100 * client->busiest);
}

static double busiest_thread(const struct point_evidence *evidence)
{
	double cpu = NAN;
	FOR_EACH(thread, evidence->run->threads)
		cpu = fmax(cpu, thread->cpu);
	return evidence_rate(evidence, cpu);
}

/* The clients that nothing else accounts for were queueing for the server. */
static void claim_queueing(struct diagnosis *diagnosis, double busiest)
{
	const struct point_evidence *own = &diagnosis->own;
	const struct client_metrics *client = &own->point->metrics.client;
	double cpus = diagnosis->result->env.usable_cpus;
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, BOTTLENECK_UNKNOWN, diagnosis_take(&diagnosis->unused, INFINITY), NULL);
	if (busiest > SATURATED && busiest > SATURATED * own->cpu) {
		bottleneck->kind = BOTTLENECK_SERIAL;
		bottleneck_note(bottleneck,
				"one thread of the server does the work, and was on a CPU for "
				"%.0f%% of the window",
				100 * fmin(1, busiest));
	} else if (own->cpu + client->cpus > SATURATED * cpus ||
		   own->cpu > SATURATED * point_usable_cpus(diagnosis->result, own->point)) {
		bottleneck->kind = BOTTLENECK_OVERSUBSCRIBED;
		bottleneck_note(bottleneck,
				"the server used %.1f CPUs and the client %.1f, of %.3g in all",
				own->cpu, client->cpus, cpus);
	} else {
		bottleneck_note(
			bottleneck,
			"the server used %.1f CPUs, its busiest thread %.1f, and the client %.1f; "
			"the wait flamegraph shows whether the server waited for requests",
			own->cpu, busiest, client->cpus);
	}
}

void load_claim(struct diagnosis *diagnosis)
{
	const struct point *point = diagnosis->own.point;
	if (!diagnosis->own.serves)
		return;
	claim_hold_ups(diagnosis);
	double busiest = busiest_thread(&diagnosis->own);
	/* Where both sides are saturated, nothing tells which would give way first. */
	if (client_is_saturated(&point->metrics.client))
		claim_for_client(diagnosis, diagnosis->unused / (busiest > SATURATED ? 2 : 1));
	if (point->counts_clients && diagnosis->unused > 0)
		claim_queueing(diagnosis, busiest);
}
