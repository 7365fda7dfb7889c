#include "meters/perf_sampler.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "meters/ring_sizes.h"
#include "meters/sampler_events.h"
#include "perf/events.h"
#include "perf/ring.h"
#include "plan/cluster.h"

enum {
	/* The kernel reserves this much of the ring for every sample, however shallow the stack. */
	LARGEST_COPY = 32 << 10,
	SMALLEST_COPY = 4 << 10,
	SMALLEST_RING = 32 << 10,
	LARGEST_RING = 32 << 20,
	/* How long we may be kept from draining before samples are lost. */
	HEADROOM_MS = 60,
	FEWEST_SAMPLES_IN_RING = 32,
	/* Linux 6.0 and later can tell of losses that no later record had room to report. */
	READ_FORMAT_LOST = 1 << 4,
};

struct cpu_ring {
	struct online_cpu cpu;
	struct ring ring; /* of size 0 if no memory was left for it */
};

struct perf_sampler {
	GArray *rings;
	GArray *attrs; /* what to sample on: one for each kind of core */
	struct sampler_events *events;
	GArray *shorter;  /* the descriptors of the events with the shorter period */
	long cpus_online; /* when the rings were made */
	int epoll_fd;
	bool on;
	bool stays_on;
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

static void unmap_ring(void *entry)
{
	struct ring *ring = &((struct cpu_ring *)entry)->ring;
	if (ring->size)
		ring_unmap(ring);
}

/* A ring hangs on an event of our own, so that it outlasts any thread of the target. */
static bool map_ring(struct perf_sampler *sampler, struct cpu_ring *entry, size_t size)
{
	struct perf_event_attr attr = dummy_attr();
	attr.disabled = attr.watermark = true;
	attr.wakeup_watermark = size / 4;
	int fd = perf_open(&attr, 0, entry->cpu.number, -1);
	if (fd < 0)
		return false;
	if (!ring_map(&entry->ring, fd, size)) {
		close(fd);
		errno = ENOMEM;
		return false;
	}
	epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN });
	return true;
}

static bool map_rings(struct perf_sampler *sampler, const GArray *cpus, struct ring_sizes sizes)
{
	g_array_set_size(sampler->rings, 0);
	for (guint i = 0; i < cpus->len; i++) {
		struct cpu_ring entry = { g_array_index(cpus, struct online_cpu, i) };
		size_t size = sizes.of[entry.cpu.use];
		if (size && !map_ring(sampler, &entry, size))
			return false;
		g_array_append_val(sampler->rings, entry);
	}
	return true;
}

static size_t wanted_ring_size(int frequency)
{
	size_t needed = (size_t)MAX(frequency, 500) * HEADROOM_MS / 1000 * LARGEST_COPY;
	size_t size = LARGEST_RING;
	while (size / 2 >= needed)
		size /= 2;
	return size;
}

/*
 * When locked memory runs short, the rings shrink first, and then the stack dumps. Only a
 * refusal tells how much of it the user's other programs hold.
 */
static bool make_rings(struct perf_sampler *sampler, pid_t target, int frequency, GError **error)
{
	g_autoptr(GArray) cpus = cpu_use_of(target);
	unsigned counts[CPU_USES] = { 0 };
	for (guint i = 0; i < cpus->len; i++)
		counts[g_array_index(cpus, struct online_cpu, i).use]++;
	size_t budget = rings_budget(locked_memory_allowed(), counts, cluster_ranks_on_node());
	for (;;) {
		struct ring_sizes sizes =
			rings_share_out(budget, counts, wanted_ring_size(frequency));
		size_t size = sizes.of[CPU_IN_AFFINITY];
		if (size < SMALLEST_RING)
			return FAIL(error,
				    "no locked memory is left for perf_event's buffers; raise "
				    "`ulimit -l`, bind each MPI rank to its CPUs, or end other "
				    "profilers");
		sampler->facts.copy_size =
			CLAMP(size / FEWEST_SAMPLES_IN_RING, SMALLEST_COPY, LARGEST_COPY);
		if (map_rings(sampler, cpus, sizes))
			return true;
		if (errno != ENOMEM)
			return refuse(error);
		budget = sizes.total / 4 * 3;
	}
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

struct perf_sampler *perf_sampler_new(const struct settings *settings, pid_t target, GError **error)
{
	struct perf_sampler *sampler = g_new0(struct perf_sampler, 1);
	sampler->rings = g_array_new(false, false, sizeof(struct cpu_ring));
	g_array_set_clear_func(sampler->rings, unmap_ring);
	sampler->shorter = g_array_new(false, false, sizeof(int));
	sampler->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	sampler->events = sampler_events_new(sampler->cpus_online);
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int expected_rate = settings->sample_event ? 4000 : settings->frequency;
	if (make_rings(sampler, target, expected_rate, error) &&
	    choose_events(sampler, settings, error))
		return sampler;
	perf_sampler_free(sampler);
	return NULL;
}

void perf_sampler_free(struct perf_sampler *sampler)
{
	perf_sampler_stop_shorter(sampler);
	g_array_unref(sampler->shorter);
	sampler_events_free(sampler->events);
	g_array_unref(sampler->rings);
	g_clear_pointer(&sampler->attrs, g_array_unref);
	close(sampler->epoll_fd);
	g_free(sampler);
}

/* Without a ring an event still counts, which tells how many samples were lost on that CPU. */
static bool open_into_ring(struct perf_sampler *sampler, struct perf_event_attr attr, pid_t tid,
			   const struct cpu_ring *ring)
{
	attr.inherit = true;
	bool has_room = ring->ring.size > attr.sample_stack_user;
	struct sampler_event event = { .fd = perf_open(&attr, tid, ring->cpu.number, -1),
				       .samples = attr.sample_period,
				       .outside_affinity = ring->cpu.use != CPU_IN_AFFINITY,
				       .period_without_room = has_room ? 0 : attr.sample_period };
	if (event.fd < 0)
		return false;
	if (has_room && ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) != 0) {
		close(event.fd);
		return false;
	}
	return sampler_events_add(sampler->events, event);
}

