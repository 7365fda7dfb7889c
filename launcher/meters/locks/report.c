#include "meters/locks/report.h"

#include "meters/locks/alone.h"
#include "meters/locks/names.h"
#include "meters/locks/runtime_waits.h"
#include "meters/locks/sections.h"
#include "meters/locks/wait_rows.h"
#include "model/locks.h"

enum {
	LISTED_LOCKS = 24,
	LISTED_SITES = 5,
	/* A sample that lands just after a system call stands for at most this many inside it. */
	MOST_CALL_SCALE = 30,
	LEAST_SAMPLES_IN_CALLS = 3,
	LEAST_WAKE_UPS = 4,
	WRAPPER_LEVELS = 3,
	BASES = BASIS_OWNER + 1,
};

/* The objects that share a name. */
struct group {
	struct contended_lock *lock;
	GHashTable *takers; /* the names of the functions that were seen to take or release it */
	/* The waiting whose holder ran, and the part of it that was sampled below a taker. */
	double on_running, below_takers;
	int level, inferred; /* how far up the callers of those seen were made takers, and how many
				there */
	double cost, by_basis[BASES];
	double slept, sleeps;
	bool has_common_word;		/* not only a futex for each waiter */
	struct id_set waiters, holders; /* of struct site */
	struct id_set sections;
};

struct site {
	const char *function;
	uint32_t node, leaf; /* of its heaviest edge */
	double heaviest, seconds;
};

struct report {
	struct evidence *evidence;
	struct contention *contention;
	struct places *places;
	GHashTable *groups;	 /* by name */
	struct group **group_of; /* by object */
	struct id_set rows;	 /* of struct wait_row */
	double window_seconds;
	struct stack_namer *blame;
	double unblamed;
};

static double cost_of(const struct edge *edge)
{
	return edge->slept + edge->spun + edge->calls;
}

static void scale(struct edge *edge, double slept, double rest)
{
	edge->slept *= slept;
	edge->proven *= slept;
	edge->spun *= rest;
	edge->calls *= rest;
	edge->sleeps *= rest;
}

static void mark_if_timer(const struct evidence *evidence, struct doing *doing)
{
	if (doing->object && object_is_timer(object_at(&evidence->objects, doing->object)))
		*doing = (struct doing){ doing->tid, ACTIVITY_TIMER, 0, doing->stack };
}

/* Only a call that sleeps can stand for a sleep. Those of a lock do, or end another's. */
static double calls_that_sleep(struct evidence *evidence, const struct edge *edge)
{
	struct objects *objects = &evidence->objects;
	return edge->calls > 0 && (object_is_exclusive(object_at(objects, edge->waiter.object)) ||
				   objects_waiting_function(objects, edge->waiter.stack).waits)
		       ? edge->calls
		       : 0;
}

/* An unlock's call stands for a sleep only where no call that waits was sampled. */
static double wait_weight(struct evidence *evidence, const struct edge *edge)
{
	double calls = calls_that_sleep(evidence, edge);
	return calls > 0 && objects_waiting_function(&evidence->objects, edge->waiter.stack).waits
		       ? calls
		       : calls / 100;
}

/*
 * A look misses brief sleeps, above all those of a thread on the launcher's own CPU. The share of
 * the thread's system calls that were for objects says how much of that time was theirs.
 */
static double missed_sleep(const struct account *account)
{
	if (account->samples_in_calls < 2 || account->is_brief)
		return 0;
	return fmax(account->blocked - 2 * account->seen_asleep, 0) * account->sampled_in_waits /
	       account->sampled_in_calls;
}

/*
 * Where perf_event may not sample the kernel, a few samples still land just after a system call.
 * They share out the CPU time that has no samples.
 */
static double call_scale(const struct account *account)
{
	double unsampled = fmax(account->cpu - account->sampled, 0);
	return account->samples_in_calls < LEAST_SAMPLES_IN_CALLS
		       ? 1
		       : fmin(1 + unsampled / account->sampled_in_calls, MOST_CALL_SCALE);
}

/* From what looks saw to the kernel's totals. The brief threads that they saw stand for all. */
static double sleep_scale(const struct evidence *evidence, const struct account *account)
{
	if (!(account->seen_asleep > 0))
		return 0;
	return account->is_brief
		       ? fmin(evidence->brief_blocked / evidence->brief_seen_asleep, 2)
		       : (account->blocked - missed_sleep(account)) / account->seen_asleep;
}

