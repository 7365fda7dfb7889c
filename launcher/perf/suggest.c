#include "perf/suggest.h"

#include "base/error.h"
#include "base/nearest.h"
#include "perf/generic.h"
#include "perf/native.h"
#include "perf/pmu.h"
#include "perf/presets.h"

static void add_all(GStrvBuilder *builder, GStrv names)
{
	g_strv_builder_addv(builder, (const char **)names);
	g_strfreev(names);
}

static void add_native(const char *name, const char *description G_GNUC_UNUSED, void *builder)
{
	g_strv_builder_add(builder, name);
}

bool event_name_unknown(const struct cores *cores, const char *name, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	if (name[0] != '@') {
		add_all(builder, generic_event_names());
		add_all(builder, preset_names());
		for (char **pmu = cores->pmus; *pmu; pmu++)
			add_all(builder, pmu_event_names(*pmu));
		native_events_visit(add_native, builder);
	}
	for (const struct event_group *group = event_groups; group->name; group++)
		g_strv_builder_add(builder, group->name);
	g_auto(GStrv) names = g_strv_builder_end(builder);
	g_autofree char *nearest = nearest_names(name, (const char *const *)names, -1);
	return FAIL(error, "no such event%s `shumai-exec events` lists them",
		    *nearest ? nearest : ";");
}
