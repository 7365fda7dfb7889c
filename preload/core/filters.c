#include "preload/core/filters.h"

#include <errno.h>
#include <sys/mman.h>

#include "preload/core/lifecycle.h"
#include "preload/core/parts.h"

enum {
	MOST_FILTERS = 64,
	/* Mapped beforehand, for the threads that first mark once nothing can be mapped any more.
	 */
	SPARE_SLOTS = 4,
};

static struct {
	uint32_t count;
	uint32_t steps_used;
	bool allow_nothing; /* in strict mode, or when there is no room for a copy */
	bool are_deadly;
	struct {
		uint32_t start;
		uint32_t length; /* 0 until its steps are there */
	} spans[MOST_FILTERS];
	struct sock_filter steps[BPF_MAXINSNS];
} filters;

static bool allows(const struct sock_filter *filter, size_t length, const struct seccomp_data *call)
{
	uint32_t action = seccomp_verdict(filter, length, call) & SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

static __attribute__((noinline)) long call_if_allowed(long number, long a, long b, long c, long d,
						      long e, long f)
{
	const struct seccomp_data call = {
		(int)number, OUR_AUDIT_ARCH, (uintptr_t)call_if_allowed, { a, b, c, d, e, f }
	};
	bool allowed = !filters.allow_nothing;
	for (uint32_t i = 0; allowed && i < filters.count && i < MOST_FILTERS; i++) {
		uint32_t length = __atomic_load_n(&filters.spans[i].length, __ATOMIC_ACQUIRE);
		allowed = !length || allows(&filters.steps[filters.spans[i].start], length, &call);
	}
	return allowed ? arch_syscall(number, a, b, c, d, e, f) : -EPERM;
}

long filtered_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (unlikely(__atomic_load_n(&agent.is_filtered, __ATOMIC_ACQUIRE)))
		return call_if_allowed(number, a, b, c, d, e, f);
	return arch_syscall(number, a, b, c, d, e, f);
}

static void keep_copy(const struct sock_fprog *filter)
{
	uint32_t length = filter ? filter->len : 0;
	uint32_t index = __atomic_fetch_add(&filters.count, 1, __ATOMIC_RELAXED);
	uint32_t start = __atomic_fetch_add(&filters.steps_used, length, __ATOMIC_RELAXED);
	if (!filter || index >= MOST_FILTERS || start + length > BPF_MAXINSNS) {
		filters.allow_nothing = true;
	} else {
		__builtin_memcpy(&filters.steps[start], filter->filter,
				 length * sizeof *filter->filter);
		filters.spans[index].start = start;
		__atomic_store_n(&filters.spans[index].length, length, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&agent.is_filtered, true, __ATOMIC_SEQ_CST);
}

/* For a call whose other arguments are 0. */
static bool allows_call(const struct sock_fprog *filter, int number, uint64_t second)
{
	const struct seccomp_data call = { number, OUR_AUDIT_ARCH, .args[1] = second };
	return filter && allows(filter->filter, filter->len, &call);
}

static bool is_deadly(const struct sock_fprog *filter)
{
#define NUMBER(name) SYS_##name,
	static const uint16_t numbers[] = { AGENT_CALLS(NUMBER) LAUNCH_CALLS(NUMBER) };
	bool deadly = !filter;
	for (size_t i = 0; !deadly && i < sizeof numbers / sizeof *numbers; i++) {
		const struct seccomp_data call = { numbers[i], OUR_AUDIT_ARCH };
		deadly = seccomp_verdict_is_deadly(
			seccomp_verdict(filter->filter, filter->len, &call));
	}
	return deadly;
}

static bool allows_snapshots(const struct sock_fprog *filter)
{
	static const uint16_t needed[] = {
		SYS_clock_gettime,    SYS_gettid,	SYS_mremap,
		SYS_process_vm_readv, SYS_rt_sigreturn, SYS_timer_create
	};
	bool allowed = allows_call(filter, SYS_futex, FUTEX_WAKE);
	for (size_t i = 0; allowed && i < sizeof needed / sizeof *needed; i++)
		allowed = allows_call(filter, needed[i], 0);
	return allowed;
}

static void map_spare_slots(void)
{
	unsigned spare = 0;
	for (unsigned i = 0; spare < SPARE_SLOTS && i < agent.shared->slot_count; i++) {
		if (pool_entry_get(&agent.shared->slot_states[i]) == ENTRY_FREE) {
			parts_slot(i);
			spare++;
		}
	}
}

/* Strict mode also makes the processor's counter fault. */
static bool leaves_a_clock(const struct sock_fprog *filter)
{
	return filter && (!agent.slow_clock || allows_call(filter, SYS_clock_gettime, 0));
}

void filters_add(const struct sock_fprog *filter)
{
	parts_anchor_all();
	if (!allows_call(filter, SYS_mremap, 0))
		map_spare_slots();
	filters.are_deadly |= is_deadly(filter);
	if (filters.are_deadly || !allows_snapshots(filter))
		lifecycle_withdraw(leaves_a_clock(filter) ? WITHDRAWN_FOR_FILTER
							  : WITHDRAWN_WITHOUT_CLOCK);
	keep_copy(filter);
}

bool filters_are_deadly(void)
{
	return filters.are_deadly;
}
