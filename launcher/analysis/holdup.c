/*
 * A profile's slices may be longer than the spans. So the time that threads spend at each place is
 * fitted, by least squares, to the share of each slice that the spans cover.
 */
#include "analysis/holdup.h"

#include "flamegraph/own_code.h"
#include "flamegraph/pools.h"
#include "flamegraph/printable.h"
#include "flamegraph/short_name.h"
#include "flamegraph/subset.h"

/* How many more threads must be at a place during the spans, on average. */
static const double LEAST_RISE = 0.3;
/* A thread that is on a CPU for this share of the other time is a worker. */
static const double WORKER_SHARE = 0.1;

/* In the order in which they are named: those who hold others up come before those who wait. */
enum role {
	NO_WORKER,
	RUNNING_WORKER,
	BLOCKED_WORKER, /* as in fsync or a sleep */
	WAITING_WORKER, /* for another thread */
	ROLES
};

struct search {
	const struct run *run;
	const struct time_span *spans;
	unsigned count;
	double seconds; /* of all spans */
	struct suspect {
		double rise;
		int tid;
		char *text;
	} best[ROLES]; /* so far */
};

struct cover {
	double shares[MOST_SLICES];
	unsigned slices;
	double mean, squares; /* the latter of the differences from the mean */
};

/* Where the threads of one name were. Calls that sleep are told apart by their addresses. */
struct place {
	const char *function, *caller;
	uint32_t address;
	struct pool_name pool;
	bool is_worker;
	char padding[2];

	double sum, covered_sum;
	struct weight example; /* the heaviest in the spans */
};

static struct cover find_cover(const struct search *search, double length)
{
	struct cover cover = { .slices = (unsigned)fmin(search->run->series.seconds / length,
							MOST_SLICES) };
	for (unsigned slice = 0; slice < cover.slices; slice++) {
		for (unsigned i = 0; i < search->count; i++)
			cover.shares[slice] +=
				fmax(fmin(slice + 1, search->spans[i].to / length) -
					     fmax(slice, search->spans[i].from / length),
				     0);
		cover.mean += cover.shares[slice] / cover.slices;
	}
	for (unsigned slice = 0; slice < cover.slices; slice++)
		cover.squares += pow(cover.shares[slice] - cover.mean, 2);
	return cover;
}

static struct run_thread *find_thread(const struct run *run, int tid)
{
	FOR_EACH(thread, run->threads) {
		if (thread->tid == tid)
			return thread;
	}
	return NULL;
}

static bool *find_workers(const struct search *search, const struct weights *weights)
{
	bool *is_worker = g_new0(bool, weights->threads.count + 1);
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct run_thread *thread =
			find_thread(search->run, weights_thread(weights, i)->tid);
		is_worker[i] =
			!thread || thread->operations > 0 ||
			thread->cpu - search->seconds > WORKER_SHARE * search->run->series.seconds;
	}
	return is_worker;
}

static const char *name_of(const struct call_tree *tree, uint32_t node)
{
	return node ? call_tree_node(tree, node).frame.name : NULL;
}

static struct id_set gather_places(const struct search *search, const struct call_tree *tree,
				   const struct own_frame *own, const struct cover *cover,
				   bool of_waits)
{
	const struct weights *weights = call_tree_weights(tree);
	g_autofree struct pool_name *pools = weights_pool_names(weights);
	g_autofree bool *is_worker = find_workers(search, weights);
	struct id_set places = ID_MAP(struct place, sum);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		uint32_t leaf = call_tree_address(tree, weight.key)->node;
		uint32_t node = call_tree_named_frame(tree, own, leaf) ?: own[leaf].shown;
		if (!weight.thread || !node || (unsigned)weight.slice >= cover->slices)
			continue;
		struct place key = {
			name_of(tree, node),
			name_of(tree, call_tree_named_frame(tree, own,
							    call_tree_node(tree, node).parent)),
			of_waits ? weight.key : 0, pools[weight.thread], is_worker[weight.thread]
		};
		struct place *place = id_set_at(&places, id_set_intern(&places, &key));
		place->sum += weight.value;
		weight.value *= cover->shares[weight.slice];
		place->covered_sum += weight.value;
		if (weight.value > place->example.value)
			place->example = weight;
	}
	return places;
}

/* Whether the stack that ends at `node` waits for another thread, below its own frame. */
static bool waits_for_others(const struct call_tree *tree, uint32_t node, uint32_t own)
{
	static const char *const signs[] = { "futex", "mutex",	 "_lock", "cond_",
					     "sem_",  "syscall", "poll",  "join" };
	for (; node; node = call_tree_node(tree, node).parent) {
		for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
			if (strstr(name_of(tree, node), signs[i]))
				return true;
		}
		if (node <= own)
			break;
	}
	return false;
}