static void set_tracking_fields(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
}

/*
 * Each event is copied into every new thread, so a sampling event that is never disabled does the
 * tracking too.
 */
static bool sampling_event_tracks(const struct perf_sampler *sampler, const struct cpu_ring *ring)
{
	return sampler->stays_on && ring->ring.size > sampler->facts.copy_size;
}

static bool open_tracking(struct perf_sampler *sampler, pid_t tid, bool held,
			  const struct cpu_ring *ring)
{
	if (!ring->ring.size || sampling_event_tracks(sampler, ring))
		return true;
	struct perf_event_attr attr = dummy_attr();
	set_tracking_fields(&attr);
	attr.disabled = attr.enable_on_exec = held;
	return open_into_ring(sampler, attr, tid, ring);
}

/*
 * On a hybrid CPU a core answers ENOENT to the other kind's event. If only one kind has the event,
 * the other kind's cores take none.
 */
static bool open_samplers(struct perf_sampler *sampler, pid_t tid, bool held,
			  const struct cpu_ring *ring)
{
	bool opened = false;
	for (guint i = 0; i < sampler->attrs->len; i++) {
		struct perf_event_attr attr =
			g_array_index(sampler->attrs, struct perf_event_attr, i);
		attr.disabled = held || !sampler->on;
		attr.enable_on_exec = held && sampler->on;
		if (sampling_event_tracks(sampler, ring))
			set_tracking_fields(&attr);
		if (open_into_ring(sampler, attr, tid, ring))
			opened = true;
		else if (errno != ENOENT)
			return false;
	}
	sampler->facts.cores_lack_event |= !opened && ring->cpu.use == CPU_IN_AFFINITY;
	return true;
}

static bool refuse_to_follow(const struct perf_sampler *sampler, GError **error)
{
	if (errno != EMFILE)
		return refuse(error);
	return FAIL(error,
		    "too many files are open to sample the target's threads on %u CPUs with "
		    "perf_event; use --sampler signal, or first run: " MORE_OPEN_FILES,
		    sampler->rings->len);
}

bool perf_sampler_follow(struct perf_sampler *sampler, pid_t tid, bool held, GError **error)
{
	for (guint i = 0; i < sampler->rings->len; i++) {
		const struct cpu_ring *ring = &g_array_index(sampler->rings, struct cpu_ring, i);
		if (!open_tracking(sampler, tid, held, ring) ||
		    !open_samplers(sampler, tid, held, ring))
			return errno == ESRCH || refuse_to_follow(sampler, error);
	}
	return true;
}

void perf_sampler_keep_on(struct perf_sampler *sampler)
{
	sampler->on = sampler->stays_on = true;
}

void perf_sampler_switch(struct perf_sampler *sampler, bool on)
{
	if (sampler->stays_on)
		return;
	if (on != sampler->on)
		sampler_events_switch(sampler->events, on);
	sampler->on = on;
}

bool perf_sampler_start_shorter(struct perf_sampler *sampler, pid_t tid, uint64_t period)
{
	struct perf_event_attr attr = g_array_index(sampler->attrs, struct perf_event_attr, 0);
	attr.disabled = false;
	attr.inherit = true;
	attr.sample_period = period;
	attr.sample_stack_user /= 2;
	for (guint i = 0; i < sampler->rings->len; i++) {
		const struct cpu_ring *ring = &g_array_index(sampler->rings, struct cpu_ring, i);
		if (ring->ring.size <= sampler->facts.copy_size)
			continue;
		int fd = perf_open(&attr, tid, ring->cpu.number, -1);
		if (fd >= 0)
			g_array_append_val(sampler->shorter, fd);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) != 0) {
			perf_sampler_stop_shorter(sampler);
			return false;
		}
	}
	return true;
}

void perf_sampler_stop_shorter(struct perf_sampler *sampler)
{
	for (guint i = 0; i < sampler->shorter->len; i++)
		close(g_array_index(sampler->shorter, int, i));
	g_array_set_size(sampler->shorter, 0);
}

bool perf_sampler_is_shorter(const struct perf_sampler *sampler, const struct perf_record *sample)
{
	return sample->sample.stack_room == sampler->facts.copy_size / 2;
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
	struct sample_losses losses = sampler_events_losses(sampler->events);
	facts.lost = MAX(facts.lost, losses.all);
	facts.lost_outside_affinity = losses.outside_affinity;
	facts.lacks_cpus = sysconf(_SC_NPROCESSORS_ONLN) > sampler->cpus_online;
	return facts;
}
