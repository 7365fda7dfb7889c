#include "report/summary_profile.h"

#include "base/format.h"
#include "report/table.h"
#include "report/terminal.h"

enum {
	MOST_FUNCTIONS = 5,
	MOST_FUNCTIONS_IN_LINE = 3,
};

/* Its name is NULL past the last. A result of an earlier version has only the innermost frames. */
static struct own_function hottest_number(const struct point *point, unsigned number)
{
	const struct point_profiles *profile = &point->profile;
	if (number < profile->hottest_own.len)
		return *profile->hottest_own.items[number];
	if (profile->hottest_own.len || number >= profile->hottest.len)
		return (struct own_function){ 0 };
	const struct hot_function *innermost = profile->hottest.items[number];
	return (struct own_function){ .place = innermost->place, .share = innermost->share };
}

void summary_print_hottest_table(FILE *file, const struct point *point)
{
	g_autoptr(Table) table = table_new();
	struct own_function function;
	for (unsigned i = 0; i < MOST_FUNCTIONS && (function = hottest_number(point, i)).place.name;
	     i++) {
		table_start_row(table);
		table_number(table, "  share", "%s", format_share(function.share).text);
		table_function_calling(table, "hottest functions", &function.place, function.call);
	}
	table_print_apart(table, file);
}

void summary_print_hottest_line(FILE *file, const struct point *point)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct own_function function;
	for (unsigned i = 0;
	     i < MOST_FUNCTIONS_IN_LINE && (function = hottest_number(point, i)).place.name; i++) {
		g_autofree char *name = terminal_name_within(function.place.name, 40);
		g_autofree char *entry = g_strdup_printf("%s %s %s", i ? "," : "",
							 format_share(function.share).text, name);
		if (terminal_width_of(line->str) + terminal_width_of(entry) > TERMINAL_WIDTH - 22)
			break;
		g_string_append(line, entry);
	}
	if (line->len && !point->threads)
		fprintf(file, "  Hottest:%s\n", line->str);
	else if (line->len)
		fprintf(file, "  Hottest at %s %d:%s\n", point_option(point), point->threads,
			line->str);
}

void summary_print_allocators(FILE *file, const struct point *point)
{
	g_autoptr(Table) table = table_new();
	for (unsigned i = 0; i < MIN(MOST_FUNCTIONS, point->profile.allocators.len); i++) {
		const struct own_function *function = point->profile.allocators.items[i];
		table_start_row(table);
		table_number(table, "  bytes", "~%s", format_share(function->share).text);
		table_function(table, "allocated by", &function->place);
	}
	table_print_apart(table, file);
}

static void add_fault(GString *faults, double count, const char *kind)
{
	if (count > 0)
		g_string_append_printf(faults, ", %.0f %s", count, kind);
}

static void print_sampling_cost(FILE *file, const struct result *result)
{
	double slowdown = NAN;
	bool included = false;
	FOR_EACH(point, result->points) {
		slowdown = fmax(slowdown, point->profile.slowdown);
		included |= point_includes_sampling(point);
	}
	if (included)
		terminal_print(file, "  The result includes the sampling.");
	else if (isfinite(slowdown))
		terminal_print(file,
			       "  The profiled runs took %s%.2fx the time of the timed ones, and "
			       "are no part of the result.",
			       result->points.len > 1 ? "up to " : "", slowdown);
}

void summary_print_sampling(FILE *file, const struct result *result, bool only_faults)
{
	double samples = 0, lost = 0, throttled = 0, truncated = 0;
	FOR_EACH(point, result->points) {
		samples += fmax(0, point->profile.sampling.samples);
		lost += fmax(0, point->profile.sampling.lost);
		throttled += fmax(0, point->profile.sampling.throttled);
		truncated += fmax(0, point->profile.sampling.truncated);
	}
	g_autoptr(GString) faults = g_string_new(NULL);
	add_fault(faults, lost, "lost");
	add_fault(faults, throttled, "throttled");
	add_fault(faults, truncated, "truncated");
	const struct sampling_metrics *first = &result->points.items[0]->profile.sampling;
	if (!first->sampler || (only_faults && !faults->len))
		return;
	g_autofree char *rate =
		first->event ? g_strdup_printf("one per %s %s", format_number(first->period).text,
					       first->event)
			     : g_strdup_printf("%.0f Hz", floor(fmax(0, first->frequency)));
	terminal_print(file, "  %.0f sample%s (%s, %s)%s.", samples, samples == 1 ? "" : "s",
		       sampler_kind_names()[first->sampler], rate, faults->str);
	print_sampling_cost(file, result);
}
