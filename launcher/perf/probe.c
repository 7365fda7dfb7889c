#include "perf/probe.h"

#include <errno.h>
#include <unistd.h>

#include "perf/access.h"
#include "perf/open.h"
#include "perf/pmu.h"

static int try_attr(struct perf_event_attr attr)
{
	attr.disabled = 1;
	/* Only sampling can be precise. */
	attr.sample_period = attr.precise_ip ? 1 << 20 : 0;
	int descriptor = perf_open(&attr, 0, -1, -1);
	if (descriptor < 0)
		return errno;
	close(descriptor);
	return 0;
}

/* Some PMUs insist on leaving out guests, and others reject the bit. */
static int try_guest_settings(struct perf_event_attr *attr)
{
	attr->exclude_guest = 1;
	int refusal = try_attr(*attr);
	if (refusal != EINVAL && refusal != EOPNOTSUPP)
		return refusal;
	attr->exclude_guest = 0;
	return try_attr(*attr);
}

/* Such an event opens in user mode too, and then counts 0. */
static bool happens_in_kernel(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE)
		return attr->type == PERF_TYPE_TRACEPOINT;
	return attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       attr->config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

struct obstacle {
	int error_number; /* 0: there is none */
	enum perf_access wanted;
};

/* Narrows the attr to user mode if only that is allowed. */
static struct obstacle probe_attr(struct perf_event_attr *attr, bool mode_typed)
{
	int refusal = try_guest_settings(attr);
	if ((refusal != EACCES && refusal != EPERM) || mode_typed || happens_in_kernel(attr))
		return (struct obstacle){ refusal, attr->exclude_kernel ? PERF_ACCESS_USER
									: PERF_ACCESS_KERNEL };
	attr->exclude_kernel = attr->exclude_hv = 1;
	int in_user_mode = try_guest_settings(attr);
	/* A PMU that cannot tell the modes apart needs access to both. */
	return in_user_mode == EINVAL ? (struct obstacle){ refusal, PERF_ACCESS_KERNEL }
				      : (struct obstacle){ in_user_mode, PERF_ACCESS_USER };
}

/* NULL if any of its attrs opens; otherwise the reason. */
static char *probe_term(const struct cores *cores, struct event *event, struct term *term)
{
	struct obstacle obstacle = { 0 };
	int kept = 0;
	for (int i = 0; i < term->attr_count; i++) {
		obstacle = probe_attr(&term->attrs[i], event->mode_typed);
		if (!obstacle.error_number)
			term->attrs[kept++] = term->attrs[i];
	}
	term->some_cores |= kept < term->attr_count;
	term->attr_count = kept;
	if (kept)
		return NULL;
	/* No permission would help, so name none. */
	if (term->on_cores && !*cores->pmus)
		return g_strdup(NO_PMU);
	event->denied = obstacle.error_number == EACCES || obstacle.error_number == EPERM;
	return refusal_to_text(perf_refusal(obstacle.error_number, obstacle.wanted));
}

void event_probe(const struct cores *cores, struct event *event)
{
	bool narrowed = false, some_cores = false;
	for (guint i = 0; i < event->terms->len && !event->reason; i++) {
		struct term *term = &g_array_index(event->terms, struct term, i);
		event->reason = probe_term(cores, event, term);
		narrowed |= !event->mode_typed && term->attrs[0].exclude_kernel;
		some_cores |= term->some_cores;
	}
	if (event->reason)
		return;
	if (narrowed)
		event_note(event, "user mode only");
	if (some_cores)
		event_note(event, "counted on one kind of core only, and not scaled");
}
