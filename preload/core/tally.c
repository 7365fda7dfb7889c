/* The slow paths of a tally: which entries to read, and telling the launcher of a window. */
#include "preload/core/tally.h"

#include "preload/core/count_change.h"
#include "preload/core/reading.h"

enum {
	TIME_SHARE = 100, /* reading takes 1% of the time, and so does announcing */
	/* What may be spent at once. A region's reading falls inside the enclosing window. */
	MARK_BURST_US = 5000,
	REGION_BURST_US = 1000,
	ANNOUNCE_BURST_US = 20000,
	/* After this long without a reading, the hot loop that thinned them out may be over. */
	REFRESH_MS = 20,
	BRIEF_US = 5,
	MAX_STRIDE = 1 << 20,
};

static bool allowance_is_left(struct allowance *allowance, uint64_t now, unsigned share,
			      unsigned burst_us)
{
	int64_t burst = (int64_t)(agent.shared->ticks_per_ms * burst_us / 1000);
	int64_t ticks = allowance->ticks + (int64_t)(now - allowance->updated) / share;
	allowance->ticks = allowance->updated && ticks < burst ? ticks : burst;
	allowance->updated = now;
	return allowance->ticks > 0;
}

/*
 * The charge is capped: a preemption during a reading is not the agent's cost, and must not stop
 * the readings for long.
 */
static uint64_t allowance_spend_since(struct allowance *allowance, uint64_t start, uint64_t most_us)
{
	uint64_t now = agent_now(), most = agent.shared->ticks_per_ms * most_us / 1000;
	allowance->ticks -= (int64_t)(now - start < most ? now - start : most);
	return now;
}

/* Entries that take less time than a message, or a reading, gain little from either. */
static bool entries_are_brief(const struct tally *tally)
{
	return tally->count >= 8 &&
	       tally->inside / tally->count < agent.shared->ticks_per_ms * BRIEF_US / 1000;
}

/* Sets this entry's weight, the entries since the last one read, and picks the next at random. */
static void plan_readings(struct thread *thread, struct tally *tally, uint64_t now)
{
	bool is_region = tally != &thread->slot->marks;
	/* The tally that calibration borrows counts as a region, before the thread has any. */
	unsigned regions = thread->slot->region_count - 1;
	unsigned share = TIME_SHARE * (is_region && regions ? regions : 1);
	bool affordable = allowance_is_left(&tally->allowance, now, share,
					    is_region || entries_are_brief(tally) ? REGION_BURST_US
										  : MARK_BURST_US);
	uint32_t entries_left = tally->skip + 1; /* the fast path has counted this one off */
	tally->weight = tally->next_weight > entries_left ? tally->next_weight - entries_left : 1;

	if (!affordable)
		tally->stride = tally->stride < MAX_STRIDE ? tally->stride * 2 + 1 : MAX_STRIDE;
	else
		tally->stride = (tally->weight < tally->stride ? tally->weight : tally->stride) / 2;
	tally->skip = (uint32_t)(thread_random(thread) % (2 * (uint64_t)tally->stride + 1));
	tally->next_weight = tally->skip + 1;
	tally->read_by = now + REFRESH_MS * agent.shared->ticks_per_ms;
}

/* The launcher reads the threads that follow when the first goes inside and the last has left. */
static void announce_opening(struct thread *thread, struct tally *tally, enum window_source source)
{
	if (source < agent.shared->weakest_source)
		return;
	/* The launcher must give up its own counters on this thread, or the two would compete. */
	bool urgent =
		source_needs_arming(source) || (agent.shared->counter_count && !tally->read_by);
	if (!urgent && entries_are_brief(tally))
		return;
	bool is_free = __atomic_load_n(&agent.announced[source], __ATOMIC_RELAXED) > 0;
	uint64_t start = agent_now();
	if (!allowance_is_left(&agent.announcing, start, TIME_SHARE, ANNOUNCE_BURST_US) &&
	    !urgent && !is_free)
		return;
	tally->announced = true;
	if (__atomic_fetch_add(&agent.announced[source], 1, __ATOMIC_RELAXED) == 0) {
		freshen_siblings(thread);
		agent_ask(MESSAGE_OPENING, source);
		allowance_spend_since(&agent.announcing, start, ANNOUNCE_BURST_US);
	} else if (urgent) {
		agent_ask(MESSAGE_ARM, source);
	}
}

