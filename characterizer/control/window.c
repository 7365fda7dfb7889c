#include "characterizer/control/window.h"

#include "characterizer/base/channel.h"
#include "characterizer/control/report.h"
#include "characterizer/model/checkpoint.h"
#include "characterizer/model/trace.h"

/* Its level is the one at which the counts were taken, which may lag behind the board's. */
static struct process_message process;
static unsigned insiders;
static bool is_switched_on;
static bool has_marked; /* whether any thread of this process has */
static unsigned created_threads;

static void add_insiders(int count)
{
	if (!insiders && count > 0)
		board->processes[settings.slot].openings++;
	insiders += count;
	board->processes[settings.slot].inside = insiders > 0;
}

static void leave(struct thread *thread)
{
	add_insiders(-thread->is_inside);
	thread->is_inside = false;
}

static void start_afresh(void)
{
	for (struct thread *thread = NULL; (thread = thread_next(thread));) {
		leave(thread);
		thread->marks = false;
		thread->mark_depth = 0;
		operations_make_warm_up(&thread->operations);
	}
	process.early_operations += process.operations;
	process.operations = 0;
	report_forget();
}

/* Discards what was measured before a kind of marker with higher precedence first fired. */
static void follow_level(void)
{
	if (process.level == board->level)
		return;
	process.level = board->level;
	start_afresh();
}

