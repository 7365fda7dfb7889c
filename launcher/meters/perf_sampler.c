#include "meters/perf_sampler.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf/events.h"
#include "perf/ring.h"
#include "plan/error.h"
#include "target/clock.h"

enum {
	/* The kernel reserves this much of the ring for every sample, however shallow the stack. */
	LARGEST_COPY = 32 << 10,
	SMALLEST_COPY = 4 << 10,
	SMALLEST_RING = 32 << 10,
	LARGEST_RING = 32 << 20,
	ALL_RINGS = 512 << 20,
	/* How long we may be kept from draining before samples are lost. */
	HEADROOM_MS = 60,
	FEWEST_SAMPLES_IN_RING = 32,
	/* Linux 6.0 and later can tell of losses that no later record had room to report. */
	READ_FORMAT_LOST = 1 << 4,
};

struct cpu_ring {
	int cpu;
	struct ring ring;
};

struct perf_sampler {
	GArray *rings;
	GArray *attrs; /* what to sample on: one for each kind of core */
	GArray *sampling_fds;
	GArray *tracking_fds;
	int epoll_fd;
	bool on;
	struct perf_sampler_facts facts;
};

static bool refuse(GError **error)
{
	g_autofree char *reason = perf_explain_refusal(errno);
	return FAIL(error, "%s", reason);
}

static void set_common_fields(struct perf_event_attr *attr)
{
	attr->sample_id_all = attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC_RAW;
}

static struct perf_event_attr dummy_attr(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = TRACKING_SAMPLE_TYPE,
					.exclude_kernel = true,
					.exclude_hv = true };
	set_common_fields(&attr);
	return attr;
}

static void unmap_ring(void *ring)
{
	ring_unmap(&((struct cpu_ring *)ring)->ring);
}

static void close_fd(void *fd)
{
	close(*(int *)fd);
}

/* The rings hang on events of our own, so that they outlast any thread of the target. */
static bool map_rings(struct perf_sampler *sampler, int cpus, size_t size)
{
	struct perf_event_attr attr = dummy_attr();
	attr.disabled = attr.watermark = true;
	attr.wakeup_watermark = size / 4;
	g_array_set_size(sampler->rings, 0);
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct cpu_ring entry = { cpu };
		int fd = perf_open(&attr, 0, cpu, -1);
		if (fd < 0 && errno == ENODEV)
			continue; /* it is offline */
		if (fd < 0)
			return false;
		if (!ring_map(&entry.ring, fd, size)) {
			close(fd);
			errno = ENOMEM;
			return false;
		}
		g_array_append_val(sampler->rings, entry);
		epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN });
	}
	return true;
}

/* Locked memory is limited: smaller rings first, and then smaller copies of the stack. */
static bool make_rings(struct perf_sampler *sampler, int frequency, GError **error)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	size_t wanted = (size_t)MAX(frequency, 500) * HEADROOM_MS / 1000 * LARGEST_COPY;
	size_t size = LARGEST_RING;
	while (size / 2 >= wanted || size * cpus > ALL_RINGS)
		size /= 2;
	while (!map_rings(sampler, cpus, size)) {
		if (errno != ENOMEM)
			return refuse(error);
		if ((size /= 2) < SMALLEST_RING)
			return FAIL(error,
				    "no locked memory is left for perf_event's buffers; raise "
				    "`ulimit -l`, or end other profilers");
	}
	sampler->facts.copy_size =
		CLAMP(size / FEWEST_SAMPLES_IN_RING, SMALLEST_COPY, LARGEST_COPY);
	return true;
}

/* Clears what this kernel or this user's rights do not allow. False if that is not enough. */
static bool fit_to_kernel(struct perf_event_attr *attr)
{
	for (;;) {
		attr->disabled = true;
		attr->exclude_callchain_kernel = attr->exclude_kernel;
		int fd = perf_open(attr, 0, -1, -1);
		if (fd >= 0)
			return close(fd) == 0;
		if (errno == EINVAL && attr->read_format)
			attr->read_format = 0;
		else if (!attr->exclude_kernel)
			attr->exclude_kernel = true;
		else
			return false;
	}
}

static bool choose_events(struct perf_sampler *sampler, const struct settings *settings,
			  GError **error)
{
	uint64_t period = 1000000000 / settings->frequency;
	if (settings->sample_event) {
		sampler->attrs = event_sampling_attrs(settings->sample_event, &period, error);
		period = settings->sample_period ? (uint64_t)settings->sample_period : period;
	} else {
		struct perf_event_attr time = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_TASK_CLOCK,
						.exclude_hv = true };
		sampler->attrs = g_array_append_val(g_array_new(false, false, sizeof time), time);
	}
	for (guint i = 0; sampler->attrs && i < sampler->attrs->len; i++) {
		struct perf_event_attr *attr =
			&g_array_index(sampler->attrs, struct perf_event_attr, i);
		set_common_fields(attr);
		attr->sample_period = sampler->facts.period = period;
		attr->sample_type = FULL_SAMPLE_TYPE;
		attr->sample_regs_user = perf_user_registers;
		attr->sample_stack_user = sampler->facts.copy_size;
		attr->exclude_callchain_user = true;
		attr->read_format = READ_FORMAT_LOST;
		if (!fit_to_kernel(attr))
			return refuse(error);
		sampler->facts.sees_kernel = !attr->exclude_kernel;
	}
	return sampler->attrs != NULL;
}