static void announce_closed(struct thread *thread, struct tally *tally, enum window_source source)
{
	tally->announced = false;
	/* After an exec inside the window the count is 0 already, and the launcher's is not. */
	uint32_t inside = __atomic_load_n(&agent.announced[source], __ATOMIC_RELAXED);
	if (inside > 0 && __atomic_sub_fetch(&agent.announced[source], 1, __ATOMIC_RELAXED) > 0)
		return;
	uint64_t start = agent_now();
	freshen_siblings(thread);
	agent_ask(MESSAGE_CLOSED, source);
	allowance_spend_since(&agent.announcing, start, ANNOUNCE_BURST_US);
}

/* Times the fast paths, on a tally and a state that nobody reads. */
static void calibrate(struct thread *thread)
{
	enum {
		ROUNDS = 4,
		PAIRS = 32
	};
	struct tally *spare = &thread->slot->regions[0].tally;
	uint64_t faults = own_work_begin(), best = UINT64_MAX;
	spare->skip = UINT32_MAX;
	spare->read_by = UINT64_MAX;
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = agent_now();
		for (int pair = 0; pair < PAIRS; pair++) {
			tally_open(thread, spare, SOURCE_NONE, thread->slot->state);
			tally_close(thread, spare, SOURCE_NONE, thread->slot->state);
		}
		uint64_t ticks = agent_now() - start;
		best = ticks < best ? ticks : best;
	}
	agent.shared->thousand_pairs_ticks = best * 1000 / PAIRS + 1;
	own_work_end(thread, faults);
}

static bool ran_throughout(const struct raw_count *change)
{
	return change->running == change->enabled;
}

/*
 * Reads a few empty entries: the least that a counter saw in them is the readings' own cost. A
 * counter that does not run now, such as the other kind of core's, has its turn once it has run.
 */
static void calibrate_counters(struct thread *thread)
{
	struct tally *spare = &thread->slot->regions[0].tally;
	uint64_t faults = own_work_begin(), *least = thread->scratch.least_counts;
	for (uint32_t i = 0; i < SHARED_COUNTERS; i++)
		least[i] = UINT64_MAX;
	for (int round = 0; round < 3; round++) {
		spare->skip = 0;
		tally_open(thread, spare, SOURCE_NONE, thread->slot->state);
		tally_close(thread, spare, SOURCE_NONE, thread->slot->state);
		for (uint32_t i = 0; spare->last.counted && i < thread->counters_open; i++) {
			const struct raw_count *change = &spare->last.counters[i];
			if (ran_throughout(change) && change->value < least[i])
				least[i] = change->value;
		}
	}
	for (uint32_t i = 0; i < thread->counters_open; i++) {
		if (least[i] != UINT64_MAX)
			thread->counters[i].own_cost = least[i];
	}
	thread->own_costs_outdated = false;
	own_work_end(thread, faults);
}

static void prepare_counters(struct thread *thread)
{
	if (!thread->counters_tried) {
		counters_open(thread);
		thread->own_costs_outdated = thread->counters_open > 0;
	}
	if (thread->own_costs_outdated)
		calibrate_counters(thread);
	thread->slot->lacks_counters = thread->counters_open == 0;
}

/*
 * Has the launcher read the counters of a thread that could open none, mostly for lack of
 * descriptors.
 */
static void ask_to_be_counted(const struct thread *thread, const struct tally *tally,
			      enum window_source source, enum message_kind kind)
{
	if (thread->slot->lacks_counters && source >= agent.shared->weakest_source &&
	    !thread->hook.closed_by_another && !entries_are_brief(tally))
		agent_ask(kind, 0);
}

