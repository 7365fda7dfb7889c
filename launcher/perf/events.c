#include "perf/events.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "perf/group.h"
#include "perf/presets.h"
#include "perf/probe.h"

#define ACCOUNTED_SET "task-clock,page-faults,context-switches,cpu-migrations"
#define NO_ROOM "the PMU has no counters left for it; name it with -e"

/* The standard set's hardware events: the two counts of a ratio each, the most wanted first. */
static const char *const standard_pairs[] = {
	"cycles,instructions",
	"branches,branch-misses",
	"cache-references,cache-misses",
};

/* Reading two counters one after the other makes them differ by about this much. */
static const double FULL_COVERAGE = 0.9999;

struct event_list {
	GPtrArray *events;
	struct perf_event_attr attrs[MAX_COUNTERS];
	bool on_cores[MAX_COUNTERS];
	size_t leaders[MAX_COUNTERS];
	size_t attr_count;
	struct term sampled; /* it takes a counter too, if it is on the cores */
};

/* The kernel's own counts that add up to the event, a bit for each; 0 if it needs a counter. */
static unsigned accounted_parts(const struct event *event)
{
	if (event->terms->len != 1)
		return 0;
	const struct perf_event_attr *attr = g_array_index(event->terms, struct term, 0).attrs;
	if (attr->type != PERF_TYPE_SOFTWARE)
		return 0;
	/* Only a counter can tell a program's own faults from those of its system calls. */
	unsigned minor =
		attr->exclude_user || attr->exclude_kernel ? 0 : 1U << ACCOUNTED_MINOR_FAULTS;
	unsigned major = minor ? 1U << ACCOUNTED_MAJOR_FAULTS : 0;
	switch (attr->config) {
	case PERF_COUNT_SW_TASK_CLOCK:
	case PERF_COUNT_SW_CPU_CLOCK:
		return 1U << ACCOUNTED_CPU_NS;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return 1U << ACCOUNTED_CONTEXT_SWITCHES;
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		return 1U << ACCOUNTED_MIGRATIONS;
	case PERF_COUNT_SW_PAGE_FAULTS:
		return minor | major;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return minor;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return major;
	default:
		return 0;
	}
}

/* The attr's place among the counters, made if it is new; -1 if there is no room. */
static int slot_for(struct event_list *list, const struct perf_event_attr *attr)
{
	size_t slot = 0;
	/*
	 * NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the kernel's layout has no
	 * padding.
	 */
	while (slot < list->attr_count && memcmp(&list->attrs[slot], attr, sizeof *attr) != 0)
		slot++;
	if (slot == MAX_COUNTERS)
		return -1;
	list->attrs[slot] = *attr;
	list->attr_count = MAX(list->attr_count, slot + 1);
	return (int)slot;
}

static bool assign_counters(struct event_list *list, struct event *event, GError **error)
{
	for (guint i = 0; i < event->terms->len; i++) {
		struct term *term = &g_array_index(event->terms, struct term, i);
		for (int j = 0; j < term->attr_count; j++) {
			term->slots[j] = slot_for(list, &term->attrs[j]);
			if (term->slots[j] < 0)
				return FAIL(
					error,
					"the events need more than %d counters, from \"%s\" on; "
					"count them in several runs",
					MAX_COUNTERS, event->name);
			list->on_cores[term->slots[j]] = term->on_cores;
		}
	}
	return true;
}

static bool is_listed(const struct event_list *list, const char *name)
{
	for (guint i = 0; i < list->events->len; i++) {
		if (g_str_equal(((struct event *)list->events->pdata[i])->name, name))
			return true;
	}
	return false;
}

static bool add_event(struct event_list *list, const struct cores *cores, const char *name,
		      GError **error)
{
	if (is_listed(list, name))
		return true;
	g_autoptr(Event) event = event_resolve(cores, name, error);
	if (!event)
		return false;
	if (event->terms->len && g_array_index(event->terms, struct term, 0).attrs->precise_ip)
		return FAIL(error,
			    "event \"%s\": the modifier p asks for precise samples, so it works "
			    "only with --sample-event",
			    name);
	if (is_listed(list, event->name))
		return FAIL(error, "two events are named \"%s\"", event->name);
	if (!accounted_parts(event)) {
		event_probe(cores, event);
		if (!event->reason && !assign_counters(list, event, error))
			return false;
	} else if (event->mode_typed) {
		event_note(event, "user and kernel mode together");
	}
	g_ptr_array_add(list->events, g_steal_pointer(&event));
	return true;
}

static const char *group_members(const char *name)
{
	for (const struct event_group *group = event_groups; group->name; group++) {
		if (g_ascii_strcasecmp(group->name, name) == 0)
			return group->members;
	}
	return NULL;
}

