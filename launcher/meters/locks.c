/*
 * Who waits for whom. Each look of the off-CPU meter gives what all threads do at one moment, and
 * the CPU samples around it give the stacks of those that run. A look is judged at the next one,
 * when the samples after it have come.
 */
#include <linux/futex.h>

#include "base/clock.h"
#include "meters/locks/alone.h"
#include "meters/locks/blame.h"
#include "meters/locks/ended.h"
#include "meters/locks/polls.h"
#include "meters/locks/report.h"
#include "meters/locks/spinners.h"
#include "meters/locks/watch.h"
#include "meters/meter.h"
#include "meters/sampling.h"
#include "meters/sleepers.h"
#include "symbolizer/accesses.h"

enum {
	MOST_RECENT_SAMPLES = 1 << 17,
	KEPT_SAMPLES_MS = 15,
	OBJECTS_READ = 8,
	LEAST_LOOKS = 2,
};

struct locks {
	struct window *window;
	struct samples *samples;
	int threads_asked;
	struct access_decoder *decoder;
	struct spinners *spinners;
	struct watch *watch; /* NULL without perf_event */
	struct evidence evidence;
	struct look look;	/* the last one, not judged yet */
	uint64_t since;		/* when the time that the next look stands for began */
	guint first_fresh;	/* the first sample that came after that look */
	uint32_t spun_on;	/* the object of the latest sample that spun */
	bool has_runtime_locks; /* a thread has slept on one, so samples are searched for them */
	struct {
		pid_t pid;
		uint32_t stack;
		uint64_t time;
	} last_parking; /* the latest sample in a runtime's lock */
};

struct thread_part {
	uint32_t account; /* plus 1 */
	uint32_t last_object, last_stack;
	uint32_t working_stack; /* the last that was no wait on an object */
	uint32_t slept_on;	/* the object, at the last look */
	uint32_t last_spun_on;	/* an object */
	uint32_t request_stack; /* the last at which it polled for more than a wake-up */
	bool was_on_it;		/* when it was last seen */
	uint64_t times_on_cpu;
};

static const struct part_type locks_part = { sizeof(struct thread_part), g_free };

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	const struct settings *settings = context->settings;
	if (!settings->frequency || settings->no_waits || settings->sample_event)
		return NULL;
	struct locks *locks = g_new(struct locks, 1);
	*locks = (struct locks){
		context->window,
		context->sampling->samples,
		context->threads,
		access_decoder_new(),
		spinners_new(context->sampling->samples),
		context->sampling->perf ? watch_new() : NULL,
		.look = { .threads = g_array_new(false, false, sizeof(struct thread_state)) },
	};
	evidence_init(&locks->evidence, locks->samples);
	return locks;
}

static struct thread_part *part_of(struct locks *locks, struct thread *thread)
{
	struct thread_part *part = task_part(&thread->parts, &locks_part);
	if (!part->account)
		part->account = ended_open_account(&locks->evidence, thread->tid) + 1;
	return part;
}

static uint32_t note_wait(struct locks *locks, const struct sighting *sighting)
{
	struct thread_part *part = part_of(locks, sighting->thread);
	uint32_t id = objects_note(&locks->evidence.objects, sighting);
	object_at(&locks->evidence.objects, id)->fresh_waits +=
		part->last_object != id || !part->was_on_it;
	part->last_object = id;
	part->was_on_it = true;
	return id;
}

static const struct runtime_lock *runtime_lock_of(struct locks *locks, uint32_t stack)
{
	return objects_waiting_function(&locks->evidence.objects, stack).runtime_lock;
}

/*
 * The stack at which a runtime's lock holds the thread up, or STACK_EMPTY. A scheduler that lacks
 * work is taken to be held up by the lock on which work was parked just before.
 */
static uint32_t runtime_wait(struct locks *locks, const struct thread *thread, uint32_t stack,
			     uint64_t time)
{
	const struct runtime_lock *lock = runtime_lock_of(locks, stack);
	locks->has_runtime_locks |= lock != NULL;
	if (!lock || runtime_lock_holds_up(lock))
		return lock ? stack : STACK_EMPTY;
	if (locks->last_parking.pid != thread->process->pid ||
	    locks->last_parking.time + clock_ticks(KEPT_SAMPLES_MS / 1e3) <= time)
		return STACK_EMPTY;
	if (lock->role == RUNTIME_SCHEDULER)
		return locks->last_parking.stack;
	if (runtime_lock_of(locks, locks->last_parking.stack)->role == RUNTIME_COLLECTOR)
		locks->last_parking.time = time;
	return STACK_EMPTY;
}

