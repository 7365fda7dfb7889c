#include "perf/pmu.h"

#include <string.h>

#include "base/error.h"
#include "base/kernel_files.h"
#include "base/number_list.h"

#define DEVICES "bus/event_source/devices"

enum {
	LARGEST_CPU = 1 << 16
};

GStrv pmu_names(void)
{
	return sysfs_list(DEVICES);
}

GStrv pmu_core_names(void)
{
	/* The usual x86 machine is known without listing a server's hundreds of PMUs. */
	if (sysfs_exists(DEVICES "/cpu"))
		return g_strsplit("cpu", " ", -1);
	g_autoptr(GStrvBuilder) cores = g_strv_builder_new();
	g_auto(GStrv) names = pmu_names();
	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, "uncore_") && sysfs_exists(DEVICES "/%s/cpus", *name))
			g_strv_builder_add(cores, *name);
	}
	return g_strv_builder_end(cores);
}

bool pmu_cores_have_event(const char *event)
{
	g_auto(GStrv) cores = pmu_core_names();
	for (char **core = cores; *core; core++) {
		if (pmu_has_event(*core, event))
			return true;
	}
	return false;
}

int pmu_type(const char *pmu)
{
	g_autofree char *path = sysfs_path(DEVICES "/%s/type", pmu);
	return (int)kernel_file_number(path, -1);
}

static GArray *cpus_in_file(const char *pmu, const char *file)
{
	g_autofree char *list = sysfs_read(DEVICES "/%s/%s", pmu, file);
	return list ? number_list_parse(list, 0, LARGEST_CPU, NULL) : NULL;
}

GArray *pmu_socket_cpus(const char *pmu)
{
	return cpus_in_file(pmu, "cpumask");
}

GArray *pmu_core_cpus(const char *pmu)
{
	return cpus_in_file(pmu, "cpus");
}

/* Beside an event lie files such as NAME.scale and NAME.unit. */
static bool is_event_file(const char *name)
{
	return *name && !strpbrk(name, "./");
}

GStrv pmu_event_names(const char *pmu)
{
	g_autoptr(GStrvBuilder) events = g_strv_builder_new();
	g_auto(GStrv) files = sysfs_list(DEVICES "/%s/events", pmu);
	for (char **file = files; *file; file++) {
		if (is_event_file(*file))
			g_strv_builder_add(events, *file);
	}
	return g_strv_builder_end(events);
}

bool pmu_has_event(const char *pmu, const char *event)
{
	return is_event_file(event) && sysfs_exists(DEVICES "/%s/events/%s", pmu, event);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (g_str_equal(name, "config"))
		return &attr->config;
	if (g_str_equal(name, "config1"))
		return &attr->config1;
	return g_str_equal(name, "config2") ? &attr->config2 : NULL;
}

/* A format such as "config:0-7,32-35" deals the value's bits out over its ranges, lowest first. */
static bool place_bits(struct perf_event_attr *attr, const char *format, guint64 value)
{
	g_auto(GStrv) parts = g_strsplit(format, ":", 2);
	__u64 *word = parts[0] && parts[1] ? config_word(attr, parts[0]) : NULL;
	g_autoptr(GArray) bits = word ? number_list_parse(parts[1], 0, 63, NULL) : NULL;
	if (!bits)
		return false;
	for (guint i = 0; i < bits->len; i++, value >>= 1) {
		int bit = g_array_index(bits, int, i);
		*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return value == 0;
}

static bool parse_value(const char *text, guint64 *value)
{
	bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
	return g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, 0,
					  G_MAXUINT64, value, NULL);
}

static bool set_field(const char *pmu, const char *term, struct perf_event_attr *attr,
		      GError **error)
{
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);
	const char *field = parts[0] ? g_strstrip(parts[0]) : "";
	const char *typed = parts[0] && parts[1] ? g_strstrip(parts[1]) : "1";
	/* A named event leaves such a field to the user; it is 0 until they set it. */
	if (g_str_equal(typed, "?"))
		return true;
	guint64 value;
	if (!parse_value(typed, &value))
		return FAIL(error, "\"%s\" is not a number", typed);
	__u64 *word = config_word(attr, field);
	if (word) {
		*word = value;
		return true;
	}
	g_autofree char *format = sysfs_read(DEVICES "/%s/format/%s", pmu, field);
	if (!format) {
		g_auto(GStrv) fields = sysfs_list(DEVICES "/%s/format", pmu);
		g_autofree char *known = g_strjoinv(", ", fields);
		return FAIL(error, "%s has no event or field \"%s\"; its fields are config%s%s",
			    pmu, field, *known ? ", " : "", known);
	}
	if (!place_bits(attr, format, value))
		return FAIL(error, "%s does not fit %s's field \"%s\" (%s)", typed, pmu, field,
			    format);
	return true;
}

static bool set_named_event(const char *pmu, const char *event, struct perf_event_attr *attr,
			    double *scale, char **unit, GError **error)
{
	g_autofree char *definition = sysfs_read(DEVICES "/%s/events/%s", pmu, event);
	if (!definition)
		return FAIL(error, "cannot read the definition of %s/%s/", pmu, event);
	g_auto(GStrv) fields = g_strsplit(definition, ",", -1);
	for (char **field = fields; *field; field++) {
		if (!set_field(pmu, *field, attr, error))
			return false;
	}
	g_autofree char *factor = sysfs_read(DEVICES "/%s/events/%s.scale", pmu, event);
	if (scale && factor)
		*scale = g_ascii_strtod(factor, NULL);
	if (unit && !*unit)
		*unit = sysfs_read(DEVICES "/%s/events/%s.unit", pmu, event);
	return true;
}

bool pmu_encode(const char *pmu, const char *terms, struct perf_event_attr *attr, double *scale,
		char **unit, GError **error)
{
	int type = pmu_type(pmu);
	if (type < 0)
		return FAIL(error, "this machine has no PMU named %s", pmu);
	attr->type = type;
	if (scale)
		*scale = 1;
	g_autofree char *lower = g_ascii_strdown(terms, -1);
	g_auto(GStrv) each = g_strsplit(lower, ",", -1);
	if (!*each)
		return FAIL(error, "no event stands between the slashes");
	for (char **term = each; *term; term++) {
		g_strstrip(*term);
		if (pmu_has_event(pmu, *term)
			    ? !set_named_event(pmu, *term, attr, scale, unit, error)
			    : !set_field(pmu, *term, attr, error))
			return false;
	}
	return true;
}
