#include "window/lines.h"

#include <math.h>

#include "base/error.h"
#include "base/pattern.h"
#include "window/figures.h"

/* One figure of --capture. */
struct capture {
	char *name;
	char *source;
	struct pattern *pattern;
	char *text; /* of the last match, or NULL */
	bool cuts_a_number;
};

struct lines {
	const struct settings *settings;
	struct pattern *start, *stop, *score;
	int starts_seen;
	bool has_stopped;
	bool open;
	bool saw_cut_line;
	GString *score_line; /* the last that matched, or NULL */
	GArray *captures;
};

static struct pattern *compile(const char *source)
{
	return source ? pattern_compile(source, NULL) : NULL;
}

static void clear_capture(void *item)
{
	struct capture *capture = item;
	g_free(capture->name);
	g_free(capture->source);
	pattern_free(capture->pattern);
	g_free(capture->text);
}

static GArray *compile_captures(const char *text)
{
	GArray *captures = g_array_new(false, false, sizeof(struct capture));
	g_array_set_clear_func(captures, clear_capture);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	for (char **line = lines; *line; line++) {
		size_t length = strcspn(*line, "=");
		struct capture capture = { g_strndup(*line, length), g_strdup(*line + length + 1),
					   compile(*line + length + 1) };
		g_array_append_val(captures, capture);
	}
	return captures;
}

struct lines *lines_new(const struct settings *settings)
{
	struct lines *lines = g_new(struct lines, 1);
	*lines = (struct lines){ settings,
				 compile(settings->start_on),
				 compile(settings->stop_on),
				 compile(settings->score),
				 .open = !settings->start_on,
				 .captures = compile_captures(settings->capture) };
	return lines;
}

static void free_line(GString *line)
{
	g_string_free(line, true);
}

void lines_free(struct lines *lines)
{
	g_clear_pointer(&lines->start, pattern_free);
	g_clear_pointer(&lines->stop, pattern_free);
	g_clear_pointer(&lines->score, pattern_free);
	g_clear_pointer(&lines->score_line, free_line);
	g_array_unref(lines->captures);
	g_free(lines);
}

enum output_watch lines_watch(const struct settings *settings)
{
	if (settings->start_on || settings->stop_on)
		return WATCH_LINES_ON_TIME;
	return settings->score || settings->capture ? WATCH_LINES : WATCH_NOTHING;
}

static bool matches(struct pattern *pattern, const char *line, size_t length)
{
	return pattern && pattern_search(pattern, line, (gssize)length);
}

static void take_captures(GArray *captures, const char *line, size_t length)
{
	for (guint i = 0; i < captures->len; i++) {
		struct capture *capture = &g_array_index(captures, struct capture, i);
		if (!matches(capture->pattern, line, length))
			continue;
		g_free(capture->text);
		capture->text = pattern_group(capture->pattern, 1);
		capture->cuts_a_number =
			figure_is_cut(capture->pattern, capture->source, line, length);
	}
}

bool lines_take(struct lines *lines, const char *line, size_t length)
{
	bool is_cut = length >= OUTPUT_LONGEST_LINE;
	lines->saw_cut_line |= is_cut;
	/* The cut may go through the number. */
	if (matches(lines->score, line, length) &&
	    !(is_cut && pattern_span(lines->score, 0)[1] == length)) {
		g_clear_pointer(&lines->score_line, free_line);
		lines->score_line = g_string_new_len(line, (gssize)length);
	}
	if (!is_cut)
		take_captures(lines->captures, line, length);
	if (lines->open) {
		lines->open = !matches(lines->stop, line, length);
		lines->has_stopped |= !lines->open;
	} else if (matches(lines->start, line, length)) {
		/* "The Nth" picks one phase; otherwise every match starts another window. */
		int nth = lines->settings->start_nth;
		lines->open = ++lines->starts_seen == nth || nth <= 1;
	}
	return lines->open;
}

static const char *note_on_cut_lines(const struct lines *lines)
{
	return lines->saw_cut_line ? "; only the first 64 MiB of a longer line were searched" : "";
}

char *lines_explain_no_start(const struct lines *lines)
{
	const struct settings *settings = lines->settings;
	if (lines->starts_seen == 0)
		return g_strdup_printf("no line of the output matched --start-on '%s'%s",
				       settings->start_on, note_on_cut_lines(lines));
	return g_strdup_printf("--start-on '%s' matched %d times, fewer than --start-nth %d",
			       settings->start_on, lines->starts_seen, settings->start_nth);
}

bool lines_lack_stop(const struct lines *lines)
{
	return lines->stop && !lines->has_stopped;
}

static const char *what_it_is_not(const char *text)
{
	if (isfinite(figure_parse_in(text, "ms")))
		return "a bare number: name the unit for its times, as with --unit ms";
	return strchr(text, ',') ? "clear: the comma may be decimal or mark thousands" : "a number";
}

bool lines_report_score(struct lines *lines, struct run *run, GError **error)
{
	g_autoptr(GString) line = g_steal_pointer(&lines->score_line);
	if (!lines->score)
		return true;
	g_autofree char *text = line && matches(lines->score, line->str, line->len)
					? pattern_group(lines->score, 1)
					: NULL;
	if (!text)
		return FAIL(error, "no line of the output matched --score '%s'%s",
			    lines->settings->score, note_on_cut_lines(lines));
	if (figure_is_cut(lines->score, lines->settings->score, line->str, line->len))
		return FAIL(error,
			    "--score captured \"%s\", which is only part of a number; "
			    "([\\d.,eE+-]+) takes all of one",
			    text);
	run->score = figure_parse_in(text, lines->settings->unit);
	if (!isfinite(run->score))
		return FAIL(error, "--score captured \"%s\", which is not %s", text,
			    what_it_is_not(text));
	g_free(run->after_score);
	run->after_score = figure_scale_at(line->str + pattern_span(lines->score, 1)[1]);
	return true;
}

void lines_report_captures(struct lines *lines, struct metrics *metrics)
{
	for (guint i = 0; i < lines->captures->len; i++) {
		struct capture *capture = &g_array_index(lines->captures, struct capture, i);
		g_autofree char *text = g_steal_pointer(&capture->text);
		double value = text && !capture->cuts_a_number ? figure_parse_in(text, "ms") : NAN;
		named_number_set(&metrics->captured, capture->name, isfinite(value) ? value : NAN);
		if (!isfinite(value))
			reason_set(&metrics->unavailable, capture->name, REASON_FAILED,
				   text ? "its --capture took no number, or only part of one"
					: "no line of the output matched its --capture");
	}
}