static bool spins_in_runtime(struct locks *locks, struct sighting *sighting,
			     struct recent_sample *recent)
{
	uint32_t stack = locks->has_runtime_locks ? runtime_wait(locks, sighting->thread,
								 sighting->stack, sighting->time)
						  : STACK_EMPTY;
	if (!stack)
		return false;
	if (stack == sighting->stack)
		locks->last_parking = (typeof(locks->last_parking)){ sighting->thread->process->pid,
								     stack, sighting->time };
	recent->doing.stack = sighting->stack = stack;
	recent->doing.object = note_wait(locks, sighting);
	return recent->spins = true;
}

/* No other call has such a second argument after an address. */
static bool is_private_futex_call(struct sampled_call call)
{
	uint32_t operation = call.second & ~FUTEX_CLOCK_REALTIME;
	return call.first >> 16 && call.first % 4 == 0 &&
	       (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAKE_PRIVATE ||
		operation == FUTEX_WAIT_BITSET_PRIVATE || operation == FUTEX_WAKE_BITSET_PRIVATE);
}

static uint32_t object_of_call(struct locks *locks, struct sighting *sighting,
			       struct sampled_call call)
{
	struct objects *objects = &locks->evidence.objects;
	if (samples_frame_is_agents(locks->samples, sighting->thread->process, 0))
		return 0;
	uint32_t known = objects_find(objects, sighting->thread->process, call.first);
	if (!is_private_futex_call(call))
		return known;
	sighting->word = call.first;
	sighting->is_private = true;
	if ((call.second & FUTEX_CMD_MASK) == FUTEX_WAKE)
		return known ?: objects_note(objects, sighting);
	return note_wait(locks, sighting);
}

/* An atomic instruction on a contended lock's word is that lock's cost too. */
static uint32_t lock_touched(struct objects *objects, const struct process *process,
			     const struct instruction_accesses *accesses)
{
	uint32_t id = accesses->count && accesses->items[0].atomic
			      ? objects_find(objects, process, accesses->items[0].address)
			      : 0;
	return id && object_is_exclusive(object_at(objects, id)) ? id : 0;
}

static void read_instruction(struct locks *locks, struct sighting *sighting,
			     struct recent_sample *recent)
{
	struct objects *objects = &locks->evidence.objects;
	struct process *process = sighting->thread->process;
	struct sample_accesses accesses;
	access_decoder_read(locks->decoder, process->space, sighting->snapshot, &accesses);
	recent->spins = accesses.awaited.size && accesses.spins;
	if (!recent->spins)
		recent->spins =
			spinners_include(locks->spinners, sighting->stack, accesses.spins) ||
			accesses.spins;
	if (!recent->spins) {
		recent->doing.object = lock_touched(objects, process, &accesses.previous);
		return;
	}
	sighting->word = accesses.spins && accesses.awaited.size ? accesses.awaited.address : 0;
	locks->spun_on = recent->doing.object = note_wait(locks, sighting);
	object_at(objects, locks->spun_on)->spun_on = true;
	object_at(objects, locks->spun_on)->is_swapped |= accesses.spins && accesses.awaited.atomic;
}

