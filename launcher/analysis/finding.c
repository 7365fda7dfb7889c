#include "analysis/finding.h"

#include "analysis/causes/wait_kinds.h"
#include "flamegraph/short_name.h"

/* Beyond this factor, a profiled run may not wait as a timed one does. */
static const double MUCH_SLOWER = 1.3;

/* "N% of the ideal is lost to `name`: FUNCTION `verb` OBJECT, `holder` HOLDER". */
static const struct wording {
	const char *name, *verb, *alone, *holder;
} wordings[] = {
	[BOTTLENECK_UNKNOWN] = { "an unknown cause", "waits on" },
	[BOTTLENECK_LOCK] = { "a lock", "waits for", "waits", ", held by" },
	[BOTTLENECK_DEPENDENCY] = { "a dependency", "waits on", "waits", " for" },
	[BOTTLENECK_IO] = { "I/O or a timer" },
	[BOTTLENECK_SERIAL] = { "a serial part", .alone = "runs alone" },
	[BOTTLENECK_IMBALANCE] = { "uneven work", .alone = "runs on after others are done" },
	[BOTTLENECK_OVERSUBSCRIBED] = { "too few CPUs" },
	[BOTTLENECK_FALSE_SHARING] = { "false sharing", "uses" },
	[BOTTLENECK_TRUE_SHARING] = { "a shared variable", "uses" },
	[BOTTLENECK_MEMORY] = { "memory bandwidth or a shared cache" },
	[BOTTLENECK_SHARED_CORE] = { "a shared core or clock" },
	[BOTTLENECK_EXTRA_WORK] = { "extra work" },
	[BOTTLENECK_CLIENT] = { "the load generator" },
};

static void append_name(GString *text, const char *name)
{
	enum {
		LONGEST_NAME = 60
	};
	g_autofree char *shortened = short_name(name, LONGEST_NAME);
	g_autofree char *cut =
		g_utf8_substring(shortened, 0, MIN(g_utf8_strlen(shortened, -1), LONGEST_NAME));
	g_string_append_printf(text, "%s%s", cut, g_str_equal(cut, shortened) ? "" : "…");
}

static void append_place(GString *text, const char *function, const char *file, int line)
{
	append_name(text, function ?: "unnamed code");
	if (!file || !line)
		return;
	g_autofree char *base = g_path_get_basename(file);
	g_string_append_printf(text, " (%s:%d)", base, line);
}

/* An object that has no better name is called after its waiter, who was just named. */
static void append_object(GString *text, const struct bottleneck *bottleneck)
{
	const char *object = bottleneck->object;
	const char *seen = bottleneck->function ? strstr(object, " first seen in ") : NULL;
	if (seen && g_str_has_prefix(object, "word "))
		g_string_append(text, " a flag in memory");
	else if (seen)
		g_string_append_printf(text, " a %.*s", (int)(seen - object), object);
	else if (strstr(object, " allocated in ") && !g_str_has_prefix(object, "memory "))
		g_string_append_printf(text, " the %s", object);
	else
		g_string_append_printf(text, " %s", object);
}

static void append_subject(GString *text, const struct bottleneck *bottleneck)
{
	const struct wording *wording = &wordings[bottleneck->kind];
	bool has_object = bottleneck->object && wording->verb;
	/* Where a condition was made says nothing beside the code that is waited for. */
	if (has_object && bottleneck->kind == BOTTLENECK_DEPENDENCY && bottleneck->holder)
		has_object = !strchr(bottleneck->object, ' ');
	if (!bottleneck->function && !has_object)
		return;
	g_string_append(text, has_object || wording->alone ? ": " : ", in ");
	append_place(text, bottleneck->function ?: "a thread", bottleneck->file, bottleneck->line);
	if (has_object || wording->alone)
		g_string_append_printf(text, " %s", has_object ? wording->verb : wording->alone);
	if (has_object)
		append_object(text, bottleneck);
	if (bottleneck->holder && wording->holder) {
		g_string_append_printf(text, "%s ", wording->holder);
		bool is_same = g_strcmp0(bottleneck->holder, bottleneck->function) == 0;
		append_name(text, is_same ? "another thread in that function" : bottleneck->holder);
	}
}

static bool is_other_programs(const struct bottleneck *bottleneck)
{
	return bottleneck->kind == BOTTLENECK_OVERSUBSCRIBED && bottleneck->object;
}

static void add_bottleneck(struct point *point, const struct bottleneck *bottleneck)
{
	g_autoptr(GString) text = g_string_new(NULL);
	double attainable = point->scaling.attainable;
	if (attainable > 0 && (bottleneck->kind != BOTTLENECK_OVERSUBSCRIBED || bottleneck->object))
		g_string_printf(text, "%.0f%% of the %.1fx that the CPUs allow",
				100 * bottleneck->lost / attainable, attainable);
	else
		g_string_printf(text, "%.0f%% of the ideal",
				100 * bottleneck->lost / point->summary.ideal);
	g_string_append_printf(text, " is lost to %s",
			       is_other_programs(bottleneck) ? bottleneck->object
							     : wordings[bottleneck->kind].name);
	append_subject(text, bottleneck);
	g_string_append_c(text, '.');
	if (isfinite(bottleneck->speedup_without))
		g_string_append_printf(text, " Without that: %s %.1fx.",
				       bottleneck->speedup_is_bound ? "at most" : "about",
				       bottleneck->speedup_without);
	if (bottleneck->evidence)
		g_string_append_printf(text, " (%c%s.)", g_ascii_toupper(*bottleneck->evidence),
				       bottleneck->evidence + 1);
	texts_add(&point->scaling.finding, text->str);
}

