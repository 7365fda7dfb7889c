#include "meters/locks/alone.h"

#include "base/clock.h"
#include "meters/locks/blame.h"
#include "model/locks.h"

enum {
	LISTED_PLACES = 12
};

struct head_count {
	double busy, locked_out, present;
};

static bool is_locked_out(const struct evidence *evidence, struct doing doing)
{
	return doing.object && object_is_exclusive(object_at(&evidence->objects, doing.object));
}

static bool waits_in_a_team(const struct evidence *evidence, struct doing doing)
{
	const struct object *object =
		doing.object ? object_at(&evidence->objects, doing.object) : NULL;
	return object && (object->has_many_waiters || object->kind == LOCK_BARRIER);
}

/* Whether a lack of samples says little: the thread often waits for a CPU, or runs unsampled. */
static bool is_often_unsampled(const struct account *account)
{
	double unsampled = account->inside - account->sampled;
	return unsampled - account->seen_asleep > fmax(unsampled, account->inside / 4) / 2;
}

/* One thread's samples since the look before, and its sample in the current slice of time. */
struct sampled {
	bool at_all;
	const struct recent_sample *now;
};

/*
 * Two threads that have work take turns on a CPU. So one that is pinned beside a thread that hardly
 * ever waits for it has none: it yields, as the idle threads of a pool do before they sleep.
 */
static bool gives_way(const struct evidence *evidence, const struct look *look,
		      const struct sampled *sampled, const struct thread_state *ready)
{
	for (guint i = 0; ready->pinned_cpu >= 0 && i < look->threads->len; i++) {
		const struct thread_state *thread =
			&g_array_index(look->threads, struct thread_state, i);
		if (!sampled[i].now || thread->pinned_cpu != ready->pinned_cpu)
			continue;
		const struct account *account = account_at(evidence, thread->account);
		double queued = account->inside - account->sampled - account->seen_asleep;
		return queued < account->sampled / 3;
	}
	return false;
}

static struct head_count count_heads(const struct evidence *evidence, const struct look *look,
				     const struct sampled *sampled)
{
	struct head_count heads = { 0 };
	guint on_cpus = 0;
	for (guint i = 0; i < look->threads->len; i++)
		on_cpus += sampled[i].now != NULL;
	for (guint i = 0; i < look->threads->len; i++) {
		const struct thread_state *thread =
			&g_array_index(look->threads, struct thread_state, i);
		if (account_at(evidence, thread->account)->is_helper)
			continue;
		struct doing doing = sampled[i].now ? sampled[i].now->doing : thread->doing;
		bool runs = doing.activity == ACTIVITY_RUNNING,
		     locked = is_locked_out(evidence, doing);
		if (runs && !sampled[i].now) {
			/* A helper that hardly ever runs is no worker, though it may wait long for
			 * a CPU. */
			runs = sampled[i].at_all
				       ? is_often_unsampled(account_at(evidence, thread->account))
				       : thread->works;
			/* With a CPU free, a frequent sleeper is only waking up, or yields before
			 * it sleeps. */
			const struct account *account = account_at(evidence, thread->account);
			runs &= on_cpus >= evidence->cpus ||
				(account->seen_asleep < account->inside / 5 &&
				 !gives_way(evidence, look, sampled, thread));
			locked = is_locked_out(evidence,
					       (struct doing){ .object = thread->last_object });
			locked &= !runs;
		}
		heads.busy += runs;
		heads.locked_out += locked;
		heads.present += runs || locked || sampled[i].at_all ||
				 waits_in_a_team(evidence, doing) ||
				 (thread->works && doing.activity != ACTIVITY_JOIN);
	}
	return heads;
}

static uint32_t in_steps(double threads)
{
	return (uint32_t)lround(threads * COMPANY_STEPS);
}

static void add_company(struct evidence *evidence, const struct recent_sample *sample,
			struct head_count heads)
{
	if (sample->doing.activity != ACTIVITY_RUNNING ||
	    account_at(evidence, sample->account)->is_helper)
		return;
	evidence_add_company(evidence,
			     (struct company){ sample->doing.stack, in_steps(MAX(heads.busy, 1)),
					       in_steps(heads.locked_out),
					       in_steps(MAX(heads.present, 1)), sample->doing.tid,
					       sample->seconds });
}

static void note_samples(struct sampled *sampled, const struct look *look,
			 const struct recent_sample *from, const struct recent_sample *to)
{
	for (guint i = 0; i < look->threads->len; i++)
		sampled[i].now = NULL;
	for (; from < to; from++) {
		const struct thread_state *thread = look_find(look, from->doing.tid);
		if (thread)
			sampled[thread - (struct thread_state *)look->threads->data] =
				(struct sampled){ true, from };
	}
}