/* A thread that slept through the window was starved, and not idle, if its lock changed hands. */
static bool edge_counts(const struct evidence *evidence, const struct edge *edge)
{
	const struct account *account = account_at(evidence, edge->account);
	const struct object *object =
		edge->waiter.object ? object_at(&evidence->objects, edge->waiter.object) : NULL;
	return account->counts && (!account->idle || (object && object_is_exclusive(object) &&
						      object->wake_ups >= LEAST_WAKE_UPS));
}

static void settle_edges(struct evidence *evidence)
{
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		struct account *account = account_at(evidence, edge->account);
		account->sampled_in_waits += calls_that_sleep(evidence, edge);
		account->wait_weights += wait_weight(evidence, edge);
	}
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		const struct account *account = account_at(evidence, edge->account);
		double missed = missed_sleep(account), weight = wait_weight(evidence, edge);
		edge->calls = edge->calls * call_scale(account) + edge->atomics;
		bool counts = edge_counts(evidence, edge);
		scale(edge, counts ? sleep_scale(evidence, account) : 0, counts);
		if (counts && weight > 0)
			edge->slept += missed * weight / account->wait_weights;
		mark_if_timer(evidence, &edge->waiter);
		mark_if_timer(evidence, &edge->by);
		mark_if_timer(evidence, &edge->source);
		if (edge->waiter.activity == ACTIVITY_TIMER) {
			edge->by = edge->source = (struct doing){ 0 };
			edge->basis = BASIS_NONE;
		}
	}
}

static void free_group(void *data)
{
	struct group *group = data;
	g_hash_table_unref(group->takers);
	id_set_clear(&group->waiters);
	id_set_clear(&group->holders);
	id_set_clear(&group->sections);
	g_free(group);
}

static struct group *new_group(struct report *report, const struct object *object, const char *name)
{
	struct contended_lock *lock = model_append(contended_lock, &report->contention->locks);
	text_set(&lock->name, name);
	if (object->space)
		text_take(&lock->address,
			  g_strdup_printf("%#" G_GINT64_MODIFIER "x", object->address));
	lock->slept = lock->spun = lock->calls = lock->waits = 0;
	struct group *group = g_new(struct group, 1);
	*group = (struct group){ lock, g_hash_table_new(g_str_hash, g_str_equal),
				 .waiters = ID_MAP(struct site, node),
				 .holders = ID_MAP(struct site, node), .sections = SECTIONS_EMPTY };
	g_hash_table_insert(report->groups, g_strdup(name), group);
	return group;
}

static const char *function_of(const struct report *report, uint32_t node)
{
	return places_frame(report->places, node).name;
}

static void add_taker(const struct report *report, struct group *group, uint32_t stack)
{
	const char *function = function_of(report, places_own_node(report->places, stack));
	if (function)
		g_hash_table_add(group->takers, (char *)function);
}

static struct group *join_group(struct report *report, const struct object *object,
				const struct object_label *label)
{
	const char *name = label->name;
	struct group *group =
		g_hash_table_lookup(report->groups, name) ?: new_group(report, object, name);
	struct contended_lock *lock = group->lock;
	lock->named = label->named;
	group->has_common_word |= object->has_many_waiters || object->has_glibc_layout;
	lock->objects += object->space || !lock->objects;
	lock->kind = lock->kind ?: object_shown_kind(object);
	lock->exclusive |= object_is_exclusive(object);
	if (object->slept_on)
		lock->contended =
			fmax(lock->contended, fmin(object->contended / report->window_seconds, 1));
	if (object_is_exclusive(object) && object->watched > 0) {
		/* It is read only from its first wait on, so the share may be too low, but not too
		 * high. */
		double held = object->held / fmax(object->watched, report->window_seconds * 0.9);
		lock->held = fmax(lock->held, held);
	}
	for (unsigned i = 0; i < object->writer_count; i++)
		add_taker(report, group, object->writers[i]);
	return group;
}

static void add_site(const struct report *report, struct id_set *sites, uint32_t node,
		     uint32_t stack, double seconds)
{
	if (node == CALL_TREE_ROOT)
		return;
	uint32_t id = id_set_intern(sites, &(struct site){ function_of(report, node) });
	struct site *site = id_set_at(sites, id);
	if (seconds > site->heaviest)
		*site = (struct site){ site->function, node, places_node(report->places, stack),
				       seconds, site->seconds };
	site->seconds += seconds;
}

