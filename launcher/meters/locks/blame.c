#include "meters/locks/blame.h"

#include "base/clock.h"

enum {
	MOST_SUSPECTS = 3,
	LONGEST_CHAIN = 8,
	SAMPLES_SEARCHED = 256,
};

/* How well a thread fits as the one waited for, where nothing names that. */
enum fit {
	FITS_NOT,
	FITS_POORLY,
	FITS_FAIRLY,
	FITS_WELL,
};

struct moment {
	struct evidence *evidence;
	const struct look *look;
	uint64_t time;
};

struct suspects {
	struct doing items[MOST_SUSPECTS];
	unsigned count;
	enum blame_basis basis;
};

static int compare_tid(const void *tid, const void *state)
{
	return *(const pid_t *)tid - ((const struct thread_state *)state)->doing.tid;
}

const struct thread_state *look_find(const struct look *look, pid_t tid)
{
	const GArray *threads = look->threads;
	return threads->len ? bsearch(&tid, threads->data, threads->len,
				      sizeof(struct thread_state), compare_tid)
			    : NULL;
}

static guint first_sample_after(const GArray *samples, uint64_t time)
{
	guint low = 0, high = samples->len;
	while (low < high) {
		guint middle = (low + high) / 2;
		if (g_array_index(samples, struct recent_sample, middle).time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The thread's sample that is nearest to the moment, if it is within one and a half intervals. */
static const struct recent_sample *nearest_sample(const struct moment *moment, pid_t tid)
{
	const GArray *samples = moment->evidence->samples;
	const struct recent_sample *items = (struct recent_sample *)samples->data;
	guint after = first_sample_after(samples, moment->time), before = after;
	for (int step = 0; step < SAMPLES_SEARCHED && (before || after < samples->len); step++) {
		uint64_t back = before ? moment->time - items[before - 1].time : UINT64_MAX;
		uint64_t ahead =
			after < samples->len ? items[after].time - moment->time : UINT64_MAX;
		const struct recent_sample *sample =
			back < ahead ? &items[--before] : &items[after++];
		if (clock_seconds((double)MIN(back, ahead)) > 1.5 * sample->seconds)
			break;
		if (sample->doing.tid == tid)
			return sample;
	}
	return NULL;
}

static struct doing doing_of(const struct moment *moment, const struct thread_state *thread)
{
	if (thread->doing.activity != ACTIVITY_RUNNING && moment->time == moment->look->time)
		return thread->doing;
	const struct recent_sample *sample = nearest_sample(moment, thread->doing.tid);
	if (!sample)
		return thread->doing;
	return sample->spins ? sample->doing
			     : (struct doing){ thread->doing.tid, ACTIVITY_RUNNING, 0,
					       sample->doing.stack };
}

/*
 * A lock is held, and a barrier is held up, by a thread that also waits on it at other times. A
 * signal comes from one that never does. A thread that sleeps fits worse than one that runs, unless
 * it does I/O or keeps time, as the source of a pipeline does.
 */
static enum fit fit_of(const struct object *object, uint32_t id, const struct thread_state *thread,
		       struct doing doing)
{
	bool is_peer = thread->last_object == id, runs = doing.activity == ACTIVITY_RUNNING;
	if (doing.activity == ACTIVITY_OBJECT || doing.activity == ACTIVITY_JOIN ||
	    doing.activity == ACTIVITY_CHILD || (!runs && !thread->has_run && !is_peer))
		return FITS_NOT;
	/* One that only ever keeps time may be a logger, so any other is a likelier source. */
	bool only_ticks = doing.activity == ACTIVITY_TIMER && !thread->works;
	if (object->kind == LOCK_CONDITION || object->kind == LOCK_SEMAPHORE)
		return is_peer ? FITS_POORLY : only_ticks ? FITS_FAIRLY : FITS_WELL;
	if (object_is_exclusive(object))
		return is_peer || runs ? FITS_WELL : FITS_POORLY;
	return runs ? FITS_WELL : FITS_POORLY;
}

/* Of the threads that fit best, takes a few, from a random start so that none is favoured. */
static struct suspects likeliest(const struct moment *moment, const struct thread_state *waiter,
				 uint32_t id)
{
	const struct object *object = object_at(&moment->evidence->objects, id);
	const GArray *threads = moment->look->threads;
	struct suspects suspects = { .basis = BASIS_STATISTICAL };
	enum fit best = FITS_POORLY;
	guint start = g_random_int();
	for (guint i = 0; i < threads->len && (best < FITS_WELL || suspects.count < MOST_SUSPECTS);
	     i++) {
		const struct thread_state *thread =
			&g_array_index(threads, struct thread_state, (start + i) % threads->len);
		if (thread == waiter || (thread->pid != waiter->pid && !object->shared))
			continue;
		struct doing doing = doing_of(moment, thread);
		enum fit fit = fit_of(object, id, thread, doing);
		if (fit > best)
			suspects.count = 0, best = fit;
		if (fit == best && suspects.count < MOST_SUSPECTS)
			suspects.items[suspects.count++] = doing;
	}
	return suspects;
}

static struct suspects suspects_of(const struct moment *moment, struct doing doing)
{
	const struct look *look = moment->look;
	const struct thread_state *waiter = look_find(look, doing.tid), *named = NULL;
	if (waiter && waiter->doing.object == doing.object &&
	    waiter->doing.activity == doing.activity)
		named = look_find(look, waiter->owner);
	if (named && named != waiter)
		return (struct suspects){ { doing_of(moment, named) }, 1, BASIS_OWNER };
	if (!waiter || !doing.object)
		return (struct suspects){ 0 };
	const struct object *object = object_at(&moment->evidence->objects, doing.object);
	/* Whoever came last to a barrier last time, it now waits for all that still run. */
	if (!object_is_exclusive(object) && object->kind != LOCK_BARRIER)
		named = look_find(look, object->last_writer);
	if (named && named != waiter && doing_of(moment, named).object != doing.object)
		return (struct suspects){ { doing_of(moment, named) }, 1, BASIS_WAKER };
	return likeliest(moment, waiter, doing.object);
}

static struct doing source_of(const struct moment *moment, struct doing doing, pid_t first)
{
	for (int step = 0; step < LONGEST_CHAIN; step++) {
		if (doing.activity != ACTIVITY_OBJECT && doing.activity != ACTIVITY_JOIN)
			break;
		struct suspects next = suspects_of(moment, doing);
		/* The first waiter may have sent the last signal, but only one that runs can send
		 * the next. */
		if (next.basis == BASIS_WAKER && next.items[0].tid == first) {
			next = likeliest(moment, look_find(moment->look, doing.tid), doing.object);
			if (next.items[0].activity != ACTIVITY_RUNNING)
				break;
		}
		if (!next.count || next.items[0].tid == first ||
		    (doing.object &&
		     object_is_timer(object_at(&moment->evidence->objects, doing.object))))
			break;
		doing = next.items[0];
	}
	return doing;
}

/*
 * An unlock wakes a waiter. So if the waiter has not run since the look before, a sample of the
 * owner from that time is inside the critical section.
 */
static bool is_sampled_as_owner(const struct moment *moment, const struct thread_state *waiter)
{
	const struct recent_sample *sample =
		waiter->owner && !waiter->has_run ? nearest_sample(moment, waiter->owner) : NULL;
	return sample && sample->time <= moment->time &&
	       sample->time + clock_ticks(moment->look->seconds) > moment->time;
}

static void blame(const struct moment *moment, struct edge edge, double share)
{
	struct suspects suspects = suspects_of(moment, edge.waiter);
	if (!suspects.count)
		evidence_add_edge(moment->evidence, edge, share);
	edge.basis = suspects.basis;
	for (unsigned i = 0; i < suspects.count; i++) {
		edge.by = suspects.items[i];
		edge.source = source_of(moment, edge.by, edge.waiter.tid);
		evidence_add_edge(moment->evidence, edge, share / suspects.count);
	}
}

void blame_sleepers(struct evidence *evidence, const struct look *look)
{
	struct moment moment = { evidence, look, look->time };
	FOR_EACH_IN_ARRAY(struct thread_state, thread, look->threads) {
		if (thread->doing.activity == ACTIVITY_RUNNING)
			continue;
		struct edge edge = { thread->doing, .account = thread->account,
				     .slept = look->seconds, .sleeps = thread->sleeps };
		edge.proven = is_sampled_as_owner(&moment, thread) ? edge.slept : 0;
		blame(&moment, edge, 1);
	}
}

void blame_sample(struct evidence *evidence, const struct look *look,
		  const struct recent_sample *sample)
{
	struct edge edge = { sample->doing, .account = sample->account };
	*(sample->spins	    ? &edge.spun
	  : sample->in_call ? &edge.calls
			    : &edge.atomics) = sample->seconds;
	blame(&(struct moment){ evidence, look, sample->time }, edge, 1);
}
