#include "preload/core/reading.h"

#include <dirent.h>
#include <fcntl.h>

enum {
	/* The figures that are wanted come early in each file. */
	PROC_TEXT_SIZE = 640,
	SCHEDULING_VALUES = 1U << USAGE_RUNNABLE_NS | 1U << USAGE_MIGRATIONS,
};

static void read_proc(struct thread *thread, const char *path, struct usage *usage,
		      void (*parse)(struct usage *usage, const char *text), long *size)
{
	char *text = thread->scratch.text;
	long fd = SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	*size = fd < 0 ? 0 : SYSCALL(SYS_pread64, fd, text, PROC_TEXT_SIZE - 1, 0);
	if (fd >= 0)
		SYSCALL(SYS_close, fd);
	if (*size <= 0) {
		*size = 0;
		return;
	}
	text[*size] = '\0';
	parse(usage, text);
	thread_count_own_work(thread, 0, *size);
}

static void read_accounting(struct usage *usage)
{
	struct rusage from_kernel = { .ru_minflt = 0 };
	if (SYSCALL(SYS_getrusage, RUSAGE_THREAD, &from_kernel) != 0)
		return;
	usage_from_rusage(usage, &from_kernel);
	/* getrusage lags behind a running thread by up to a scheduler tick. */
	uint64_t cpu_ns = system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (cpu_ns)
		usage_set(usage, USAGE_CPU_NS, cpu_ns);
}

/* The scheduler's statistics change only with a context switch, so /proc is read only after one. */
static void read_scheduling(struct thread *thread, struct usage *usage)
{
	struct usage *last = &thread->scheduling;
	if (!usage_knows(usage, USAGE_SWITCHES))
		return;
	if (!usage_knows(last, USAGE_SWITCHES) ||
	    last->values[USAGE_SWITCHES] != usage->values[USAGE_SWITCHES]) {
		long size;
		last->known = 0;
		usage_set(last, USAGE_SWITCHES, usage->values[USAGE_SWITCHES]);
		read_proc(thread, "/proc/thread-self/schedstat", last, usage_from_schedstat, &size);
		read_proc(thread, "/proc/thread-self/sched", last, usage_from_sched, &size);
	}
	usage->values[USAGE_RUNNABLE_NS] = last->values[USAGE_RUNNABLE_NS];
	usage->values[USAGE_MIGRATIONS] = last->values[USAGE_MIGRATIONS];
	usage->known = (usage->known & ~SCHEDULING_VALUES) | (last->known & SCHEDULING_VALUES);
}

static void read_io(struct thread *thread, struct usage *usage)
{
	long size;
	read_proc(thread, "/proc/thread-self/io", usage, usage_from_io, &size);
	usage->values[USAGE_FILE_READ] += size; /* the file cannot count itself */
}

static void leave_out_own_work(const struct thread *thread, struct usage *usage)
{
	usage->values[USAGE_MINOR_FAULTS] -= thread->own_faults;
	usage->values[USAGE_FILE_READ] -= thread->own_bytes_read;
}

void read_at_open(struct thread *thread, struct reading *reading, bool with_io)
{
	struct usage *usage = &reading->usage;
	usage->known = 0;
	read_accounting(usage);
	uint64_t bytes_before = thread->own_bytes_read;
	read_scheduling(thread, usage);
	if (with_io)
		read_io(thread, usage);
	if (thread->own_bytes_read != bytes_before)
		read_accounting(usage);
	leave_out_own_work(thread, usage);
	reading->counted = counters_read(thread, reading->counters);
}

void read_at_close(struct thread *thread, struct reading *reading, bool with_io)
{
	struct usage *usage = &reading->usage;
	reading->counted = counters_read(thread, reading->counters);
	usage->known = 0;
	if (unlikely(thread->hook.closed_by_another)) {
		hook_read_other(thread, usage);
	} else {
		read_accounting(usage);
		read_scheduling(thread, usage);
		if (with_io)
			read_io(thread, usage);
	}
	leave_out_own_work(thread, usage);
}

void read_lifetime_usage(struct thread *thread, struct usage *usage)
{
	/* A new thread's first look at /proc costs about as much as 40 µs of its work. */
	const uint64_t worth_reading_ticks = agent.shared->ticks_per_ms * 2;
	read_accounting(usage);
	bool is_brief = agent_now() - thread->started < worth_reading_ticks;
	if (!is_brief || usage->values[USAGE_SWITCHES] > 0)
		read_scheduling(thread, usage);
	if (!is_brief)
		read_io(thread, usage);
}

static void update_cpu_times(const char *entries, long size)
{
	const unsigned of_one_thread = 6; /* the low bits of a clock's ID */
	for (long at = 0; at < size;) {
		const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
		const char *name = entry->d_name;
		uint32_t tid = (uint32_t)text_next_number(&name);
		struct timespec unused;
		if (tid)
			SYSCALL(SYS_clock_gettime, (clockid_t)(~tid << 3 | of_one_thread), &unused);
		at += entry->d_reclen;
	}
}

void freshen_siblings(struct thread *thread)
{
	char *entries = thread->scratch.text;
	long fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC), size;
	if (fd < 0)
		return;
	while ((size = SYSCALL(SYS_getdents64, fd, entries, sizeof thread->scratch.text)) > 0)
		update_cpu_times(entries, size);
	SYSCALL(SYS_close, fd);
}
