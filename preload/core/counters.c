/*
 * A marking thread's own perf events, read without a system call where the kernel allows. The
 * descriptors are the target's, so a group keeps only its leader's, through which all are read.
 */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "preload/core/counters.h"

enum {
	MAPPED_SIZE = 4096 /* the kernel rounds it up to its one page */
};

/* The target may have closed the descriptor, and opened a file of its own in its place. */
static bool is_still_ours(const struct own_counter *counter)
{
	uint64_t id = 0;
	return SYSCALL(SYS_ioctl, counter->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == counter->id;
}

static bool open_counter(struct own_counter *counter, const struct perf_event_attr *wanted,
			 int leader_fd, struct perf_event_attr *attr)
{
	*attr = *wanted;
	attr->read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->config1 |= ARCH_USER_READ_CONFIG1;
	long fd = SYSCALL(SYS_perf_event_open, attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0) {
		attr->config1 = wanted->config1;
		fd = SYSCALL(SYS_perf_event_open, attr, 0, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
	}
	if (fd < 0)
		return false;
	counter->fd = (int)fd;
	SYSCALL(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &counter->id);
	long page = SYSCALL(SYS_mmap, 0, MAPPED_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	counter->page = page < 0 ? NULL : (struct perf_event_mmap_page *)page; // NOLINT
	if (counter->page && leader_fd >= 0) {
		SYSCALL(SYS_close, fd);
		counter->fd = -1;
	}
	return true;
}

void counters_open(struct thread *thread)
{
	uint32_t wanted = agent.shared->counter_count;
	if (thread->counters_tried || wanted == 0 || wanted > SHARED_COUNTERS)
		return;
	thread->counters_tried = true;
	struct rlimit limit = { 0, 0 };
	SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (uint32_t i = 0; i < wanted; i++) {
		struct own_counter *counter = &thread->counters[i];
		uint8_t leader = agent.shared->counter_leaders[i];
		counter->leader = leader < i ? leader : i;
		counter->own_cost = counter->own_cost_access = 0;
		bool opened = open_counter(counter, &agent.shared->counters[i],
					   leader < i ? thread->counters[leader].fd : -1,
					   &thread->scratch.attr);
		thread->counters_open += opened;
		/* Half of the descriptors always stay the target's. */
		if (!opened || (counter->fd >= 0 && (rlim_t)counter->fd >= limit.rlim_cur / 2)) {
			counters_close(thread);
			return;
		}
	}
}

void counters_close(struct thread *thread)
{
	for (uint32_t i = 0; i < thread->counters_open; i++) {
		struct own_counter *counter = &thread->counters[i];
		if (counter->page)
			SYSCALL(SYS_munmap, counter->page, MAPPED_SIZE);
		if (is_still_ours(counter))
			SYSCALL(SYS_close, counter->fd);
	}
	thread->counters_open = 0;
}

/*
 * Reads through the event's mmap page. Its times are not current, so this serves only while the
 * event has never been multiplexed.
 */
static bool read_in_user_space(const volatile struct perf_event_mmap_page *page,
			       struct raw_count *count)
{
	uint32_t sequence;
	do {
		sequence = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		uint32_t index = page->index;
		if (!page->cap_user_rdpmc || index == 0 || page->time_enabled != page->time_running)
			return false;
		unsigned unused_bits = 64 - page->pmc_width;
		int64_t raw = (int64_t)(arch_read_pmc(index - 1) << unused_bits) >> unused_bits;
		count->value = page->offset + raw;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (page->lock != sequence);
	count->enabled = count->running = 0;
	return true;
}

static bool read_group_in_user_space(const struct thread *thread, uint32_t leader,
				     struct raw_count *counts)
{
	for (uint32_t i = leader; i < thread->counters_open; i++) {
		const struct own_counter *counter = &thread->counters[i];
		if (counter->leader == leader &&
		    !(counter->page && read_in_user_space(counter->page, &counts[i])))
			return false;
	}
	return true;
}

static bool read_group(struct thread *thread, uint32_t leader, struct raw_count *counts)
{
	struct group_reading *group = &thread->scratch.group;
	long size = is_still_ours(&thread->counters[leader])
			    ? SYSCALL(SYS_read, thread->counters[leader].fd, group, sizeof *group)
			    : 0;
	if (size <= 0)
		return false;
	thread_count_own_work(thread, 0, size);
	uint64_t member = 0;
	for (uint32_t i = leader; i < thread->counters_open; i++) {
		if (thread->counters[i].leader != leader)
			continue;
		if (member == group->members)
			return false;
		counts[i].value = group->values[member++];
		counts[i].enabled = group->enabled;
		counts[i].running = group->running;
	}
	return true;
}

bool counters_read(struct thread *thread, struct raw_count *counts)
{
	bool is_own_thread = !thread->hook.closed_by_another;
	for (uint32_t i = 0; i < thread->counters_open; i++) {
		if (thread->counters[i].leader == i &&
		    !(is_own_thread && read_group_in_user_space(thread, i, counts)) &&
		    !read_group(thread, i, counts))
			return false;
	}
	return thread->counters_open > 0;
}
