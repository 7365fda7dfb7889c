#include "report/chart.h"

#include "analysis/point.h"
#include "base/error.h"
#include "base/format.h"
#include "flamegraph/printable.h"

/* Lengths are in points. A column of the ACM's and the IEEE's papers is at least 240 wide. */
enum {
	WIDTH = 240,
	PLOT_LEFT = 36,
	PLOT_RIGHT = WIDTH - 8,
	PLOT_HEIGHT = 120,
	BELOW_PLOT = 26,
	FONT_SIZE = 8,
	LINE_HEIGHT = 10,
	SAMPLE_LENGTH = 20,
	MOST_NAME_CHARACTERS = 44,
	CURVE_STEPS = 32,
};
static const double CHARACTER_WIDTH = 0.57 * FONT_SIZE;
/* An interval or the ideal line leaves the plot this far above the highest value. */
static const double HEADROOM = 1.5;

#define CIRCLE "m-2.3 0a2.3 2.3 0 1 0 4.6 0a2.3 2.3 0 1 0 -4.6 0z"
#define SQUARE "m-2 -2h4v4h-4z"
#define TRIANGLE "m0 -2.8l2.6 4.6h-5.2z"
#define DIAMOND "m0 -2.8l2.8 2.8l-2.8 2.8l-2.8 -2.8z"
#define IDEAL_STROKE "stroke=\"currentColor\" stroke-dasharray=\"1 1.5\""

/* `name` is that of the colour in page/base.css which takes its place in the page. */
struct ink {
	const char *name, *color;
};

static const struct ink TEXT_INK = { "text", "#000000" }, GRID_INK = { "rule", "#dddddd" },
			IDEAL_INK = { "muted", "#666666" };

/* Each has its own marker, so no two differ by colour alone. */
static const struct line_style {
	struct ink ink;
	const char *dashes, *marker;
	bool is_hollow;
} styles[CHART_MOST_RESULTS] = {
	{ { "series-0", "#0b62a4" }, "none", CIRCLE },
	{ { "series-1", "#b8480a" }, "4 2", SQUARE, true },
	{ { "series-2", "#0a7551" }, "none", TRIANGLE },
	{ { "series-3", "#a3407a" }, "6 2 1 2", DIAMOND, true },
	{ { "series-4", "#8a6500" }, "4 2", CIRCLE, true },
	{ { "series-5", "#2a86b8" }, "none", SQUARE },
	{ { "series-6", "#555555" }, "6 2 1 2", TRIANGLE, true },
	{ { "series-7", "#000000" }, "4 2", DIAMOND },
};

/* One line: the points of a result that were measured on the same hardware. */
struct chart_series {
	const struct result *result;
	const char *hardware;
	const struct line_style *style;
};

struct chart {
	FILE *out;
	const struct result_list *results;
	enum chart_quantity quantity;
	GArray *series; /* of struct chart_series */
	int most_threads;
	double least, most, step; /* of the vertical axis */
	double top, bottom;	  /* of the plot */
};

static struct estimate plotted(const struct chart *chart, const struct point *point)
{
	const struct summary *summary = &point->summary;
	if (!point->threads)
		return (struct estimate){ NAN, NAN, NAN };
	if (chart->quantity == CHART_RESULT)
		return point_median(point);
	return (struct estimate){ summary->speedup, summary->speedup_low, summary->speedup_high };
}

static GArray *find_series(const struct result_list *results)
{
	GArray *all = g_array_new(false, false, sizeof(struct chart_series));
	FOR_EACH(result, *results) {
		g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
		FOR_EACH(point, result->points) {
			struct chart_series series = { result, point->hardware,
						       &styles[all->len % G_N_ELEMENTS(styles)] };
			if (g_hash_table_add(seen, point->hardware ?: ""))
				g_array_append_val(all, series);
		}
	}
	return all;
}

/* What perfect scaling from the lowest thread count would give; NAN if there is no speed-up. */
static double ideal_at(const struct chart *chart, const struct result *result, double threads)
{
	const struct point *baseline = result_point(result, result->scaling.baseline);
	if (!baseline || !isfinite(baseline->summary.speedup) || result->points.len < 2)
		return NAN;
	double factor = threads / baseline->threads;
	if (chart->quantity == CHART_SPEEDUP)
		return factor;
	return baseline->summary.median * (result->measure.lower_is_better ? 1 / factor : factor);
}

static void choose_ticks(struct chart *chart, double least, double most)
{
	double rough = (most > least ? most - least : 1) / 6, power = pow(10, floor(log10(rough)));
	double leading = rough / power;
	chart->step = power * (leading > 5 ? 10 : leading > 2 ? 5 : leading > 1 ? 2 : 1);
	chart->least = chart->step * floor(least / chart->step);
	chart->most = fmax(chart->step * ceil(most / chart->step), chart->least + chart->step);
}