/* The length of the first name: a comma between slashes belongs to it. */
static size_t name_length(const char *names)
{
	size_t length = 0;
	for (bool inside = false; names[length] && (inside || names[length] != ','); length++)
		inside ^= names[length] == '/';
	return length;
}

static bool add_names(struct event_list *list, const struct cores *cores, const char *names,
		      GError **error)
{
	while (*names) {
		size_t length = name_length(names);
		g_autofree char *name = g_strndup(names, length);
		names += length + (names[length] == ',');
		if (!*g_strstrip(name))
			continue;
		const char *members = group_members(name);
		if (!(members ? add_names : add_event)(list, cores, members ? members : name,
						       error))
			return false;
	}
	return true;
}

static bool lists_fit(const struct cores *cores, const struct event_list *const *lists)
{
	g_autoptr(GArray) attrs = g_array_new(false, false, sizeof(struct perf_event_attr));
	for (; *lists; lists++) {
		const struct event_list *list = *lists;
		for (size_t i = 0; i < list->attr_count; i++) {
			if (list->on_cores[i])
				g_array_append_val(attrs, list->attrs[i]);
		}
		if (list->sampled.on_cores)
			g_array_append_vals(attrs, list->sampled.attrs, list->sampled.attr_count);
	}
	return groups_fit(cores, attrs);
}

bool event_lists_fit(const struct event_list *const *lists)
{
	g_auto(Cores) cores = cores_detect();
	return lists_fit(&cores, lists);
}

/* Groups the counters if they all fit, and returns whether they do. */
static bool group_counters(struct event_list *list, const struct cores *cores)
{
	bool fit = lists_fit(cores, (const struct event_list *[]){ list, NULL });
	for (size_t i = 0; i < list->attr_count; i++) {
		size_t leader = fit && list->on_cores[i] ? 0 : i;
		while (leader < i &&
		       !(list->on_cores[leader] &&
			 on_same_core_pmu(cores, &list->attrs[leader], &list->attrs[i])))
			leader++;
		list->leaders[i] = leader;
	}
	return fit;
}

/* Gives up pairs, from the last, until the rest is counted all the time. The first always stays. */
static bool add_standard_pairs(struct event_list *list, const struct cores *cores, GError **error)
{
	size_t pairs = G_N_ELEMENTS(standard_pairs), first_attr[G_N_ELEMENTS(standard_pairs)];
	guint first_event[G_N_ELEMENTS(standard_pairs)];
	for (size_t i = 0; i < pairs; i++) {
		first_attr[i] = list->attr_count;
		first_event[i] = list->events->len;
		if (!add_names(list, cores, standard_pairs[i], error))
			return false;
	}
	while (!group_counters(list, cores) && --pairs > 0) {
		list->attr_count = first_attr[pairs];
		for (guint i = first_event[pairs]; i < list->events->len; i++) {
			struct event *event = list->events->pdata[i];
			if (!event->reason)
				event->reason = g_strdup(NO_ROOM);
		}
	}
	return true;
}

/* An event that cannot be sampled takes no counter; the sampler says what is wrong with it. */
static struct term sampled_term(const struct cores *cores, const char *name)
{
	g_autoptr(Event) event = name ? event_resolve(cores, name, NULL) : NULL;
	if (event)
		event_probe(cores, event);
	return event && !event->reason ? g_array_index(event->terms, struct term, 0)
				       : (struct term){ 0 };
}

struct event_list *event_list_parse(const char *names, GError **error)
{
	return event_list_parse_beside(names, NULL, error);
}

struct event_list *event_list_parse_beside(const char *names, const char *sampled, GError **error)
{
	if (names && strpbrk(names, "{}")) {
		(void)FAIL(error, "events cannot be grouped with braces; list them plainly");
		return NULL;
	}
	g_auto(Cores) cores = cores_detect();
	g_autoptr(EventList) list = g_new0(struct event_list, 1);
	list->events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
	list->sampled = sampled_term(&cores, sampled);
	if (!add_names(list, &cores, ACCOUNTED_SET, error) ||
	    !(names ? add_names(list, &cores, names, error)
		    : add_standard_pairs(list, &cores, error)))
		return NULL;
	if (names)
		group_counters(list, &cores);
	return g_steal_pointer(&list);
}

void event_list_free(struct event_list *list)
{
	if (list)
		g_ptr_array_unref(list->events);
	g_free(list);
}

size_t event_list_counter_count(const struct event_list *list)
{
	return list->attr_count;
}