static void append_name(GString *text, const char *before, const char *name)
{
	if (!name)
		return;
	g_autofree char *plain = plain_name(name);
	g_autofree char *shown = printable(plain);
	g_string_append_printf(text, "%s%s", before, shown);
}

static char *describe(const struct place *place, const char *library_call, bool is_wait)
{
	g_autofree char *thread = printable(place->pool.text);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "thread \"%s\" %s in ", thread, is_wait ? "was blocked" : "ran");
	if (!is_wait)
		append_name(text, "", place->function);
	append_name(text, "", is_wait ? library_call : NULL);
	append_name(text, library_call ? " under " : "", is_wait ? place->function : NULL);
	append_name(text, " under ", is_wait && library_call ? NULL : place->caller);
	return g_string_free(text, FALSE);
}

/* `per_second` is the weight of one thread that stays at a place for a second. */
static void search_tree(struct search *search, const struct call_tree *tree, double per_second,
			bool of_waits)
{
	if (!tree || !(per_second > 0))
		return;
	double length = weights_slice_seconds(call_tree_weights(tree));
	struct cover cover = find_cover(search, length);
	if (cover.squares < 1)
		return;
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	struct id_set places = gather_places(search, tree, own, &cover, of_waits);
	for (uint32_t i = 1; i <= places.count; i++) {
		const struct place *place = id_set_at(&places, i);
		double rise = (place->covered_sum - cover.mean * place->sum) / cover.squares /
			      (per_second * length);
		double otherwise =
			place->sum / cover.slices / (per_second * length) - rise * cover.mean;
		if (rise < LEAST_RISE || otherwise > rise / 2)
			continue;
		uint32_t leaf = call_tree_address(tree, place->example.key)->node;
		enum role role = of_waits && waits_for_others(tree, leaf, own[leaf].shown)
					 ? WAITING_WORKER
				 : !place->is_worker ? NO_WORKER
				 : of_waits	     ? BLOCKED_WORKER
						     : RUNNING_WORKER;
		struct suspect *best = &search->best[role];
		if (rise < best->rise || (role == WAITING_WORKER && !place->is_worker))
			continue;
		g_free(best->text);
		*best = (struct suspect){
			rise, weights_thread(call_tree_weights(tree), place->example.thread)->tid,
			describe(place, name_of(tree, own[leaf].library), of_waits)
		};
	}
	id_set_clear(&places);
}

struct holdup holdup_find(const struct run *run, const struct run_profiles *profiles,
			  const struct time_span *spans, unsigned count)
{
	struct search search = { run, spans, count };
	for (unsigned i = 0; i < count; i++)
		search.seconds += spans[i].to - spans[i].from;
	/* Threads that compete for the CPUs are sampled less. */
	const struct thread_time *time = &run->metrics.time;
	double served = time->cpu / (time->cpu + fmax(time->runnable, 0));
	search_tree(&search, profiles->cpu, run->profile.frequency * served, false);
	search_tree(&search, profiles->wait, 1e6, true);
	search_tree(&search, profiles->idle, 1e6, true);

	GString *text = g_string_new(NULL);
	for (const struct suspect *best = search.best; best < search.best + ROLES; best++) {
		if (best->text)
			g_string_append_printf(text, "%s%s", text->len ? ", and " : "; meanwhile ",
					       best->text);
		g_free(best->text);
	}
	return (struct holdup){ g_string_free(text, FALSE), search.best[NO_WORKER].tid };
}

static bool is_thread(const struct profile_thread *thread, void *tid)
{
	return thread->tid == *(int *)tid;
}

static bool is_other_thread(const struct profile_thread *thread, void *tid)
{
	return !is_thread(thread, tid);
}

void holdup_clear_idle(int tid, struct run *run, struct run_profiles *profiles)
{
	struct run_thread *thread = find_thread(run, tid);
	if (!thread || !thread->idle)
		return;
	thread->idle = false;
	run->metrics.time.idle = fmax(run->metrics.time.idle - thread->blocked, 0);
	g_autoptr(CallTree) idle = g_steal_pointer(&profiles->idle);
	if (!idle)
		return;
	g_autoptr(CallTree) own =
		call_tree_subset(idle, &(struct subset){ 0, INFINITY, is_thread, &tid });
	call_tree_merge(profiles->wait, own);
	profiles->idle = call_tree_subset(idle, &(struct subset){ 0, INFINITY, is_other_thread,
								  &tid, .with_unplaced = true });
	if (call_tree_total(profiles->idle) <= 0)
		g_clear_pointer(&profiles->idle, call_tree_free);
}