/* Returns whether there is anything to draw. The axes include 0, and thread counts that failed. */
static bool fit_axes(struct chart *chart)
{
	double least = 0, most = 0, reach = 0;
	bool has_values = false;
	FOR_EACH(result, *chart->results) {
		FOR_EACH(point, result->points) {
			struct estimate y = plotted(chart, point);
			chart->most_threads = MAX(chart->most_threads, point->threads);
			if (!isfinite(y.value))
				continue;
			has_values = true;
			least = fmin(least, y.value);
			most = fmax(most, y.value);
			reach = fmax(reach, fmax(y.high, ideal_at(chart, result, point->threads)));
		}
	}
	choose_ticks(chart, least, fmax(most, fmin(reach, HEADROOM * most)));
	return has_values && chart->most_threads && isnormal(chart->most - chart->least);
}

static double x_of(const struct chart *chart, double threads)
{
	return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT - 4) * threads / chart->most_threads;
}

static double y_of(const struct chart *chart, double value)
{
	double share = (value - chart->least) / (chart->most - chart->least);
	return chart->bottom - PLOT_HEIGHT * CLAMP(share, 0, 1);
}

/* Opens a group, in which "currentColor" is the ink's. */
static void open_ink(FILE *out, const struct ink *ink)
{
	fprintf(out, "<g data-color=\"%s\" color=\"%s\" fill=\"currentColor\">\n", ink->name,
		ink->color);
}

static void close_ink(FILE *out)
{
	fputs("</g>\n", out);
}

static char *as_markup(const char *text)
{
	g_autofree char *shown = printable(text);
	return g_markup_escape_text(shown, -1);
}

static void put_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
	g_autofree char *escaped = as_markup(text);
	fprintf(out, "<text x=\"%.2f\" y=\"%.2f\" %s>%s</text>\n", x, y, attributes, escaped);
}

/* Sets `scale` to what 1 on the axis stands for. */
static char *axis_title(const struct chart *chart, double *scale)
{
	static const char *const times[] = { "ns", "µs", "ms", "s" };
	static const char *const multiples[] = { "", "thousand ", "million ", "billion " };
	const struct result *first = chart->results->items[0];
	const char *unit = g_strcmp0(first->unit, "us") == 0 ? "µs" : first->unit ?: "";
	int power = (int)floor(log10(fmax(chart->most, -chart->least) / 2) / 3);
	*scale = 1;
	if (chart->quantity == CHART_SPEEDUP)
		return g_strdup("Speed-up");
	for (int given = 0; given < (int)G_N_ELEMENTS(times); given++) {
		if (!g_str_equal(unit, times[given]))
			continue;
		int shown = CLAMP(given + power, 0, 3);
		*scale = pow(1000, shown - given);
		return g_strdup_printf("Time (%s)", times[shown]);
	}
	power = CLAMP(power, 0, 3);
	*scale = pow(1000, power);
	return first->measure.kind == MEASURE_RATE
		       ? g_strdup_printf("Throughput (%s%s)", multiples[power], unit)
		       : g_strconcat(multiples[power], unit, NULL);
}

static void put_vertical_axis(const struct chart *chart)
{
	double scale;
	g_autofree char *title = axis_title(chart, &scale);
	put_text(chart->out, -(chart->top + chart->bottom) / 2, FONT_SIZE,
		 "transform=\"rotate(-90)\" text-anchor=\"middle\"", title);
	for (long tick = lround(chart->least / chart->step);
	     tick <= lround(chart->most / chart->step); tick++) {
		double value = (double)tick * chart->step, y = y_of(chart, value);
		g_autofree char *label = g_strdup_printf("%g", value / scale);
		open_ink(chart->out, &GRID_INK);
		fprintf(chart->out, "<path d=\"M%d %.2fH%d\" stroke=\"currentColor\"/>\n",
			PLOT_LEFT, y, PLOT_RIGHT);
		close_ink(chart->out);
		put_text(chart->out, PLOT_LEFT - 3, y + 0.35 * FONT_SIZE, "text-anchor=\"end\"",
			 label);
	}
}

/* The highest thread count below `limit` that any result has, or 0. */
static int count_below(const struct chart *chart, int limit)
{
	int found = 0;
	FOR_EACH(result, *chart->results) {
		FOR_EACH(point, result->points)
			found = point->threads < limit ? MAX(found, point->threads) : found;
	}
	return found;
}