static void group_objects(struct report *report)
{
	struct objects *objects = &report->evidence->objects;
	uint32_t count = objects->items.count + 1;
	g_autofree struct object_label *labels = g_new0(struct object_label, count);
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		uint32_t id = edge->waiter.object;
		if (!id || !(cost_of(edge) > 0))
			continue;
		if (!labels[id].name)
			labels[id].name = object_name(object_at(objects, id), report->places,
						      edge->waiter.stack, &labels[id].named);
		labels[id].cost += cost_of(edge);
	}
	labels_join_arrays(labels, count);
	for (uint32_t id = 1; id < count; id++) {
		if (labels[id].name)
			report->group_of[id] =
				join_group(report, object_at(objects, id), &labels[id]);
		g_free(labels[id].name);
	}
}

static void make_groups(struct report *report)
{
	group_objects(report);
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		uint32_t id = edge->waiter.object;
		if (!id || !(cost_of(edge) > 0))
			continue;
		struct group *group = report->group_of[id];
		add_taker(report, group, edge->waiter.stack);
		add_site(report, &group->waiters,
			 places_own_node(report->places, edge->waiter.stack), edge->waiter.stack,
			 cost_of(edge));
		group->cost += cost_of(edge);
		group->slept += edge->slept;
		group->sleeps += edge->sleeps;
	}
}

/*
 * An unlock that is a tail call seems to come from the caller of the function that took the lock.
 * So a function above another taker is one itself only if it has a fair share of the waiting.
 */
static void drop_callers_of_takers(const struct report *report)
{
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = report->group_of[edge->waiter.object];
		uint32_t own = places_own_node(report->places, edge->waiter.stack);
		for (uint32_t node = own; group && node != CALL_TREE_ROOT;) {
			node = places_caller(report->places, node);
			struct site key = { function_of(report, node) };
			uint32_t id = id_set_find(&group->waiters, &key);
			double seconds =
				id ? ((struct site *)id_set_at(&group->waiters, id))->seconds : 0;
			if (key.function && key.function != function_of(report, own) &&
			    seconds < group->cost / 10)
				g_hash_table_remove(group->takers, key.function);
		}
	}
}

/*
 * Native code that has let go of an interpreter's lock waits for it on its return. It is the
 * interpreted caller that then holds it, though that one may never be seen to wait.
 */
static void add_interpreted_takers(const struct report *report)
{
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = report->group_of[edge->waiter.object];
		if (!group ||
		    !object_at(&report->evidence->objects, edge->waiter.object)->runtime_lock)
			continue;
		uint32_t node = places_own_node(report->places, edge->waiter.stack);
		while (node != CALL_TREE_ROOT &&
		       places_frame(report->places, node).kind != FRAME_JIT)
			node = places_caller(report->places, node);
		if (node != CALL_TREE_ROOT)
			g_hash_table_add(group->takers, (char *)function_of(report, node));
	}
}

/* The innermost frame of the stack whose function takes the lock, or CALL_TREE_ROOT. */
static uint32_t taker_node(const struct report *report, const struct group *group, uint32_t stack)
{
	uint32_t node = places_node(report->places, stack);
	while (node != CALL_TREE_ROOT &&
	       !g_hash_table_contains(group->takers, function_of(report, node)))
		node = places_caller(report->places, node);
	return node;
}

static struct group *lock_with_running_holder(const struct report *report, const struct edge *edge)
{
	/* Where spinners take turns, the holder's nearest sample may well spin too. */
	bool runs = edge->by.activity == ACTIVITY_RUNNING || (!edge->by.activity && edge->spun > 0);
	struct group *group = report->group_of[edge->waiter.object];
	return group && group->lock->exclusive && runs ? group : NULL;
}

static double sampling_interval(const struct report *report)
{
	return (double)report->evidence->objects.samples->period_ns / 1e9;
}

/* A function may have a critical section whose bounds were not seen, so proof outweighs lines. */
static bool may_hold(const struct report *report, struct group *group, const struct edge *edge)
{
	uint32_t taker = taker_node(report, group, edge->by.stack);
	return taker && (edge->proven > edge->slept / 5 ||
			 !sections_exclude(&group->sections, places_frame(report->places, taker)));
}

static bool is_wake_call(struct objects *objects, const struct edge *edge)
{
	struct waiting_function function = objects_waiting_function(objects, edge->waiter.stack);
	return edge->calls > 0 && !edge->atomics && function.kind == LOCK_MUTEX &&
	       function.in_c_library && function.wakes;
}

