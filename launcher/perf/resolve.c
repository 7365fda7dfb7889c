#include "perf/resolve.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/kernel_files.h"
#include "base/nearest.h"
#include "base/pattern.h"
#include "perf/access.h"
#include "perf/generic.h"
#include "perf/native.h"
#include "perf/pmu.h"
#include "perf/presets.h"

/* A notation either does not apply to a name, fills the event, or sets the error. */
typedef bool notation(const struct cores *cores, const char *name, struct event *event,
		      GError **error);

struct cores cores_detect(void)
{
	return (struct cores){ pmu_core_names(), cpu_kind_detect() };
}

void cores_clear(struct cores *cores)
{
	g_strfreev(cores->pmus);
}

void event_free(struct event *event)
{
	g_free(event->name);
	g_array_unref(event->terms);
	g_free(event->label);
	g_free(event->reason);
	g_free(event);
}

void event_note(struct event *event, const char *remark)
{
	g_autofree char *label = event->label;
	event->label = label ? g_strconcat(label, "; ", remark, NULL) : g_strdup(remark);
}

static int core_pmu_count(const struct cores *cores)
{
	return MIN((int)g_strv_length(cores->pmus), MAX_CORE_PMUS);
}

/* Adds an event that is encoded alike on every kind of core, or that belongs to none. */
static void add_attr(const struct cores *cores, struct event *event, struct perf_event_attr attr)
{
	bool generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
	struct term term = { .factor = 1, .attrs = { attr }, .attr_count = 1 };
	term.on_cores = generic || attr.type == PERF_TYPE_RAW;
	if (term.on_cores && core_pmu_count(cores) > 1) {
		term.attr_count = core_pmu_count(cores);
		for (int i = 0; i < term.attr_count; i++) {
			__u64 type = pmu_type(cores->pmus[i]);
			term.attrs[i] = attr;
			if (generic)
				term.attrs[i].config |= type << PERF_PMU_TYPE_SHIFT;
			else
				term.attrs[i].type = type;
		}
	}
	g_array_append_val(event->terms, term);
}

static notation as_raw_code, as_core_event;

static bool as_generic(const struct cores *cores, const char *name, struct event *event,
		       GError **error G_GNUC_UNUSED)
{
	struct perf_event_attr attr = { 0 };
	if (!generic_event_encode(name, &attr))
		return false;
	const char *other = generic_event_substitute(&attr, cores->kind, core_pmu_count(cores) > 1);
	event->generic = attr;
	event->substituted = other && (as_raw_code(cores, other, event, NULL) ||
				       as_core_event(cores, other, event, NULL));
	if (!event->substituted)
		add_attr(cores, event, attr);
	g_free(event->label);
	event->label = g_strdup(generic_event_meaning(&attr, cores->kind));
	return true;
}

static bool as_raw_code(const struct cores *cores, const char *name, struct event *event,
			GError **error G_GNUC_UNUSED)
{
	if (g_ascii_tolower(name[0]) != 'r')
		return false;
	const char *digits = name + (g_ascii_strncasecmp(name + 1, "0x", 2) == 0 ? 3 : 1);
	guint64 code;
	if (!g_ascii_string_to_unsigned(digits, 16, 0, G_MAXUINT64, &code, NULL))
		return false;
	add_attr(cores, event, (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = code });
	return true;
}

/* The terms, on each of the PMUs: one, or the kinds of core that have the event. */
static bool add_from_pmus(const struct cores *cores, char **pmus, const char *terms,
			  struct event *event, GError **error)
{
	struct term term = { .on_cores = g_strv_contains((const char **)cores->pmus, pmus[0]) };
	g_autoptr(GArray) socket_cpus = term.on_cores ? NULL : pmu_socket_cpus(pmus[0]);
	g_autofree char *unit = NULL;
	for (; *pmus && term.attr_count < MAX_CORE_PMUS; pmus++) {
		if (!pmu_encode(*pmus, terms, &term.attrs[term.attr_count++], &term.factor, &unit,
				error))
			return false;
	}
	term.some_cores = term.on_cores && term.attr_count < core_pmu_count(cores);
	event->label = unit ? g_strconcat("in ", unit, NULL) : NULL;
	event->reason = socket_cpus ? g_strdup(COUNTS_A_SOCKET) : NULL;
	g_array_append_val(event->terms, term);
	return true;
}

/* Takes "name=NAME" out of the terms, and names the event so. */
static char *take_own_name(const char *terms, struct event *event)
{
	g_auto(GStrv) each = g_strsplit(terms, ",", -1);
	GString *rest = g_string_new(NULL);
	for (char **term = each; *term; term++) {
		if (g_str_has_prefix(g_strstrip(*term), "name=") && (*term)[strlen("name=")]) {
			g_free(event->name);
			event->name = g_strdup(*term + strlen("name="));
		} else {
			g_string_append_printf(rest, "%s%s", rest->len ? "," : "", *term);
		}
	}
	return g_string_free(rest, false);
}

