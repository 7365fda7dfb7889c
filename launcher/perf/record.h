/* The records that the sampler asks the kernel for. */
#ifndef PERF_RECORD_H
#define PERF_RECORD_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "symbolizer/symbolizer.h"

enum {
	TRACKING_SAMPLE_TYPE = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	FULL_SAMPLE_TYPE = TRACKING_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER,
};

/* Its pointers lead into the bytes that it was parsed from. */
struct perf_record {
	uint32_t type;
	pid_t pid;
	pid_t tid;
	union {
		struct {
			const uint64_t *kernel_frames; /* innermost first */
			size_t kernel_depth;
			bool has_user_state;
			uint64_t stack_room; /* the event's `sample_stack_user`, or 0 */
			struct snapshot snapshot;
		} sample;
		struct {
			uint64_t start, size, offset, inode;
			const char *path;
		} mapping;
		struct {
			const char *name;
			bool by_exec;
		} naming;
		struct {
			pid_t pid, tid;
		} parent;
		uint64_t lost;
	};
};

/* False for a record that is damaged or of no interest. `bytes` is aligned to eight. */
bool perf_record_parse(const void *bytes, size_t size, struct perf_record *record);

/* For `sample_regs_user`, and the values that come back for it. */
extern const uint64_t perf_user_registers;
void perf_registers_to_snapshot(const uint64_t *values, struct snapshot *snapshot);

#endif