static void take_sample(void *state, struct thread *thread, const struct sample *sample)
{
	struct locks *locks = state;
	struct evidence *evidence = &locks->evidence;
	uint32_t stack = locks->samples->last_stack;
	if (sample->cause != SAMPLE_ON_TIME || !stack ||
	    evidence->samples->len >= MOST_RECENT_SAMPLES)
		return;
	struct thread_part *part = part_of(locks, thread);
	struct sighting sighting = { thread, 0, stack, sample->time, false, sample->snapshot };
	part->last_stack = stack;
	struct sampled_call call = sampled_call_of(sample->snapshot, sample->kernel_depth > 0);
	/* A wait loop's own system calls, such as sched_yield, are part of its spinning. */
	if (call.in_call && !is_private_futex_call(call))
		call.in_call = !spinners_include(locks->spinners, stack, false);
	struct recent_sample recent = { sample->time,
					sample->weight * (double)locks->samples->period_ns / 1e9,
					{ thread->tid, ACTIVITY_RUNNING, 0, stack },
					part->account - 1,
					.in_call = call.in_call };
	if (spins_in_runtime(locks, &sighting, &recent))
		recent.in_call = call.in_call = false;
	else if (call.in_call)
		recent.doing.object = object_of_call(locks, &sighting, call);
	else
		read_instruction(locks, &sighting, &recent);
	/* A back-off pauses at first, and then yields. */
	if (recent.spins) {
		part->last_spun_on = recent.doing.object;
	} else if (call.in_call && part->last_spun_on && spinners_yield(locks->spinners, stack)) {
		recent.doing.object = part->last_spun_on;
		recent.spins = true;
	}
	if (recent.doing.object) {
		recent.doing.activity = ACTIVITY_OBJECT;
	} else {
		part->was_on_it = false;
		part->working_stack = stack;
	}
	struct account *account = account_at(evidence, recent.account);
	account->sampled += recent.seconds;
	account->is_helper = runtimes_is_helper_thread(thread->role ?: thread->name);
	account->sampled_in_calls += call.in_call ? recent.seconds : 0;
	account->samples_in_calls += call.in_call;
	g_array_append_val(evidence->samples, recent);
}

/* pthread_join sleeps while a word holds the ID of the thread that it joins. */
static bool reads_as_join(struct locks *locks, struct thread *thread, const struct sleeper *sleeper,
			  struct thread_state *state)
{
	const uint64_t *arguments = sleeper->call.arguments;
	struct waiting_function function =
		objects_waiting_function(&locks->evidence.objects, sleeper->stack);
	const struct thread *joined = tasks_find(locks->window->tasks, (pid_t)arguments[2]);
	bool names_thread = joined && joined != thread && joined->process == thread->process &&
			    !(arguments[1] & FUTEX_PRIVATE_FLAG) && !function.kind;
	state->owner = names_thread ? joined->tid : 0;
	return function.joins || (names_thread && function.in_c_library);
}

static void read_futex_wait(struct locks *locks, struct thread *thread,
			    const struct sleeper *sleeper, struct thread_state *state)
{
	const uint64_t *arguments = sleeper->call.arguments;
	if (reads_as_join(locks, thread, sleeper, state)) {
		state->doing.activity = ACTIVITY_JOIN;
		return;
	}
	uint32_t held_up_at = runtime_wait(locks, thread, sleeper->stack, locks->window->now);
	if (held_up_at && state->works)
		state->doing.stack = held_up_at;
	state->doing.object = note_wait(
		locks, &(struct sighting){ thread, arguments[0], state->doing.stack,
					   locks->window->now, arguments[1] & FUTEX_PRIVATE_FLAG });
	struct object *object = object_at(&locks->evidence.objects, state->doing.object);
	struct object_state now;
	object->slept_on = true;
	object->slept_on_untimed |= !arguments[3];
	object_note_value(object, (uint32_t)arguments[2]);
	state->owner =
		object->has_glibc_layout && object_is_exclusive(object) && object_read(object, &now)
			? now.owner
			: 0;
}

/* Listing an event loop's descriptors holds it up, so its place is remembered. */
static enum activity read_server_poll(struct thread_part *part, pid_t tid,
				      const struct sleeper *sleeper)
{
	if (sleeper->stack != part->request_stack && polls_only_wake_ups(tid, &sleeper->call))
		return ACTIVITY_WAKE_UP;
	part->request_stack = sleeper->stack;
	return ACTIVITY_POLL;
}

/* One of a scheduler's idle threads sleeps in epoll, where the others sleep on futexes. */
static void read_poll(struct locks *locks, struct thread *thread, struct thread_state *state)
{
	uint64_t now = locks->window->now;
	uint32_t held_up_at = locks->has_runtime_locks && state->works
				      ? runtime_wait(locks, thread, state->doing.stack, now)
				      : STACK_EMPTY;
	if (!held_up_at)
		return;
	uint32_t object = note_wait(locks, &(struct sighting){ thread, 0, held_up_at, now });
	object_at(&locks->evidence.objects, object)->slept_on = true;
	state->doing = (struct doing){ thread->tid, ACTIVITY_OBJECT, object, held_up_at };
}