/*
 * Phases may be shorter than the time between looks. So that time is cut into slices of one
 * sampling interval, in which each thread that runs has a sample.
 */
void alone_add(struct evidence *evidence, const struct look *look, guint first)
{
	if (first >= evidence->samples->len)
		return;
	const struct recent_sample *all = (struct recent_sample *)evidence->samples->data;
	const struct recent_sample *next = all + first, *end = all + evidence->samples->len;
	g_autofree struct sampled *sampled = g_new0(struct sampled, look->threads->len);
	note_samples(sampled, look, next, end);
	while (next < end) {
		uint64_t length = clock_ticks(next->seconds);
		const struct recent_sample *from = next, *to = next + 1;
		while (to < end && to->time < next->time + length - length / 16)
			to++;
		/* The look cuts the last slice short, so that one reaches back. */
		while (to == end && from > all && from[-1].time + length > end[-1].time)
			from--;
		note_samples(sampled, look, from, to);
		for (struct head_count heads = count_heads(evidence, look, sampled); next < to;
		     next++)
			add_company(evidence, next, heads);
	}
}

/* The most threads that were there, or were busy, during a fifth of the CPU time. */
static int usual_peak(const struct evidence *evidence, bool busy)
{
	double total = 0;
	FOR_EACH_IN_SET(struct company, company, &evidence->companies)
		total += company->seconds;
	for (int threads = 2;; threads++) {
		double seconds = 0;
		FOR_EACH_IN_SET(struct company, company, &evidence->companies) {
			if ((busy ? company->busy : company->present) >= in_steps(threads - 0.5))
				seconds += company->seconds;
		}
		if (seconds <= total / 5)
			return threads - 1;
	}
}

static int count_workers(const struct evidence *evidence, int asked)
{
	if (!asked)
		return usual_peak(evidence, false);
	double most = 0;
	int worked = 0;
	FOR_EACH_IN_ARRAY(struct account, account, evidence->accounts)
		most = fmax(most, account->cpu / MAX(account->threads, 1));
	FOR_EACH_IN_ARRAY(struct account, account, evidence->accounts)
		worked += account->counts && !account->idle &&
					  account->cpu >= account->threads * most / 50
				  ? (int)account->threads
				  : 0;
	return MAX(usual_peak(evidence, true), MIN(asked, worked));
}

/* A function has an entry for each caller, since a serial and a parallel part may share it. */
struct entry {
	struct lone_place *place;
	GHashTable *by_thread; /* from a thread's id to its CPU seconds there */
};

static void entry_free(void *data)
{
	g_hash_table_unref(((struct entry *)data)->by_thread);
	g_free(data);
}

static struct entry *entry_of(struct lone_place_list *list, GHashTable *entries,
			      const struct places *places, uint32_t node)
{
	struct frame frame = places_frame(places, node);
	uint32_t caller = places_caller(places, node);
	g_autofree char *key = g_strconcat(frame.name, "\n",
					   caller ? places_frame(places, caller).name : "", NULL);
	struct entry *entry = g_hash_table_lookup(entries, key);
	if (entry)
		return entry;
	entry = g_new(struct entry, 1);
	entry->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct lone_place *place = entry->place = model_append(lone_place, list);
	place_set(&place->place, frame);
	place->cpu = place->idle = place->locked_out = place->absent = place->parallel = 0;
	g_hash_table_insert(entries, g_steal_pointer(&key), entry);
	return entry;
}

static void add_thread(struct entry *entry, const struct company *company)
{
	if (!company->tid)
		return;
	double *seconds = g_hash_table_lookup(entry->by_thread, GINT_TO_POINTER(company->tid));
	if (!seconds)
		g_hash_table_insert(entry->by_thread, GINT_TO_POINTER(company->tid),
				    seconds = g_new0(double, 1));
	*seconds += company->seconds;
}

static void count_threads(G_GNUC_UNUSED void *key, void *value, G_GNUC_UNUSED void *data)
{
	const struct entry *entry = value;
	g_autoptr(GList) all = g_hash_table_get_values(entry->by_thread);
	double most = 0;
	for (const GList *item = all; item; item = item->next)
		most = fmax(most, *(double *)item->data);
	for (const GList *item = all; item; item = item->next)
		entry->place->threads += *(double *)item->data >= most / 30;
}