static GArray *array_of(size_t size, GDestroyNotify clear)
{
	GArray *array = g_array_new(false, false, size);
	g_array_set_clear_func(array, clear);
	return array;
}

struct perf_sampler *perf_sampler_new(const struct settings *settings, GError **error)
{
	struct perf_sampler *sampler = g_new0(struct perf_sampler, 1);
	sampler->rings = array_of(sizeof(struct cpu_ring), unmap_ring);
	sampler->sampling_fds = array_of(sizeof(int), close_fd);
	sampler->tracking_fds = array_of(sizeof(int), close_fd);
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int expected_rate = settings->sample_event ? 4000 : settings->frequency;
	if (make_rings(sampler, expected_rate, error) && choose_events(sampler, settings, error))
		return sampler;
	perf_sampler_free(sampler);
	return NULL;
}

void perf_sampler_free(struct perf_sampler *sampler)
{
	g_array_unref(sampler->sampling_fds);
	g_array_unref(sampler->tracking_fds);
	g_array_unref(sampler->rings);
	g_clear_pointer(&sampler->attrs, g_array_unref);
	close(sampler->epoll_fd);
	g_free(sampler);
}

static bool open_into_ring(struct perf_event_attr attr, pid_t tid, const struct cpu_ring *ring,
			   GArray *fds)
{
	attr.inherit = true;
	int fd = perf_open(&attr, tid, ring->cpu, -1);
	if (fd < 0)
		return false;
	g_array_append_val(fds, fd);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) == 0;
}

/* On a hybrid CPU each core takes one of the events and refuses the other. */
static bool open_samplers(struct perf_sampler *sampler, pid_t tid, bool held,
			  const struct cpu_ring *ring)
{
	bool opened = false;
	for (guint i = 0; i < sampler->attrs->len; i++) {
		struct perf_event_attr attr =
			g_array_index(sampler->attrs, struct perf_event_attr, i);
		attr.disabled = held || !sampler->on;
		attr.enable_on_exec = held && sampler->on;
		opened |= open_into_ring(attr, tid, ring, sampler->sampling_fds);
	}
	return opened;
}

bool perf_sampler_follow(struct perf_sampler *sampler, pid_t tid, bool held, GError **error)
{
	struct perf_event_attr tracking = dummy_attr();
	tracking.mmap = tracking.mmap2 = tracking.comm = tracking.comm_exec = tracking.task = true;
	tracking.disabled = tracking.enable_on_exec = held;
	for (guint i = 0; i < sampler->rings->len; i++) {
		const struct cpu_ring *ring = &g_array_index(sampler->rings, struct cpu_ring, i);
		if (!open_into_ring(tracking, tid, ring, sampler->tracking_fds) ||
		    !open_samplers(sampler, tid, held, ring))
			return errno == ESRCH || refuse(error);
	}
	return true;
}

void perf_sampler_switch(struct perf_sampler *sampler, bool on)
{
	for (guint i = 0; on != sampler->on && i < sampler->sampling_fds->len; i++)
		ioctl(g_array_index(sampler->sampling_fds, int, i),
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	sampler->on = on;
}

int perf_sampler_fd(const struct perf_sampler *sampler)
{
	return sampler->epoll_fd;
}

static struct ring *oldest_ring(struct perf_sampler *sampler, uint64_t *ns)
{
	struct ring *oldest = NULL;
	*ns = UINT64_MAX;
	for (guint i = 0; i < sampler->rings->len; i++) {
		struct ring *ring = &g_array_index(sampler->rings, struct cpu_ring, i).ring;
		uint64_t time = ring_next_time(ring);
		if (time < *ns)
			oldest = ring, *ns = time;
	}
	return oldest;
}

void perf_sampler_drain(struct perf_sampler *sampler, uint64_t until, record_handler handler,
			void *context)
{
	for (guint i = 0; i < sampler->rings->len; i++)
		ring_refresh(&g_array_index(sampler->rings, struct cpu_ring, i).ring);
	uint64_t ns;
	for (struct ring *ring; (ring = oldest_ring(sampler, &ns)); ring_advance(ring)) {
		uint64_t time = clock_from_raw_ns(ns);
		if (time > until)
			break;
		const struct perf_event_header *header = ring_peek(ring);
		struct perf_record record;
		if (!perf_record_parse(header, header->size, &record))
			continue;
		sampler->facts.lost += record.type == PERF_RECORD_LOST ? record.lost : 0;
		sampler->facts.throttled += record.type == PERF_RECORD_THROTTLE;
		handler(context, &record, time);
	}
}

struct perf_sampler_facts perf_sampler_facts(const struct perf_sampler *sampler)
{
	struct perf_sampler_facts facts = sampler->facts;
	uint64_t lost = 0;
	for (guint i = 0; i < sampler->sampling_fds->len; i++) {
		uint64_t values[2];
		if (read(g_array_index(sampler->sampling_fds, int, i), values, sizeof values) ==
		    sizeof values)
			lost += values[1];
	}
	facts.lost = MAX(facts.lost, lost);
	return facts;
}