/* Each thread count gets a tick, and a label where there is room. */
static void put_horizontal_axis(const struct chart *chart)
{
	fprintf(chart->out,
		"<path d=\"M%d %.2fV%.2fH%d\" fill=\"none\" stroke=\"currentColor\"/>\n", PLOT_LEFT,
		chart->top, chart->bottom, PLOT_RIGHT);
	double free_until = INFINITY;
	for (int count = chart->most_threads; count; count = count_below(chart, count)) {
		g_autofree char *label = g_strdup_printf("%d", count);
		double x = x_of(chart, count), half = (double)strlen(label) * CHARACTER_WIDTH / 2;
		fprintf(chart->out, "<path d=\"M%.2f %.2fv2.5\" stroke=\"currentColor\"/>\n", x,
			chart->bottom);
		if (x + half > free_until)
			continue;
		put_text(chart->out, x, chart->bottom + 11, "text-anchor=\"middle\"", label);
		free_until = x - half - 2;
	}
	put_text(chart->out, (PLOT_LEFT + PLOT_RIGHT) / 2.0, chart->bottom + BELOW_PLOT - 4,
		 "text-anchor=\"middle\"",
		 chart->results->items[0]->plan.counts_clients ? "Clients" : "Threads");
}

/* An ideal time is a curve that falls. Any other ideal is straight, and ends at the plot's top. */
static void put_ideal(const struct chart *chart, const struct result *result)
{
	double first = result->scaling.baseline, last = chart->most_threads;
	double highest = ideal_at(chart, result, last);
	if (isnan(highest))
		return;
	if (highest > chart->most)
		last *= chart->most / highest;
	int steps = chart->quantity == CHART_RESULT && result->measure.lower_is_better ? CURVE_STEPS
										       : 1;
	fputs("<polyline class=\"ideal\" fill=\"none\" " IDEAL_STROKE " points=\"", chart->out);
	for (int step = 0; step <= steps; step++) {
		double threads = first * pow(last / first, 1.0 * step / steps);
		fprintf(chart->out, "%.2f,%.2f ", x_of(chart, threads),
			y_of(chart, ideal_at(chart, result, threads)));
	}
	fputs("\"/>\n", chart->out);
}

static void put_marker(FILE *out, const struct line_style *style, double x, double y,
		       const char *tooltip)
{
	g_autofree char *escaped = as_markup(tooltip);
	fprintf(out,
		"<path class=\"marker\" d=\"M%.2f %.2f%s\" stroke=\"currentColor\"%s>"
		"<title>%s</title></path>\n",
		x, y, style->marker, style->is_hollow ? " fill=\"#fff\"" : "", escaped);
}

static void open_line(FILE *out, const struct line_style *style)
{
	fprintf(out,
		"<path fill=\"none\" stroke=\"currentColor\" stroke-width=\"1\" "
		"stroke-dasharray=\"%s\" d=\"",
		style->dashes);
}

/* An end that lies outside the plot has no cap. */
static void put_interval(const struct chart *chart, double x, struct estimate y)
{
	if (!(y.low < y.high))
		return;
	fprintf(chart->out, "<path class=\"interval\" stroke=\"currentColor\" d=\"M%.2f %.2fV%.2f",
		x, y_of(chart, y.low), y_of(chart, y.high));
	if (y.low >= chart->least)
		fprintf(chart->out, "M%.2f %.2fh4", x - 2, y_of(chart, y.low));
	if (y.high <= chart->most)
		fprintf(chart->out, "M%.2f %.2fh4", x - 2, y_of(chart, y.high));
	fputs("\"/>\n", chart->out);
}

static struct estimate in_series(const struct chart *chart, const struct chart_series *series,
				 const struct point *point)
{
	return g_strcmp0(point->hardware, series->hardware) == 0
		       ? plotted(chart, point)
		       : (struct estimate){ NAN, NAN, NAN };
}

/* The line breaks at a thread count that has no result. */
static void put_series(const struct chart *chart, const struct chart_series *series)
{
	const struct result *result = series->result;
	const char *unit = chart->quantity == CHART_RESULT ? result->unit : NULL;
	bool continues = false;
	open_ink(chart->out, &series->style->ink);
	open_line(chart->out, series->style);
	FOR_EACH(point, result->points) {
		double value = in_series(chart, series, point).value;
		if (isfinite(value))
			fprintf(chart->out, "%c%.2f %.2f", continues ? 'L' : 'M',
				x_of(chart, point->threads), y_of(chart, value));
		continues = isfinite(value);
	}
	fputs("\"/>\n", chart->out);
	FOR_EACH(point, result->points) {
		struct estimate y = in_series(chart, series, point);
		if (!isfinite(y.value))
			continue;
		double x = x_of(chart, point->threads);
		put_interval(chart, x, y);
		put_marker(chart->out, series->style, x, y_of(chart, y.value),
			   format_result(y.value, unit).text);
	}
	close_ink(chart->out);
}