uint64_t tally_open_slowly(struct thread *thread, struct tally *tally, enum window_source source)
{
	if (!launcher_is_alive()) {
		tally->skip = UINT32_MAX;
		tally->read_by = UINT64_MAX;
		return agent_now();
	}
	if (!agent.shared->thousand_pairs_ticks)
		calibrate(thread);
	announce_opening(thread, tally, source);
	/* Node 0's tally is the calibrations' own. */
	if (agent.shared->counter_count && tally != &thread->slot->regions[0].tally)
		prepare_counters(thread);
	uint64_t start = agent_now();
	ask_to_be_counted(thread, tally, source, MESSAGE_COUNT_BEFORE);
	plan_readings(thread, tally, start);
	tally->last_read = 0;
	read_at_open(thread, &tally->last, source >= agent.shared->weakest_source);
	return allowance_spend_since(&tally->allowance, start, 200);
}

static void cover(struct coverage *coverage, uint64_t length, uint32_t weight)
{
	coverage->ticks += length;
	coverage->entries += weight;
}

static void add_usage(struct tally *tally, const struct usage *now, uint64_t length)
{
	struct usage *last = &tally->last.usage;
	last->known &= now->known;
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(last, which))
			continue;
		uint64_t change = now->values[which] - last->values[which];
		if ((int64_t)change < 0)
			change = 0;
		/* The readings lie a little outside the window, which matters in a brief one. */
		if (which == USAGE_CPU_NS && length < agent.shared->ticks_per_ms * 1000) {
			uint64_t length_ns = length * 1000000 / agent.shared->ticks_per_ms;
			change = change < length_ns ? change : length_ns;
		}
		last->values[which] = change;
		tally->sum.usage.values[which] += change * tally->weight;
		cover(&tally->usage_coverage[which], length, tally->weight);
	}
}

/* The marks' own cost holds for the access with which it was measured. */
static void check_own_cost(struct thread *thread, struct own_counter *counter,
			   const struct raw_count *end, bool is_calibrating)
{
	enum counter_access access = end->enabled ? COUNTER_BY_SYSTEM_CALL : COUNTER_IN_USER_SPACE;
	if (is_calibrating)
		counter->own_cost_access = access;
	else if (access > counter->own_cost_access)
		thread->own_costs_outdated = true;
}

static void add_counters(struct tally *tally, const struct reading *now, struct thread *thread,
			 uint64_t length)
{
	tally->last.counted = tally->last.counted && now->counted;
	if (!tally->last.counted)
		return;
	counts_change(tally->last.counters, now->counters, thread->counters_open,
		      tally->last.usage.values[USAGE_CPU_NS]);
	bool is_calibrating = tally == &thread->slot->regions[0].tally;
	for (uint32_t i = 0; i < thread->counters_open; i++) {
		struct raw_count *last = &tally->last.counters[i], *sum = &tally->sum.counters[i];
		uint64_t own_cost = is_calibrating ? 0 : thread->counters[i].own_cost;
		if (ran_throughout(last))
			check_own_cost(thread, &thread->counters[i], &now->counters[i],
				       is_calibrating);
		last->value = last->value > own_cost ? last->value - own_cost : 0;
		sum->value += last->value * tally->weight;
		sum->enabled += last->enabled * tally->weight;
		sum->running += last->running * tally->weight;
	}
	cover(&tally->counter_coverage, length, tally->weight);
}

/* A length of UINT64_MAX says that the time bounds cut this entry, so its readings are of no use.
 */
void tally_close_slowly(struct thread *thread, struct tally *tally, enum window_source source,
			uint64_t length, uint64_t now)
{
	if (length != UINT64_MAX) {
		struct reading *reading = &thread->scratch.reading;
		read_at_close(thread, reading, usage_knows(&tally->last.usage, USAGE_FILE_READ));
		add_usage(tally, &reading->usage, length);
		add_counters(tally, reading, thread, length);
		tally->last_read = tally->count;
		ask_to_be_counted(thread, tally, source, MESSAGE_COUNT_AFTER);
		allowance_spend_since(&tally->allowance, now, 200);
	}
	tally->weight = 0;
	if (tally->announced)
		announce_closed(thread, tally, source);
}

void log_touch_next_page(struct thread *thread)
{
	uint64_t faults = own_work_begin();
	thread->slot->log[thread->slot->log_count % LOG_ENTRIES] = 0;
	own_work_end(thread, faults);
}