static struct thread_state read_thread(struct locks *locks, struct thread *thread, double seconds)
{
	const struct sleeper *sleeper = sleeper_last_look(thread);
	struct thread_part *part = part_of(locks, thread);
	struct account *account = account_at(&locks->evidence, part->account - 1);
	account->inside += seconds;
	account->looks++;
	part->last_stack = sleeper->stack ?: part->last_stack;
	struct thread_state state = { { thread->tid, ACTIVITY_RUNNING, 0,
					sleeper->stack ?: part->working_stack },
				      part->account - 1,
				      thread->process->pid,
				      thread->pinned_cpu,
				      .has_run = sleeper->has_run || !sleeper->stack,
				      .works = account->sampled > account->inside / 50 };
	if (sleeper->stack) {
		account->seen_asleep += seconds;
		state.doing.activity = call_activity(&sleeper->call);
		state.sleeps = part->times_on_cpu
				       ? (double)(sleeper->times_on_cpu - part->times_on_cpu)
				       : 1;
	}
	if (sleeper->stack || !part->times_on_cpu)
		part->times_on_cpu = sleeper->times_on_cpu;
	if (state.doing.activity == ACTIVITY_POLL && locks->window->settings->load)
		state.doing.activity = read_server_poll(part, thread->tid, sleeper);
	if (state.doing.activity == ACTIVITY_OBJECT)
		read_futex_wait(locks, thread, sleeper, &state);
	else if (state.doing.activity == ACTIVITY_POLL)
		read_poll(locks, thread, &state);
	if (part->slept_on && state.has_run)
		object_at(&locks->evidence.objects, part->slept_on)->wake_ups++;
	part->slept_on = state.doing.object;
	if (!state.doing.object)
		part->working_stack = state.doing.stack;
	state.last_object = part->last_object;
	return state;
}

static int by_tid(const void *a, const void *b)
{
	return ((const struct thread_state *)a)->doing.tid -
	       ((const struct thread_state *)b)->doing.tid;
}

static void note_contended(struct locks *locks, uint32_t id, double seconds)
{
	struct object *object = object_at(&locks->evidence.objects, id);
	if (object->last_contended != locks->look.time)
		object->contended += seconds;
	object->last_contended = locks->look.time;
}

/* Reads the words of the first few locks, whether or not anyone waits for them now. */
static void read_locks(struct locks *locks)
{
	int read = 0;
	FOR_EACH_IN_SET(struct object, object, &locks->evidence.objects.items) {
		struct object_state now;
		bool is_spun_on = locks->spun_on && !object->slept_on &&
				  object == object_at(&locks->evidence.objects, locks->spun_on);
		if (!is_spun_on && (!object_is_exclusive(object) || read++ >= OBJECTS_READ))
			continue;
		if (!object->space || !object_read(object, &now))
			continue;
		object->watched += locks->look.seconds;
		object->held += now.held ? locks->look.seconds : 0;
		if (is_spun_on)
			object_note_value(object, now.value);
	}
}

static void take_look(struct locks *locks)
{
	struct look *look = &locks->look;
	uint64_t now = look->time = locks->window->now;
	uint64_t since = MAX(locks->since, locks->window->since);
	look->seconds = clock_seconds((double)(now - MIN(since, now)));
	g_array_set_size(look->threads, 0);
	FOR_EACH_THREAD(thread, &locks->window->tasks->threads) {
		if (sleeper_last_look(thread)->looked_at != now)
			continue;
		struct thread_state state = read_thread(locks, thread, look->seconds);
		g_array_append_val(look->threads, state);
		if (state.doing.object)
			note_contended(locks, state.doing.object, look->seconds);
	}
	g_array_sort(look->threads, by_tid);
	read_locks(locks);
	locks->evidence.looks++;
	locks->evidence.seconds += look->seconds;
	locks->since = now;
}

static int by_time(const void *a, const void *b)
{
	return clock_order(((const struct recent_sample *)a)->time,
			   ((const struct recent_sample *)b)->time);
}

static void judge_last_look(struct locks *locks)
{
	GArray *samples = locks->evidence.samples;
	if (locks->watch)
		watch_finish(locks->watch, &locks->evidence);
	g_array_sort(samples, by_time);
	blame_sleepers(&locks->evidence, &locks->look);
}

