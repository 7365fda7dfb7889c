#include "preload/core/lifecycle.h"

#include <fcntl.h>
#include <linux/prctl.h>
#include <sys/stat.h>

#include "preload/core/marks.h"
#include "preload/core/names.h"
#include "preload/core/parts.h"
#include "preload/core/reading.h"
#include "preload/core/snapshots.h"

extern const struct shumai_agent shumai_agent_v1;

/* Whether the process has nothing for the launcher to read as it ends, beyond its own exit message.
 */
static bool ends_unheld;

static bool is_running(void)
{
	return agent.shared && agent.withdrawal != WITHDRAWN_WITHOUT_CLOCK;
}

static void pin(struct thread *thread)
{
	thread->pin_place = pin_take_place(agent.shared);
	if (thread->pin_place < 0)
		return;
	cpu_set_t one = { { 0 } };
	CPU_SET(agent.shared->pin_cpus[thread->pin_place], &one);
	SYSCALL(SYS_sched_setaffinity, 0, sizeof one, &one);
}

static struct thread *start_thread(uintptr_t stack_top)
{
	uint64_t faults = own_work_begin();
	struct thread *thread = thread_self();
	if (!thread)
		return NULL;
	pin(thread);
	snapshots_start(thread, stack_top);
	own_work_end(thread, faults);
	return thread;
}

static uint64_t identify_program(void)
{
	struct stat status = { .st_ino = 0 };
	if (SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &status, 0) != 0)
		return 0;
	uint64_t parts[] = { status.st_dev, status.st_ino, status.st_ctim.tv_sec,
			     status.st_ctim.tv_nsec };
	uint64_t hash = 0;
	for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
		hash = hash_step(hash, parts[i]);
	return hash | 1;
}

/* Any slot may be this thread's from before the exec, which only the launcher can tell. */
static bool may_start_unheld(uint64_t program)
{
	if (!program || agent.shared->plain_programs[program % PLAIN_PROGRAMS] != program)
		return false;
	for (unsigned index = 0; index < MAX_SLOTS; index++) {
		if (pool_entry_get(&agent.shared->slot_states[index]) == ENTRY_READY)
			return false;
	}
	return true;
}

void lifecycle_process_started(uintptr_t stack_top)
{
	snapshots_install_handler();
	struct thread *thread = start_thread(stack_top);
	uint64_t program = identify_program();
	ends_unheld = may_start_unheld(program);
	if (!ends_unheld)
		parts_anchor_all();
	struct message hello = { .kind = MESSAGE_PROCESS_STARTED,
				 .waits = !ends_unheld,
				 .program = program,
				 .argument = (uintptr_t)&shumai_agent_v1 };
	usage_set(&hello.usage, USAGE_CPU_NS, system_clock_ns(CLOCK_THREAD_CPUTIME_ID));
	uint64_t resumed = agent_send(&hello);
	if (thread && resumed > 0 && resumed <= agent.shared->slot_count)
		thread_resume_slot(thread, resumed - 1);
	hooks_serve_launcher();
}

void lifecycle_process_forked(void)
{
	agent_forked();
	ends_unheld = agent.shared->perf_reports_tasks;
	uintptr_t stack_top = thread_inherited_stack_top();
	start_thread(stack_top);
	/* Without perf_event, the launcher must read the mappings while there are some. */
	struct message message = { .kind = MESSAGE_PROCESS_FORKED,
				   .waits = agent.shared->snapshot_mode == SNAPSHOT_EVERY_TICK ||
					    agent.shared->wait_at_thread_edges };
	agent_send(&message);
}

/* Reporting a thread takes microseconds, so a timed run affords a burst of them, and then a few. */
static bool is_in_a_flood(void)
{
	enum {
		BURST = 256,
		MS_PER_THREAD = 5
	};
	static uint64_t paid_until; /* an update lost to a race is harmless */
	uint64_t now = agent_now(), price = MS_PER_THREAD * agent.shared->ticks_per_ms;
	if (paid_until > now + BURST * price)
		return true;
	paid_until = (paid_until > now ? paid_until : now) + price;
	return false;
}

void lifecycle_thread_started(uintptr_t stack_top)
{
	struct shared *shared = agent.shared;
	bool must_tell = shared->wait_at_thread_edges || shared->pin_count;
	if (ends_unheld)
		ends_unheld = false;
	/* If it marks after all, it gets its entry then. */
	if (!must_tell && shared->may_skip_threads && is_in_a_flood()) {
		if (!shared->skipped_threads)
			shared->skipped_threads = true;
		return;
	}
	start_thread(stack_top);
	if (must_tell || !shared->perf_reports_tasks)
		agent_send(&(struct message){ .kind = MESSAGE_THREAD_STARTED,
					      .waits = shared->wait_at_thread_edges });
}

/* What is still open when its thread ends is closed there, and counted as a mismatch. */
static void close_what_is_open(struct thread *thread)
{
	struct slot *slot = thread->slot;
	if (!slot || slot->tid != thread->tid || thread->busy)
		return;
	thread->busy = true;
	regions_close_all(thread);
	if (slot->depth > 0) {
		/* A hooked function may well end its thread; a marker should have had its pair. */
		slot->mismatches += agent.shared->markers_mark ? slot->depth : 0;
		slot->depth = 1;
		marks_close(thread);
	}
	thread_leave(thread);
}

static void say_exit_message(struct thread *thread, enum message_kind kind, bool waits)
{
	struct message message = { .kind = kind, .waits = waits, .argument = thread->started };
	SYSCALL(SYS_prctl, PR_GET_NAME, message.text);
	read_lifetime_usage(thread, &message.usage);
	/* What a seccomp filter keeps from us, the launcher reads while the thread waits. */
	message.waits |= !usage_knows(&message.usage, USAGE_CPU_NS);
	pin_leave_place(agent.shared, thread->pin_place);
	thread->pin_place = -1;
	agent_send(&message);
}

void lifecycle_withdraw(enum withdrawal reason)
{
	if (reason <= agent.withdrawal)
		return;
	/* Without a clock no message can be sent, so that reason takes effect last. */
	__atomic_store_n(&agent.withdrawal,
			 reason == WITHDRAWN_WITHOUT_CLOCK ? WITHDRAWN_FOR_FILTER : reason,
			 __ATOMIC_SEQ_CST);
	snapshots_stop_all_timers();
	agent_ask(MESSAGE_WITHDRAWN, reason);
	struct thread *thread = reason == WITHDRAWN_WITHOUT_CLOCK ? thread_self() : NULL;
	if (thread)
		thread->busy = true; /* for good, which keeps its markers out */
	agent.withdrawal = reason;
}

void lifecycle_thread_ending(void)
{
	struct thread *thread = is_running() ? thread_find(false) : NULL;
	if (!thread)
		return;
	close_what_is_open(thread);
	snapshots_stop(thread);
	counters_close(thread);
	say_exit_message(thread, MESSAGE_THREAD_ENDED, agent.shared->wait_at_thread_edges);
	thread_release_slot(thread);
}

void lifecycle_process_ending(void)
{
	/* The child of a vfork runs in its parent's memory, and must leave that alone. */
	struct thread *thread = is_running() && agent_own_pid() == agent.pid ? thread_self() : NULL;
	if (!thread)
		return;
	close_what_is_open(thread);
	/* To one that has lived this long, a wait is nothing, and its memory is worth reading. */
	const uint64_t long_life = 20 * agent.shared->ticks_per_ms;
	say_exit_message(thread, MESSAGE_PROCESS_ENDING,
			 !ends_unheld || thread->slot || agent_now() - thread->started > long_life);
}