/* The places beyond the first few become one without a name, so that the sums stay whole. */
static void fold_tail(struct lone_place_list *list)
{
	unsigned kept = 0;
	while (kept < list->len && list->items[kept]->idle > 0)
		kept++;
	model_truncate(lone_place, list, kept);
	if (kept <= LISTED_PLACES)
		return;
	struct lone_place *rest = list->items[LISTED_PLACES - 1];
	model_clear(code_place, &rest->place);
	for (unsigned i = LISTED_PLACES; i < kept; i++) {
		const struct lone_place *place = list->items[i];
		rest->cpu += place->cpu;
		rest->idle += place->idle;
		rest->locked_out += place->locked_out;
		rest->absent += place->absent;
		rest->parallel += place->parallel;
		rest->threads = MAX(rest->threads, place->threads);
	}
	model_truncate(lone_place, list, LISTED_PLACES);
}

static double idle_in(const struct company *company, double workers)
{
	return fmax(workers - (double)company->busy / COMPANY_STEPS, 0);
}

/* A function's CPU time with its callees', and the part of it in which most workers ran. */
struct function_time {
	const char *name;
	double all, parallel;
};

static struct function_time *time_of(struct id_set *times, const struct places *places,
				     uint32_t node)
{
	struct function_time key = { places_frame(places, node).name };
	return id_set_at(times, id_set_intern(times, &key));
}

static void add_function_times(struct id_set *times, const struct evidence *evidence,
			       struct places *places, double workers)
{
	FOR_EACH_IN_SET(struct company, company, &evidence->companies) {
		for (uint32_t node = places_own_node(places, company->stack);
		     node != CALL_TREE_ROOT; node = places_caller(places, node)) {
			struct function_time *time = time_of(times, places, node);
			time->all += company->seconds;
			time->parallel +=
				idle_in(company, workers) < workers / 4 ? company->seconds : 0;
		}
	}
}

/* A helper that the parallel phase calls too does not name a serial phase. Its caller may. */
static uint32_t telling_node(struct id_set *times, struct places *places, uint32_t stack)
{
	uint32_t own = places_own_node(places, stack);
	for (uint32_t node = own; node != CALL_TREE_ROOT; node = places_caller(places, node)) {
		const struct function_time *time = time_of(times, places, node);
		if (time->parallel <= time->all / 20)
			return node;
	}
	/* Workers take a while to fall asleep, so a brief serial phase has some company. */
	uint32_t caller = places_caller(places, own);
	if (caller == CALL_TREE_ROOT)
		return own;
	struct function_time inner = *time_of(times, places, own),
			     outer = *time_of(times, places, caller);
	return places_frame(places, own).kind == FRAME_INLINED &&
			       outer.parallel / outer.all < 0.75 * inner.parallel / inner.all
		       ? caller
		       : own;
}

struct call_tree *alone_report(const struct evidence *evidence, struct places *places,
			       int threads_asked, struct contention *contention)
{
	struct lone_place_list *list = &contention->ran_alone;
	struct call_tree *tree = call_tree_new();
	g_autoptr(StackNamer) namer = stack_namer_new(evidence->objects.samples->stacks, tree);
	g_autoptr(GHashTable) entries =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
	/* A worker with nothing to do costs nothing while the others fill every CPU. */
	double workers = contention->workers =
		MIN(count_workers(evidence, threads_asked), MAX((int)evidence->cpus, 2));
	struct id_set times = ID_MAP(struct function_time, all);
	add_function_times(&times, evidence, places, workers);
	FOR_EACH_IN_SET(struct company, company, &evidence->companies) {
		double idle = idle_in(company, workers);
		double locked_out = fmin(idle, (double)company->locked_out / COMPANY_STEPS);
		double absent = fmax(workers - (double)company->present / COMPANY_STEPS, 0);
		uint32_t node = telling_node(&times, places, company->stack);
		if (node == CALL_TREE_ROOT)
			continue;
		struct entry *entry = entry_of(list, entries, places, node);
		struct lone_place *place = entry->place;
		add_thread(entry, company);
		*(idle > 0 ? &place->cpu : &place->parallel) += company->seconds;
		place->idle += idle * company->seconds;
		place->locked_out += locked_out * company->seconds;
		place->absent += fmin(absent, idle - locked_out) * company->seconds;
		if (idle > 0)
			stack_namer_add(namer, company->stack, idle * company->seconds * 1e6);
	}
	id_set_clear(&times);
	g_hash_table_foreach(entries, count_threads, NULL);
	list_sort(list, lone_place_order);
	fold_tail(list);
	return tree;
}