/* Judges the samples since the look before, and keeps those that this look may still need. */
static void judge_fresh_samples(struct locks *locks)
{
	struct evidence *evidence = &locks->evidence;
	const struct recent_sample *items = (struct recent_sample *)evidence->samples->data;
	guint count = evidence->samples->len, old = 0;
	for (guint i = locks->first_fresh; i < count; i++) {
		if (items[i].doing.object)
			blame_sample(evidence, &locks->look, &items[i]);
	}
	alone_add(evidence, &locks->look, locks->first_fresh);
	while (old < count &&
	       items[old].time + clock_ticks(KEPT_SAMPLES_MS / 1e3) < locks->look.time)
		old++;
	g_array_remove_range(evidence->samples, 0, old);
	locks->first_fresh = count - old;
}

static bool has_new_look(const struct window *window)
{
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (sleeper_last_look(thread)->looked_at == window->now)
			return true;
	}
	return false;
}

static void poll_threads(void *state)
{
	struct locks *locks = state;
	if (!window_is_open(locks->window))
		locks->since = locks->window->now;
	if (!has_new_look(locks->window))
		return;
	judge_last_look(locks);
	take_look(locks);
	if (locks->watch)
		watch_start(locks->watch, &locks->evidence, &locks->look, locks->spun_on);
	judge_fresh_samples(locks);
	ended_fold(&locks->evidence);
	locks->spun_on = 0;
}

/* The thread will get a new account. Its old one is never harvested, so never counts. */
static void forget_thread(struct locks *locks, struct thread *thread)
{
	if (!task_part_find(&thread->parts, &locks_part))
		return;
	struct thread_part *part = task_part(&thread->parts, &locks_part);
	if (part->account)
		ended_close_account(&locks->evidence, part->account - 1, STACK_EMPTY);
	*part = (struct thread_part){ 0 };
}

static void forget(void *state, struct thread *only)
{
	struct locks *locks = state;
	struct evidence *evidence = &locks->evidence;
	if (only) {
		forget_thread(locks, only);
		return;
	}
	if (locks->watch)
		watch_finish(locks->watch, evidence);
	FOR_EACH_THREAD(thread, &locks->window->tasks->threads)
		forget_thread(locks, thread);
	evidence_clear(evidence);
	evidence_init(evidence, locks->samples);
	g_array_set_size(locks->look.threads, 0);
	locks->first_fresh = locks->spun_on = 0;
}

static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	struct locks *locks = state;
	if (!task_part_find(&thread->parts, &locks_part)) {
		locks->evidence.brief_blocked += fmax(summary->blocked_ns / 1e9, 0);
		return;
	}
	const struct thread_part *part = part_of(locks, thread);
	struct account *account = account_at(&locks->evidence, part->account - 1);
	account->counts = summary->was_inside;
	account->idle = summary->idle;
	account->cpu = summary->cpu_ns / 1e9;
	account->blocked =
		isnan(summary->blocked_ns) ? account->seen_asleep : summary->blocked_ns / 1e9;
	account->is_brief = account->looks < LEAST_LOOKS;
	if (account->is_brief) {
		locks->evidence.brief_blocked += account->blocked;
		locks->evidence.brief_seen_asleep += account->seen_asleep;
	}
	ended_close_account(&locks->evidence, part->account - 1,
			    part->last_stack ?: STACK_TRUNCATED);
}

static void collect(void *state, struct meter_output *output)
{
	struct locks *locks = state;
	judge_last_look(locks);
	judge_fresh_samples(locks);
	if (locks->evidence.looks)
		locks_report(&locks->evidence, locks->threads_asked, output->run, output->profiles);
	forget(locks, NULL);
}

static void destroy(void *state)
{
	struct locks *locks = state;
	g_clear_pointer(&locks->watch, watch_free);
	evidence_clear(&locks->evidence);
	g_array_unref(locks->look.threads);
	access_decoder_free(locks->decoder);
	spinners_free(locks->spinners);
	g_free(locks);
}

const struct meter locks_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.poll = poll_threads,
	.sample = take_sample,
	.harvest = harvest,
	.forget = forget,
	.collect = collect,
	.destroy = destroy,
};