static void raise_level(enum level level)
{
	uint32_t seen = board->level;
	while (seen < level && !__atomic_compare_exchange_n(&board->level, &seen, level, false,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	follow_level();
}

/* Under --keep last, a thread's further window supersedes the threads that have ended. */
static void drop_ended_threads(void)
{
	trace_release();
	for (struct count_set *set = count_set_next(NULL), *next; set; set = next) {
		next = count_set_next(set);
		if (set->ended)
			count_set_drop(set);
	}
	process.operations = process.early_operations = 0;
}

static void enter(struct thread *thread)
{
	if (thread->marks && settings.keep_last)
		drop_ended_threads();
	/* Until its first mark, a thread is measured only provisionally. */
	if (!thread->marks || settings.keep_last)
		thread_drop_count_set(thread);
	if (settings.keep_last)
		thread->operations = (struct operations){ 0 };
	thread->operations_since_begin = 0;
	thread->marks = thread->is_inside = has_marked = true;
	add_insiders(1);
	thread_count_set(thread)->totals.windows++;
}

static bool is_open_on_board(void)
{
	if (board->level == LEVEL_WHOLE)
		return true;
	uint32_t slot = settings.slot;
	while (slot && !board->processes[slot].inside)
		slot = board->processes[slot].parent;
	return board->processes[slot].inside;
}

/* Under --window threads: no created thread is alive. That is inside the window only if another is
 * created later, so it is measured under a checkpoint. */
static bool awaits_next_thread(void)
{
	return settings.opener == OPENED_BY_THREADS && process.windows && !is_open_on_board();
}

bool window_is_open(void)
{
	return is_open_on_board() || awaits_next_thread();
}

bool window_has_opened(void)
{
	return board_generation(board, settings.slot) > 0;
}

static bool is_outdated(const struct count_set *count_set)
{
	return settings.keep_last && !count_set->totals.windows &&
	       count_set->generation != board_generation(board, settings.slot);
}

bool window_measures(struct thread *thread)
{
	follow_level();
	if (thread->count_set && is_outdated(thread->count_set))
		thread_drop_count_set(thread);
	if (awaits_next_thread())
		checkpoint_take(thread_count_set(thread));
	else
		checkpoint_drop();
	if (thread->is_paused || !(thread->marks ? thread->is_inside : window_is_open()))
		return false;
	if (board->processes[settings.slot].measured != 1 + process.level)
		board->processes[settings.slot].measured = 1 + process.level;
	return true;
}

void window_begin(struct thread *thread)
{
	raise_level(LEVEL_MARKS);
	if (thread->mark_depth++ == 0)
		enter(thread);
}

void window_end(struct thread *thread)
{
	if (!thread->mark_depth)
		process.mismatches++;
	else if (--thread->mark_depth == 0)
		leave(thread);
}

void window_region_begin(struct thread *thread, const char *name)
{
	if (settings.opener == OPENED_BY_MARKERS)
		raise_level(LEVEL_REGIONS);
	if (process.level == LEVEL_REGIONS && !thread->regions)
		enter(thread);

	struct open_region *region = NEW(struct open_region, 1);
	region->outer = thread->regions;
	thread->regions = region;
	VG_(strcpy)(region->name, name);
	if (thread->count_set) {
		trace_settle();
		region->count_set = thread->count_set->totals.thread;
		VG_(memcpy)
		(region->counts, thread->count_set->totals.counts, sizeof region->counts);
	}
}

static struct open_region *find_region(struct open_region *region, const char *name)
{
	while (region && VG_(strcmp)(region->name, name) != 0)
		region = region->outer;
	return region;
}

static void count_region(struct count_set *count_set, struct open_region *region)
{
	trace_settle();
	if (region->count_set != count_set->totals.thread)
		VG_(memset)(region->counts, 0, sizeof region->counts);
	if (count_set->totals.counts[COUNT_INSTRUCTIONS] <= region->counts[COUNT_INSTRUCTIONS])
		return;
	struct region_message *totals = count_set_region(count_set, region->name);
	totals->calls++;
	/* In a recursion, the outermost entry's counts include those of the inner ones. */
	if (find_region(region->outer, region->name))
		return;
	for (int i = 0; i < COUNTS; i++)
		totals->counts[i] += count_set->totals.counts[i] - region->counts[i];
}

/* Regions that were begun inside this one stay open. */
static void close_region(struct thread *thread, struct open_region *region)
{
	if (thread->count_set)
		count_region(thread->count_set, region);
	if (checkpoint_count_set())
		count_region(checkpoint_count_set(), region);
	struct open_region **link = &thread->regions;
	while (*link != region)
		link = &(*link)->outer;
	*link = region->outer;
	VG_(free)(region);
	if (process.level == LEVEL_REGIONS && !thread->regions)
		leave(thread);
}

void window_region_end(struct thread *thread, const char *name)
{
	struct open_region *region = find_region(thread->regions, name);
	if (region)
		close_region(thread, region);
	else
		process.mismatches++;
}

/* Opens or closes the window for the whole process. */
static void window_switch(bool open)
{
	if (open == is_switched_on)
		return;
	follow_level();
	is_switched_on = open;
	process.windows += open;
	add_insiders(open ? 1 : -1);
}

/* Under --keep last, a new window discards the operations of threads that do not mark. */
static void drop_outdated_operations(struct thread *thread)
{
	static uint32_t counted_in;
	uint32_t generation = board_generation(board, settings.slot);
	if (!settings.keep_last)
		return;
	if (!thread->marks && thread->operations.generation != generation)
		thread->operations = (struct operations){ 0 };
	if (!has_marked && counted_in != generation)
		process.operations = process.early_operations = 0;
	counted_in = generation;
}

void window_add_operations(struct thread *thread, uint64_t count)
{
	follow_level();
	drop_outdated_operations(thread);
	/* A worker of shumai_run may report its operations as it goes, and then return their sum.
	 */
	if (process.ran_round && !thread->mark_depth && thread->last_reported_inside &&
	    count == thread->operations_since_begin)
		count = 0;
	thread->last_reported_inside = thread->mark_depth > 0;
	thread->operations_since_begin += count;
	operations_add(&thread->operations, count, window_is_open(),
		       board_generation(board, settings.slot));
}

bool window_next_round(void)
{
	if (process.ran_round) {
		if (settings.opener == OPENED_BY_MARKERS)
			settings.opener = OPENED_BY_NOTHING;
		return false;
	}
	process.ran_round = true;
	process.operations = process.early_operations = 0;
	for (struct thread *thread = NULL; (thread = thread_next(thread));)
		thread->operations = (struct operations){ 0 };
	if (settings.opener == OPENED_BY_MARKERS)
		raise_level(LEVEL_MARKS);
	if (process.level != LEVEL_WHOLE)
		start_afresh();
	return true;
}

void window_carry_on(struct thread *thread)
{
	for (; settings.mark_depth > 0; settings.mark_depth--)
		window_begin(thread);
}

void window_note_empty_input(void)
{
	process.read_empty_input = true;
}

void window_thread_created(struct thread *thread)
{
	thread->was_created = true;
	created_threads++;
	if (settings.opener == OPENED_BY_THREADS)
		window_switch(true);
}

/* Closes the thread's open marks and regions, and adds its operations to the process's. */
static void conclude(struct thread *thread)
{
	bool must_pair = settings.opener == OPENED_BY_MARKERS;
	process.mismatches += must_pair && thread->mark_depth;
	for (; thread->regions; process.mismatches++)
		close_region(thread, thread->regions);
	thread->mark_depth = 0;
	leave(thread);
	drop_outdated_operations(thread);
	bool is_early = !thread->marks && !thread->operations.reports_after_opening;
	*(is_early ? &process.early_operations : &process.operations) +=
		operations_counted(&thread->operations);
	thread->operations = (struct operations){ 0 };
	thread_identify(thread);
}

void window_thread_ended(struct thread *thread)
{
	follow_level();
	conclude(thread);
	if (thread->count_set) {
		trace_release();
		count_set_end(thread->count_set);
	}
	created_threads -= thread->was_created;
	if (settings.opener == OPENED_BY_THREADS && !created_threads)
		window_switch(false);
	thread_free(thread);
}

void window_restart(struct thread *survivor)
{
	report_forget();
	stacks_restart();
	ThreadId id = survivor->id;
	for (struct thread *thread; (thread = thread_next(NULL));)
		thread_free(thread);
	thread_numbered(id)->tid = VG_(gettid)();
	thread_numbered(id)->stack.in_step = false;
	process = (struct process_message){ .level = process.level };
	insiders = created_threads = 0;
	is_switched_on = has_marked = false;
}

void window_report(struct thread *executing)
{
	follow_level();
	if (executing) {
		process.before_exec = true;
		process.mark_depth = settings.mark_depth = executing->mark_depth;
		executing->mark_depth = 0;
	}
	for (struct thread *thread = NULL; (thread = thread_next(thread));)
		conclude(thread);
	window_switch(false);
	trace_release();
	checkpoint_go_back();
	for (struct count_set *count_set = count_set_next(NULL), *next; count_set;
	     count_set = next) {
		next = count_set_next(count_set);
		if (is_outdated(count_set))
			count_set_drop(count_set);
	}
	process.generation = board_generation(board, settings.slot);
	report_send(&process);
	process = (struct process_message){ .level = process.level };
	if (executing)
		report_forget();
}