/* A watchpoint sees both ends of a section. Unless a library's function tells, it is the unlock. */
static bool is_lock_call(struct objects *objects, uint32_t writer)
{
	struct waiting_function function = objects_waiting_function(objects, writer);
	return function.kind != LOCK_FUTEX && !function.wakes;
}

static void note_sections(const struct report *report)
{
	struct objects *objects = &report->evidence->objects;
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = report->group_of[edge->waiter.object];
		if (!group || !group->lock->exclusive)
			continue;
		bool takes = edge->sleeps > 0 || edge->spun > 0;
		if (takes || is_wake_call(objects, edge))
			sections_note(&group->sections, report->places, edge->waiter.stack, takes);
	}
	for (uint32_t id = 1; id <= objects->items.count; id++) {
		const struct object *object = object_at(objects, id);
		for (unsigned i = 0; report->group_of[id] && i < object->writer_count; i++)
			sections_note(&report->group_of[id]->sections, report->places,
				      object->writers[i],
				      is_lock_call(objects, object->writers[i]));
	}
}

static void weigh_takers(const struct report *report)
{
	for (uint32_t id = 1; id <= report->evidence->objects.items.count; id++) {
		if (report->group_of[id])
			report->group_of[id]->on_running = report->group_of[id]->below_takers = 0;
	}
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = lock_with_running_holder(report, edge);
		if (!group)
			continue;
		group->on_running += cost_of(edge);
		group->below_takers += may_hold(report, group, edge) ? cost_of(edge) : 0;
	}
}

/*
 * A function that takes the lock and returns, as the program's own lock() does, has few of the
 * holders' samples below it. Then its callers, `level` frames up, are takers too.
 */
static bool widen_takers(const struct report *report, int level)
{
	bool widened = false;
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = report->group_of[edge->waiter.object];
		if (!group || group->below_takers >= group->on_running / 5)
			continue;
		uint32_t node = places_own_node(report->places, edge->waiter.stack);
		for (int i = 0; i < level && node != CALL_TREE_ROOT; i++)
			node = places_caller(report->places, node);
		if (group->level < level)
			group->level = level, group->inferred = 0;
		if (node != CALL_TREE_ROOT)
			group->inferred +=
				g_hash_table_add(group->takers, (char *)function_of(report, node));
		widened = true;
	}
	return widened;
}

/*
 * A holder's sample is taken near a look, not at it, so it may lie outside the critical section.
 * One that has no taker of the lock on its stack does, and so does one at a line before or after
 * the section. Its weight goes to the other samples.
 */
static void drop_samples_outside_locks(const struct report *report)
{
	weigh_takers(report);
	for (int level = 1; level <= WRAPPER_LEVELS && widen_takers(report, level); level++)
		weigh_takers(report);
	note_sections(report);
	weigh_takers(report);
	FOR_EACH_IN_SET(struct edge, edge, &report->evidence->edges) {
		struct group *group = lock_with_running_holder(report, edge);
		if (group && group->below_takers > 0 && !may_hold(report, group, edge))
			edge->by.stack = edge->source.stack = STACK_EMPTY;
	}
}

static uint32_t awaited_node(const struct report *report, const struct group *group,
			     struct doing doing)
{
	uint32_t taker =
		group && group->lock->exclusive ? taker_node(report, group, doing.stack) : 0;
	uint32_t own = places_own_node(report->places, doing.stack);
	/* The sample nearest to a wait far shorter than their interval may be of any callee. */
	if (!taker || group->inferred != 1 ||
	    group->slept < group->sleeps * sampling_interval(report) / 8)
		return taker ?: own;
	/* A wrapper has several callers. A single one may hold nothing, unlike its callee. */
	for (uint32_t node = own; node != CALL_TREE_ROOT;
	     node = places_caller(report->places, node)) {
		if (places_caller(report->places, node) == taker)
			return node;
	}
	return taker;
}

static void add_to_lock(struct report *report, struct group *group, const struct edge *edge)
{
	struct contended_lock *lock = group->lock;
	double cost = cost_of(edge), blamed = cost;
	lock->slept += edge->slept;
	lock->spun += edge->spun;
	lock->calls += edge->calls;
	lock->waits += edge->sleeps;
	group->by_basis[edge->basis] += edge->basis ? cost : 0;
	if (lock_with_running_holder(report, edge) && group->below_takers > 0)
		blamed = edge->by.stack ? cost * group->on_running / group->below_takers : 0;
	add_site(report, &group->holders, awaited_node(report, group, edge->by), edge->by.stack,
		 blamed);
	if (edge->source.stack)
		stack_namer_add(report->blame, edge->source.stack, blamed * 1e6);
	else
		report->unblamed += blamed;
}