static bool as_pmu_terms(const struct cores *cores, const char *name, struct event *event,
			 GError **error)
{
	if (!strchr(name, '/'))
		return false;
	g_auto(GStrv) parts = g_strsplit(name, "/", -1);
	if (g_strv_length(parts) != 3 || !*parts[0] || *parts[2])
		return FAIL(error, "write it as PMU/EVENT/ or PMU/FIELD=VALUE,.../");
	g_autofree char *terms = take_own_name(parts[1], event);
	g_autofree char *pmu = g_ascii_strdown(parts[0], -1);
	if (pmu_type(pmu) >= 0)
		return add_from_pmus(cores, (char *[]){ pmu, NULL }, terms, event, error);
	if (g_str_equal(pmu, "cpu") && *cores->pmus)
		return add_from_pmus(cores, cores->pmus, terms, event, error);
	/* perf lets "uncore_imc" stand for all of uncore_imc_N. */
	g_autofree char *first_unit = g_strconcat(pmu, "_0", NULL);
	event->reason = pmu_type(first_unit) >= 0
				? g_strdup(COUNTS_A_SOCKET)
				: g_strdup_printf("this machine has no PMU named %s", pmu);
	return true;
}

static GStrv pmus_with_event(char **pmus, const char *name, guint at_most)
{
	g_autoptr(GStrvBuilder) found = g_strv_builder_new();
	for (; *pmus && at_most; pmus++) {
		if (pmu_has_event(*pmus, name)) {
			g_strv_builder_add(found, *pmus);
			at_most--;
		}
	}
	return g_strv_builder_end(found);
}

static bool as_core_event(const struct cores *cores, const char *name, struct event *event,
			  GError **error)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_auto(GStrv) pmus = pmus_with_event(cores->pmus, lower, MAX_CORE_PMUS);
	return *pmus && add_from_pmus(cores, pmus, lower, event, error);
}

static bool as_other_pmus_event(const struct cores *cores, const char *name, struct event *event,
				GError **error)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_auto(GStrv) all = pmu_names();
	g_auto(GStrv) pmus = pmus_with_event(all, lower, 1);
	return *pmus && add_from_pmus(cores, pmus, lower, event, error);
}

/* SUBSYSTEM:NAME. Where the kernel's list is closed to us, a mistake in one cannot be told. */
static bool as_tracepoint(const struct cores *cores, const char *name, struct event *event,
			  GError **error G_GNUC_UNUSED)
{
	if (!pattern_matches("^[a-z0-9_-]+:[a-z0-9_]+$", name))
		return false;
	g_autofree char *events = sysfs_path("kernel/tracing/events");
	g_autofree char *folder = g_strdelimit(g_strdup(name), ":", '/');
	g_autofree char *path = g_build_filename(events, folder, "id", NULL);
	long id = kernel_file_number(path, -1);
	if (id >= 0) {
		add_attr(cores, event,
			 (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id });
	} else if (access(events, X_OK) != 0 || (access(path, R_OK) != 0 && errno == EACCES)) {
		event->denied = errno == EACCES;
		event->reason = g_strdup(
			access(events, F_OK) != 0 && errno == ENOENT
				? "tracefs is not mounted" REMEDY_FOLLOWS
				  "sudo mount -t tracefs nodev /sys/kernel/tracing"
				: "this user cannot read /sys/kernel/tracing" REMEDY_FOLLOWS
				  "sudo shumai-exec ...");
	}
	return id >= 0 || event->reason;
}

static bool as_native(const struct cores *cores, const char *name, struct event *event,
		      GError **error)
{
	struct perf_event_attr attr = { 0 };
	g_autofree char *text = NULL;
	switch (native_event_encode(name, &attr, &text)) {
	case NATIVE_UNKNOWN:
		return false;
	case NATIVE_MISTYPED:
		return FAIL(error, "%s; `shumai-exec events --all` lists the masks", text);
	case NATIVE_ELSEWHERE:
		event->reason = *cores->pmus ? g_steal_pointer(&text) : g_strdup(NO_PMU);
		return true;
	case NATIVE_ENCODED:
		break;
	}
	event->label =
		text ? g_steal_pointer(&text) : g_strdup(generic_event_meaning(&attr, cores->kind));
	event->mode_typed = attr.exclude_user || attr.exclude_kernel;
	if (attr.type == PERF_TYPE_RAW || attr.type >= PERF_TYPE_MAX) {
		/* A vendor's encoding holds for one kind of core only. */
		struct term term = { 1, { attr }, 1, true, core_pmu_count(cores) > 1 };
		g_array_append_val(event->terms, term);
	} else {
		add_attr(cores, event, attr);
	}
	return true;
}