/* What is known to be wrong with the program comes before what was wrong with the machine. */
static void add_bottlenecks(struct point *point)
{
	const struct bottleneck *put_off = NULL;
	FOR_EACH(bottleneck, point->scaling.bottlenecks) {
		if (put_off && bottleneck->kind == BOTTLENECK_UNKNOWN)
			add_bottleneck(point, g_steal_pointer(&put_off));
		if (is_other_programs(bottleneck))
			put_off = bottleneck;
		else
			add_bottleneck(point, bottleneck);
	}
	if (put_off)
		add_bottleneck(point, put_off);
}

static bool names_offset(const struct bottleneck *bottleneck)
{
	return strstr(bottleneck->function ?: "", "+0x") || strstr(bottleneck->holder ?: "", "+0x");
}

void finding_derive(struct point *point, const struct point *baseline, enum outcome outcome)
{
	static const char *const endings[] = {
		[OUTCOME_SCALES] = ": it scales well.",
		[OUTCOME_LOSES] = ".",
		[OUTCOME_NOISY] = ", but the runs vary too much to judge; raise --repeat.",
	};
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "%d %ss give %.2fx the speed of %d, of an ideal %.*gx%s",
			point->threads, point_noun(point), point->summary.speedup,
			baseline->threads, point->summary.ideal < 999 ? 3 : 6, point->summary.ideal,
			endings[outcome]);
	texts_add(&point->scaling.finding, text->str);
	if (outcome != OUTCOME_LOSES)
		return;
	add_bottlenecks(point);
	if (point->scaling.bottlenecks.len && names_offset(point->scaling.bottlenecks.items[0]))
		texts_add(&point->scaling.finding,
			  "FILE+0xOFFSET is a function without a symbol; the file's debug package, "
			  "or --debuginfod, would name it.");
	if (fabs(log(point->profile.slowdown)) > log(MUCH_SLOWER)) {
		g_string_printf(
			text,
			"The evidence is from profiled runs, which took %.2fx the time and so "
			"may behave otherwise; a lower --frequency disturbs less.",
			point->profile.slowdown);
		texts_add(&point->scaling.finding, text->str);
	}
}

const struct point *finding_lead(const struct result *result)
{
	const struct point *lead = NULL;
	FOR_EACH(point, result->points) {
		if (!point->scaling.finding.len)
			continue;
		const struct bottleneck_list *found = &point->scaling.bottlenecks;
		bool fits = point->counts_clients ||
			    !(point->threads > point_usable_cpus(result, point));
		/* Threads that mostly wait can use more than the CPUs, and meet a real limit. */
		bool tells_more = lead && !lead->scaling.bottlenecks.len && found->len &&
				  found->items[0]->kind != BOTTLENECK_OVERSUBSCRIBED &&
				  found->items[0]->kind != BOTTLENECK_UNKNOWN;
		if (!lead || fits || tells_more)
			lead = point;
	}
	return lead;
}

static void append_wait(GString *text, const struct wait_group *group, double share)
{
	const struct thread_wait *wait = group->longest;
	g_string_append_printf(text, "%.0f%% in ", 100 * share);
	append_place(text, wait->place.name, wait->place.file, wait->place.line);
	const char *awaited = wait->source.place.name;
	if (group->kind == WAIT_LOCK) {
		const struct lock_site_list *holders = &group->lock->holders;
		g_string_append_printf(text, ", for %s", group->lock->name);
		awaited = holders->len ? holders->items[0]->place.name : NULL;
	} else if (group->kind == WAIT_IO) {
		g_string_append(text, wait->on == ACTIVITY_IO ? ", for I/O" : ", for a timer");
	}
	if (!awaited)
		return;
	g_string_append(text, group->kind == WAIT_LOCK ? ", held by " : ", for ");
	append_name(text, awaited);
}

char *finding_of_waits(const struct result *result, const struct point *point)
{
	enum {
		MOST_PLACES = 2
	};
	struct point_evidence evidence;
	if (!evidence_of(&evidence, result, point) || !evidence.has_waits)
		return NULL;
	g_autoptr(GArray) groups = wait_groups(&evidence);
	double slept = 0, spun = 0;
	for (guint i = 0; i < groups->len; i++) {
		slept += g_array_index(groups, struct wait_group, i).slept;
		spun += g_array_index(groups, struct wait_group, i).spun;
	}
	const struct thread_time *time = &evidence.run->metrics.time;
	double whole = slept + evidence_rate(&evidence, time->cpu + fmax(0, time->runnable));
	if (!(slept + spun > 0.25 * whole))
		return NULL;
	GString *text = g_string_new(NULL);
	g_string_printf(text, "The working threads wait for %.0f%% of their time: ",
			100 * fmin(1, (slept + spun) / whole));
	for (guint i = 0; i < MIN(groups->len, MOST_PLACES); i++) {
		const struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		double share = fmin(1, (group->slept + group->spun) / whole);
		if (i && share < 0.1)
			break;
		g_string_append(text, i ? "; " : "");
		append_wait(text, group, share);
	}
	return g_string_free(g_string_append_c(text, '.'), false);
}
