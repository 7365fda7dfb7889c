/* What the kernel accounts to a thread, as the agent reads it inside and the launcher outside. */
#ifndef PRELOAD_USAGE_H
#define PRELOAD_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "preload/text.h"

enum usage_value {
	USAGE_CPU_NS,
	USAGE_SYSTEM_NS,
	USAGE_MINOR_FAULTS,
	USAGE_MAJOR_FAULTS,
	USAGE_SWITCHES,
	USAGE_DISK_READ,
	USAGE_DISK_WRITTEN,
	USAGE_RUNNABLE_NS,
	USAGE_MIGRATIONS,
	USAGE_FILE_READ,
	USAGE_FILE_WRITTEN,
	USAGE_VALUES,
};

struct usage {
	uint64_t values[USAGE_VALUES];
	uint32_t known; /* a bit for each value */
};

static inline bool usage_knows(const struct usage *usage, int which)
{
	return usage->known >> which & 1;
}

static inline void usage_set(struct usage *usage, enum usage_value which, uint64_t value)
{
	usage->values[which] = value;
	usage->known |= 1U << which;
}

static inline uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static inline void usage_from_rusage(struct usage *usage, const struct rusage *from)
{
	usage_set(usage, USAGE_CPU_NS, timeval_ns(from->ru_utime) + timeval_ns(from->ru_stime));
	usage_set(usage, USAGE_SYSTEM_NS, timeval_ns(from->ru_stime));
	usage_set(usage, USAGE_MINOR_FAULTS, from->ru_minflt);
	usage_set(usage, USAGE_MAJOR_FAULTS, from->ru_majflt);
	usage_set(usage, USAGE_SWITCHES, from->ru_nvcsw + from->ru_nivcsw);
	usage_set(usage, USAGE_DISK_READ, from->ru_inblock * 512);
	usage_set(usage, USAGE_DISK_WRITTEN, from->ru_oublock * 512);
}

static inline void usage_from_label(struct usage *usage, enum usage_value which, const char *text,
				    const char *label)
{
	uint64_t number;
	if (text_labelled_number(text, label, &number))
		usage_set(usage, which, number);
}

/* Totals over the thread's life. All are 0 on a kernel that keeps none. */
struct schedstat {
	uint64_t cpu_ns, runnable_ns, times_on_cpu;
};

static inline struct schedstat schedstat_parse(const char *text)
{
	struct schedstat schedstat;
	schedstat.cpu_ns = text_next_number(&text);
	schedstat.runnable_ns = text_next_number(&text);
	schedstat.times_on_cpu = text_next_number(&text);
	return schedstat;
}

static inline void usage_from_schedstat(struct usage *usage, const char *text)
{
	struct schedstat schedstat = schedstat_parse(text);
	if (schedstat.times_on_cpu > 0)
		usage_set(usage, USAGE_RUNNABLE_NS, schedstat.runnable_ns);
}

static inline void usage_from_sched(struct usage *usage, const char *text)
{
	usage_from_label(usage, USAGE_MIGRATIONS, text, "se.nr_migrations");
}

static inline void usage_from_io(struct usage *usage, const char *text)
{
	usage_from_label(usage, USAGE_FILE_READ, text, "rchar:");
	usage_from_label(usage, USAGE_FILE_WRITTEN, text, "wchar:");
}

#endif