static struct event *event_new(const char *name)
{
	struct event *event = g_new0(struct event, 1);
	event->name = g_strdup(name);
	event->terms = g_array_new(false, false, sizeof(struct term));
	return event;
}

static notation as_preset;

/* Appends the formula's terms. False, with nothing added, if this CPU lacks one of them. */
static bool add_formula(const struct cores *cores, const char *formula, struct event *event)
{
	g_auto(GStrv) words = g_strsplit(formula, " ", -1);
	guint word_count = g_strv_length(words);
	for (guint i = 0; i < word_count; i += 2) {
		g_autoptr(Event) part = event_new(words[i]);
		if (!(as_generic(cores, words[i], part, NULL) ||
		      as_raw_code(cores, words[i], part, NULL) ||
		      as_preset(cores, words[i], part, NULL) ||
		      as_core_event(cores, words[i], part, NULL)) ||
		    part->reason) {
			g_array_set_size(event->terms, 0);
			return false;
		}
		for (guint j = 0; i && *words[i - 1] == '-' && j < part->terms->len; j++)
			g_array_index(part->terms, struct term, j).factor *= -1;
		g_array_append_vals(event->terms, part->terms->data, part->terms->len);
	}
	return true;
}

static void add_all(GStrvBuilder *builder, GStrv names)
{
	g_strv_builder_addv(builder, (const char **)names);
	g_strfreev(names);
}

static void add_native(const char *name, const char *description G_GNUC_UNUSED, void *builder)
{
	g_strv_builder_add(builder, name);
}

/* Sets the error, with the nearest names that exist here, and gives false. */
static bool event_name_unknown(const struct cores *cores, const char *name, GError **error)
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

static bool as_preset(const struct cores *cores, const char *name, struct event *event,
		      GError **error)
{
	if (g_ascii_strncasecmp(name, "PAPI_", strlen("PAPI_")) != 0)
		return false;
	const struct preset *preset = preset_next(name, NULL);
	if (!preset)
		return event_name_unknown(cores, name, error);
	for (; preset; preset = preset_next(name, preset)) {
		if (preset->cpus & cores->kind &&
		    (!preset->needs || pmu_cores_have_event(preset->needs)) &&
		    add_formula(cores, preset->formula, event)) {
			event->label = g_strdup(preset->meaning);
			return true;
		}
	}
	event->reason = *cores->pmus ? g_strdup("no event of this CPU is known to count that")
				     : g_strdup(NO_PMU);
	return true;
}

/* Cuts off perf's modifiers, which follow a colon or the last slash. Returns the letters. */
static char *take_modes(char *name)
{
	char *slash = strrchr(name, '/');
	char *mark = slash ? slash : strrchr(name, ':');
	if (!mark || !mark[1] || mark[1 + strspn(mark + 1, ":ukhp")])
		return NULL;
	char *letters = g_strdup(mark + 1);
	mark[slash ? 1 : 0] = '\0';
	return letters;
}

static void apply_modes(struct event *event, const char *letters)
{
	bool names_modes = strpbrk(letters, "ukh");
	event->mode_typed |= names_modes;
	int precision = 0;
	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	for (guint i = 0; i < event->terms->len; i++) {
		struct term *term = &g_array_index(event->terms, struct term, i);
		for (int j = 0; j < term->attr_count; j++) {
			term->attrs[j].precise_ip = MIN(precision, 3);
			if (!names_modes)
				continue;
			term->attrs[j].exclude_user = !strchr(letters, 'u');
			term->attrs[j].exclude_kernel = !strchr(letters, 'k');
			term->attrs[j].exclude_hv = !strchr(letters, 'h');
		}
	}
}

struct event *event_resolve(const struct cores *cores, const char *name, GError **error)
{
	/* Cheapest first: the standard set never gets past the first. */
	static notation *const notations[] = {
		as_generic,    as_raw_code,	    as_preset, as_pmu_terms,
		as_core_event, as_other_pmus_event, as_native, as_tracepoint,
	};
	g_autoptr(Event) event = event_new(name);
	g_autofree char *bare = g_strdup(name);
	g_autofree char *modes = take_modes(bare);
	g_autoptr(GError) mistake = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(notations) && !mistake; i++) {
		if (notations[i](cores, bare, event, &mistake)) {
			if (modes)
				apply_modes(event, modes);
			return g_steal_pointer(&event);
		}
	}
	if (!mistake)
		event_name_unknown(cores, bare, &mistake);
	g_propagate_prefixed_error(error, g_steal_pointer(&mistake), "event \"%s\": ", name);
	return NULL;
}