static struct party party_of(const struct report *report, struct doing doing, uint32_t node)
{
	const struct group *group = report->group_of[doing.object];
	return (struct party){ doing.tid, doing.activity, group ? group->lock->name : NULL,
			       function_of(report, node) };
}

static void add_to_waits(struct report *report, const struct group *group, const struct edge *edge)
{
	uint32_t at = places_own_node(report->places, edge->waiter.stack);
	uint32_t by = awaited_node(report, group, edge->by);
	uint32_t source =
		edge->source.tid == edge->by.tid
			? by
			: awaited_node(report, report->group_of[edge->by.object], edge->source);
	struct wait_row row = { { party_of(report, edge->waiter, at),
				  party_of(report, edge->by, by),
				  party_of(report, edge->source, source) },
				edge->basis,
				{ at, by, source },
				edge->slept,
				edge->spun + edge->calls };
	wait_rows_add(&report->rows, row);
}

static void add_stack(const struct report *report, struct text_list *stack, uint32_t node)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (; node != CALL_TREE_ROOT; node = places_caller(report->places, node))
		g_ptr_array_add(names, (char *)function_of(report, node));
	for (guint i = names->len; i-- > 0;)
		texts_add(stack, names->pdata[i]);
}

static void list_sites(const struct report *report, struct lock_site_list *list,
		       const struct id_set *sites)
{
	FOR_EACH_IN_SET(struct site, site, sites) {
		if (!(site->seconds > 0))
			continue;
		struct lock_site *listed = model_append(lock_site, list);
		place_set(&listed->place, places_frame(report->places, site->node));
		listed->seconds = site->seconds;
		add_stack(report, &listed->stack, site->leaf);
	}
	list_sort(list, lock_site_order);
	model_truncate(lock_site, list, MIN(list->len, LISTED_SITES));
}

static void finish_lock(void *name G_GNUC_UNUSED, void *data, void *report)
{
	struct group *group = data;
	struct contended_lock *lock = group->lock;
	for (enum blame_basis basis = BASIS_STATISTICAL; basis < (int)BASES; basis++)
		lock->basis =
			group->by_basis[basis] > group->by_basis[lock->basis] ? basis : lock->basis;
	lock->waits = round(lock->waits);
	if (lock->objects > 1 && !group->has_common_word)
		lock->held = NAN;
	list_sites(report, &lock->waiters, &group->waiters);
	list_sites(report, &lock->holders, &group->holders);
}

static void finish_lists(struct report *report)
{
	struct contention *contention = report->contention;
	g_hash_table_foreach(report->groups, finish_lock, report);
	list_sort(&contention->locks, contended_lock_order);
	wait_rows_list(&report->rows, report->places, &contention->waits);
	model_truncate(contended_lock, &contention->locks,
		       MIN(contention->locks.len, LISTED_LOCKS));
}

void locks_report(struct evidence *evidence, int threads_asked, struct run *run,
		  struct run_profiles *profiles)
{
	settle_edges(evidence);
	g_autoptr(Places) places = places_new(evidence);
	runtime_waits_settle(evidence, places);
	g_autoptr(GHashTable) groups =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_group);
	g_autofree struct group **group_of =
		g_new0(struct group *, evidence->objects.items.count + 1);
	profiles->blame = call_tree_new();
	g_autoptr(StackNamer) blame =
		stack_namer_new(evidence->objects.samples->stacks, profiles->blame);
	struct report report = { evidence,	  &run->contention,  places, groups, group_of,
				 WAIT_ROWS_EMPTY, evidence->seconds, blame };
	make_groups(&report);
	drop_callers_of_takers(&report);
	add_interpreted_takers(&report);
	drop_samples_outside_locks(&report);
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		struct group *group = group_of[edge->waiter.object];
		if (!(cost_of(edge) > 0))
			continue;
		if (group)
			add_to_lock(&report, group, edge);
		add_to_waits(&report, group, edge);
	}
	if (report.unblamed > 0)
		call_tree_add_row(profiles->blame, "[not known]", FRAME_NATIVE,
				  report.unblamed * 1e6);
	finish_lists(&report);
	run->contention.looks = evidence->looks;
	profiles->alone = alone_report(evidence, places, threads_asked, &run->contention);
}
