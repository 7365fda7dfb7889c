/* Reads another thread's usage from /proc, for a --stop-at that closes that thread's window. */
#include <fcntl.h>

#include "preload/core/marks.h"

enum {
	TEXT_SIZE = sizeof((struct scratch *)0)->text,
	/* Fields of "stat", counted from the one after the state. */
	STAT_MINOR_FAULTS = 6,
	STAT_MAJOR_FAULTS = 8,
	STAT_SYSTEM_TICKS = 11,
	STAT_TICK_NS = 10000000,
};

static char *append(char *end, const char *text)
{
	while (*text)
		*end++ = *text++;
	*end = '\0';
	return end;
}

static char *append_number(char *end, uint32_t number)
{
	if (number >= 10)
		end = append_number(end, number / 10);
	*end++ = (char)('0' + number % 10);
	return end;
}

/* The text is empty if the file cannot be read. */
static const char *read_file(const struct thread *thread, const char *name, char *text)
{
	append(append_number(append(text, "/proc/self/task/"), thread->tid), name);
	long fd = SYSCALL(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	long size = fd < 0 ? 0 : SYSCALL(SYS_pread64, fd, text, TEXT_SIZE - 1, 0);
	if (fd >= 0)
		SYSCALL(SYS_close, fd);
	text[size > 0 ? size : 0] = '\0';
	return text;
}

static void usage_from_stat(struct usage *usage, const char *text)
{
	const char *fields = NULL;
	for (; *text; text++)
		fields = *text == ')' ? text : fields;
	for (int field = 0; fields && field <= STAT_SYSTEM_TICKS; field++) {
		uint64_t number = text_next_number(&fields);
		if (field == STAT_MINOR_FAULTS)
			usage_set(usage, USAGE_MINOR_FAULTS, number);
		if (field == STAT_MAJOR_FAULTS)
			usage_set(usage, USAGE_MAJOR_FAULTS, number);
		if (field == STAT_SYSTEM_TICKS)
			usage_set(usage, USAGE_SYSTEM_NS, number * STAT_TICK_NS);
	}
}

void hook_read_other(struct thread *thread, struct usage *usage)
{
	char *text = thread->scratch.text;
	/* The kernel's name for the CPU clock of a thread. */
	clockid_t clock = (clockid_t)(~(uint32_t)thread->tid << 3 | 6);
	usage->known = 0;
	usage_set(usage, USAGE_CPU_NS, system_clock_ns(clock));
	usage_from_stat(usage, read_file(thread, "/stat", text));
	usage_from_schedstat(usage, read_file(thread, "/schedstat", text));
	usage_from_sched(usage, read_file(thread, "/sched", text));
	usage_from_label(usage, USAGE_SWITCHES, text, "nr_switches");
	usage_from_io(usage, read_file(thread, "/io", text));
	usage_from_label(usage, USAGE_DISK_READ, text, "read_bytes:");
	usage_from_label(usage, USAGE_DISK_WRITTEN, text, "write_bytes:");
}