const struct perf_event_attr *event_list_attr(const struct event_list *list, size_t index)
{
	return &list->attrs[index];
}

size_t event_list_leader(const struct event_list *list, size_t index)
{
	return list->leaders[index];
}

const char *event_list_first_reason(const struct event_list *list)
{
	for (guint i = 0; i < list->events->len; i++) {
		const struct event *event = list->events->pdata[i];
		if (event->reason)
			return event->reason;
	}
	return NULL;
}

double count_coverage(const struct count *count)
{
	double coverage = count->enabled > 0 ? count->running / count->enabled : 1;
	return coverage >= FULL_COVERAGE ? 1 : fmax(coverage, 0);
}

struct event_value {
	double value;
	double coverage;
	const char *reason; /* when the value is NAN */
};

static struct event_value accounted_value(unsigned parts, const struct counts *counts)
{
	struct event_value count = { 0, 1, "the kernel's accounting of it could not be read" };
	for (int part = 0; part < ACCOUNTED_COUNT; part++) {
		if (parts >> part & 1) {
			count.value += counts->accounted[part];
			count.coverage = fmin(count.coverage, counts->accounted_coverage[part]);
		}
	}
	count.value = round(count.value);
	return count;
}

/*
 * On a hybrid CPU each kind of core counts only while the thread is on it, so the times add up
 * before anything is scaled: scaling each and adding would count the run twice.
 */
static struct event_value term_value(const struct term *term, const struct counts *counts)
{
	struct count sum = { 0 };
	for (int i = 0; i < term->attr_count; i++) {
		const struct count *count = &counts->counters[term->slots[i]];
		sum.value += count->value;
		sum.running += count->running;
		sum.enabled = fmax(sum.enabled, count->enabled);
	}
	if (isnan(sum.value))
		return (struct event_value){ NAN, 0, "its counter could not be read" };
	double coverage = count_coverage(&sum);
	if (coverage <= 0) {
		return (struct event_value){
			NAN, 0,
			term->some_cores ? "nothing ran on the kind of core that counts it"
					 : "it never got a counter; count fewer events, or "
					   "free one with: sudo sysctl kernel.nmi_watchdog=0"
		};
	}
	/* Time on other cores cannot be told from time without a counter, so neither is made up. */
	return (struct event_value){ round(term->some_cores ? sum.value : sum.value / coverage),
				     coverage };
}

static struct event_value counted_value(const struct event *event, const struct counts *counts)
{
	struct event_value sum = { 0, 1 };
	for (guint i = 0; i < event->terms->len; i++) {
		const struct term *term = &g_array_index(event->terms, struct term, i);
		struct event_value count = term_value(term, counts);
		if (isnan(count.value))
			return count;
		sum.value += term->factor * count.value;
		sum.coverage = fmin(sum.coverage, count.coverage);
	}
	if (sum.value < 0)
		return (struct event_value){ NAN, 0,
					     "it is computed as the difference of two counters, "
					     "and that came out negative" };
	sum.coverage *= counts->counter_coverage;
	return sum;
}

static struct event_value value_of(const struct event *event, const struct counts *counts)
{
	if (event->reason)
		return (struct event_value){ NAN, 0, event->reason };
	unsigned parts = accounted_parts(event);
	return parts ? accounted_value(parts, counts) : counted_value(event, counts);
}

void event_list_report(const struct event_list *list, const struct counts *counts,
		       struct event_counts *into, struct metrics *metrics)
{
	for (guint i = 0; i < list->events->len; i++) {
		const struct event *event = list->events->pdata[i];
		struct event_value total = value_of(event, counts);
		named_number_set(&into->perf, event->name, total.value);
		if (isnan(total.value)) {
			enum reason_code code = !event->reason	? REASON_FAILED
						: event->denied ? REASON_DENIED
								: REASON_UNSUPPORTED;
			if (metrics)
				reason_set(&metrics->unavailable, event->name, code, total.reason);
			continue;
		}
		if (total.coverage < FULL_COVERAGE)
			named_number_set(&into->coverage, event->name, total.coverage);
		if (metrics && event->label)
			text_set(&map_item(named_text, &metrics->event_labels, event->name)->text,
				 event->label);
	}
}

struct event_status event_status_of(const char *name)
{
	g_auto(Cores) cores = cores_detect();
	g_autoptr(GError) error = NULL;
	g_autoptr(Event) event = event_resolve(&cores, name, &error);
	if (!event)
		return (struct event_status){ .reason = g_strdup(error->message) };
	if (!accounted_parts(event))
		event_probe(&cores, event);
	return (struct event_status){ g_steal_pointer(&event->label),
				      g_steal_pointer(&event->reason) };
}