/* A long name loses its middle: the benchmark stands at its start, the parameters at its end. */
static char *legend_name(const char *name)
{
	char *shown = printable(name);
	long length = g_utf8_strlen(shown, -1), kept = MOST_NAME_CHARACTERS / 4;
	if (length <= MOST_NAME_CHARACTERS)
		return shown;
	g_autofree char *whole = shown, *start = g_utf8_substring(shown, 0, kept);
	return g_strconcat(start, "…", g_utf8_offset_to_pointer(whole, length - 3 * kept + 1),
			   NULL);
}

/* Entries flow like words, and `at` is where the next may start. NULL is the ideal line's style. */
static void put_legend_entry(FILE *out, double at[2], const char *name,
			     const struct line_style *style)
{
	g_autofree char *label = legend_name(name);
	double width = SAMPLE_LENGTH + 3 + (double)g_utf8_strlen(label, -1) * CHARACTER_WIDTH;
	if (at[0] + width > WIDTH) {
		at[0] = FONT_SIZE;
		at[1] += LINE_HEIGHT;
	}
	open_ink(out, style ? &style->ink : &IDEAL_INK);
	if (style)
		open_line(out, style);
	else
		fputs("<path " IDEAL_STROKE " d=\"", out);
	fprintf(out, "M%.2f %.2fh%d\"/>\n", at[0], at[1], SAMPLE_LENGTH);
	if (style)
		put_marker(out, style, at[0] + SAMPLE_LENGTH / 2.0, at[1], name);
	close_ink(out);
	put_text(out, at[0] + SAMPLE_LENGTH + 3, at[1] + 0.35 * FONT_SIZE, "", label);
	at[0] += width + FONT_SIZE;
}

/* The legend's elements. The plot goes below them, so this sets its place. */
static char *lay_out_legend(struct chart *chart)
{
	char *elements;
	size_t size;
	FILE *out = open_memstream(&elements, &size);
	double at[2] = { FONT_SIZE, LINE_HEIGHT / 2.0 };
	bool has_ideal = false;
	for (guint i = 0; i < chart->series->len; i++) {
		const struct chart_series *series =
			&g_array_index(chart->series, struct chart_series, i);
		g_autofree char *name =
			g_strjoin(", ", result_name(series->result), series->hardware, NULL);
		put_legend_entry(out, at, name, series->style);
		has_ideal |= !isnan(ideal_at(chart, series->result, 1));
	}
	if (has_ideal)
		put_legend_entry(out, at, "ideal", NULL);
	fclose(out);
	chart->top = at[1] + LINE_HEIGHT + 4;
	chart->bottom = chart->top + PLOT_HEIGHT;
	return elements;
}

static bool check_results(const struct chart *chart, GError **error)
{
	const struct result *first = chart->results->items[0];
	if (chart->results->len > G_N_ELEMENTS(styles))
		return FAIL(error,
			    "a chart holds %zu configurations, not %u; choose one with --name",
			    G_N_ELEMENTS(styles), chart->results->len);
	FOR_EACH(result, *chart->results) {
		if (chart->quantity == CHART_RESULT && g_strcmp0(result->unit, first->unit) != 0)
			return FAIL(error,
				    "the results are in %s and in %s; chart them with --speedup, "
				    "or choose one with --name",
				    first->unit, result->unit);
	}
	return true;
}

bool chart_write(const struct result_list *results, enum chart_quantity quantity, FILE *out,
		 GError **error)
{
	g_autoptr(GArray) series = find_series(results);
	struct chart chart = { out, results, quantity, series };
	if (!check_results(&chart, error))
		return false;
	if (!fit_axes(&chart))
		return FAIL(error,
			    "no count has a %s; a chart needs a sweep such as -t 1,2,4 or "
			    "--clients 1,4",
			    quantity == CHART_SPEEDUP ? "speed-up" : "result");
	g_autofree char *legend = lay_out_legend(&chart);
	double height = chart.bottom + BELOW_PLOT;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%dpt\" height=\"%gpt\" "
		"viewBox=\"0 0 %d %g\" font-family=\"Helvetica, Arial, sans-serif\" "
		"font-size=\"%d\" stroke-width=\"0.6\">\n"
		"<desc>Medians of the runs, with 95%% intervals.</desc>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, FONT_SIZE);
	open_ink(out, &TEXT_INK);
	fputs(legend, out);
	put_vertical_axis(&chart);
	put_horizontal_axis(&chart);
	close_ink(out);
	open_ink(out, &IDEAL_INK);
	FOR_EACH(result, *results)
		put_ideal(&chart, result);
	close_ink(out);
	for (guint i = 0; i < series->len; i++)
		put_series(&chart, &g_array_index(series, struct chart_series, i));
	fputs("</svg>\n", out);
	return true;
}
