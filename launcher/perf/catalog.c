#include "perf/catalog.h"

#include <string.h>

#include "perf/events.h"
#include "perf/generic.h"
#include "perf/native.h"
#include "perf/pmu.h"
#include "perf/presets.h"

struct catalog {
	GPtrArray *rows;
	const char *word;
};

static void free_row(void *row)
{
	struct catalog_event *event = row;
	g_free(event->name);
	g_free(event->label);
	g_free(event->reason);
	g_free(event);
}

static void add_row(const struct catalog *catalog, const char *kind, const char *name,
		    const char *label, const char *reason)
{
	if (catalog->word && !strcasestr(name, catalog->word) &&
	    !(label && strcasestr(label, catalog->word)))
		return;
	struct catalog_event event = { g_strdup(name), kind, g_strdup(label), g_strdup(reason) };
	g_ptr_array_add(catalog->rows, g_memdup2(&event, sizeof event));
}

static void add_event(const struct catalog *catalog, const char *kind, const char *name,
		      const char *description)
{
	struct event_status status = event_status_of(name);
	add_row(catalog, kind, name, description ? description : status.label, status.reason);
	g_free(status.label);
	g_free(status.reason);
}

/* Takes the names. */
static void add_events(const struct catalog *catalog, const char *kind, GStrv names)
{
	for (char **name = names; *name; name++)
		add_event(catalog, kind, *name, NULL);
	g_strfreev(names);
}

/* A group works if any of its members does. */
static void add_group(const struct catalog *catalog, const struct event_group *group)
{
	g_autoptr(EventList) list = event_list_parse(group->members, NULL);
	bool works = !list || event_list_counter_count(list);
	add_row(catalog, "Groups", group->name, group->members,
		works ? NULL : event_list_first_reason(list));
}

static void add_pmu(const struct catalog *catalog, const char *pmu, char **cores)
{
	g_autoptr(GArray) socket_cpus = pmu_socket_cpus(pmu);
	if (socket_cpus && !g_strv_contains((const char **)cores, pmu))
		return;
	g_auto(GStrv) events = pmu_event_names(pmu);
	for (char **event = events; *event; event++) {
		g_autofree char *name = g_strdup_printf("%s/%s/", pmu, *event);
		add_event(catalog, "Events of the kernel's PMUs", name, NULL);
	}
}

static void add_vendor_event(const char *name, const char *description, void *catalog)
{
	add_event(catalog, "The vendor's events", name, description);
}

GPtrArray *event_catalog(bool with_vendor_events, const char *word)
{
	struct catalog catalog = { g_ptr_array_new_with_free_func(free_row), word };
	add_events(&catalog, "Generic events", generic_event_names());
	add_events(&catalog, "PAPI presets", preset_names());
	for (const struct event_group *group = event_groups; group->name; group++)
		add_group(&catalog, group);
	g_auto(GStrv) pmus = pmu_names();
	g_auto(GStrv) cores = pmu_core_names();
	for (char **pmu = pmus; *pmu; pmu++)
		add_pmu(&catalog, *pmu, cores);
	if (with_vendor_events)
		native_events_visit(add_vendor_event, &catalog);
	return catalog.rows;
}
