/* Reads an option's value. The command line and the config both come here as text. */
#include "base/error.h"
#include "base/nearest.h"
#include "base/number_list.h"
#include "base/pattern.h"
#include "base/quoting.h"
#include "plan/options.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define LONGEST_SECONDS 1e7

/* Above this, a bare number is more likely meant as a percentage than as a share. */
#define LARGEST_BARE_SHARE 0.2

struct suffix {
	const char *text;
	double factor;
};

static const struct suffix multiples[] = {
	{ "", 1 }, { "k", 1e3 }, { "K", 1e3 }, { "M", 1e6 }, { "G", 1e9 }, { "T", 1e12 }, { NULL },
};
static const struct suffix time_units[] = {
	{ "", 1 },   { "s", 1 },    { "ms", 1e-3 }, { "us", 1e-6 },
	{ "m", 60 }, { "min", 60 }, { "h", 3600 },  { NULL },
};
static const struct suffix share_units[] = { { "", 1 }, { "%", 0.01 }, { NULL } };

/* NAN unless the text is a finite number with one of the suffixes. */
static double scaled_number(const char *text, const struct suffix *suffixes)
{
	char *end;
	double number = g_ascii_strtod(text, &end);
	if (end == text)
		return NAN;
	end += strspn(end, " ");
	for (; suffixes->text; suffixes++)
		if (strcmp(end, suffixes->text) == 0 && isfinite(number * suffixes->factor))
			return number * suffixes->factor;
	return NAN;
}

/* The place of a word among "a|b|c", in any case; -1 if it is not there. */
static int place_among(const char *choices, const char *word)
{
	g_auto(GStrv) words = g_strsplit(choices, "|", -1);
	for (int i = 0; words[i]; i++)
		if (g_ascii_strcasecmp(words[i], word) == 0)
			return i;
	return -1;
}

static bool read_switch(const char *text, bool *value, GError **error)
{
	int place = place_among("false|true|no|yes|off|on|0|1", text);
	*value = place % 2;
	return place >= 0 ||
	       FAIL(error, "\"%s\" is neither true nor false; write one of them", text);
}

static bool read_count(const struct run_option *option, const char *text, int *value,
		       GError **error)
{
	double number = scaled_number(text, multiples);
	if (!(number >= option->least && number <= option->most && number == floor(number)))
		return FAIL(error, "\"%s\" will not do; give a whole number from %d to %d", text,
			    option->least, option->most);
	*value = (int)number;
	return true;
}

static bool read_count_or_all(const struct run_option *option, const char *text, int *value,
			      GError **error)
{
	*value = PROFILE_RUNS_ALL;
	return g_ascii_strcasecmp(text, "all") == 0 || read_count(option, text, value, NULL) ||
	       FAIL(error, "\"%s\" will not do; give all, or a whole number from %d to %d", text,
		    option->least, option->most);
}

static bool read_seconds(const struct run_option *option, const char *text, double *value,
			 GError **error)
{
	*value = scaled_number(text, time_units);
	if ((option->least ? *value > 0 : *value >= 0) && *value <= LONGEST_SECONDS)
		return true;
	return FAIL(
		error,
		"\"%s\" will not do; give seconds %s 0 and up to %.0f, such as 1.5, 200ms or 2min",
		text, option->least ? "above" : "from", LONGEST_SECONDS);
}

static bool read_amount(const char *text, double *value, GError **error)
{
	*value = scaled_number(text, multiples);
	return *value > 0 ||
	       FAIL(error, "\"%s\" will not do; give a number above 0, such as 5000 or 2.5M", text);
}

bool option_read_share(const char *text, double *value, GError **error)
{
	*value = scaled_number(text, share_units);
	if (*value > 0 && *value <= (strchr(text, '%') ? 1 : LARGEST_BARE_SHARE))
		return true;
	return FAIL(error, "\"%s\" will not do; give a percentage with its sign, such as \"1%%\"",
		    text);
}

static bool read_choice(const struct run_option *option, const char *text, int *value,
			GError **error)
{
	*value = place_among(option->flag.value, text);
	if (*value >= 0)
		return true;
	g_auto(GStrv) choices = g_strsplit(option->flag.value, "|", -1);
	g_autofree char *near = nearest_names(text, (const char **)choices, -1);
	return FAIL(error, "\"%s\" is not one of %s%s", text, option->flag.value, near);
}

static int compare_counts(const void *first, const void *second)
{
	return *(const int *)first - *(const int *)second;
}

static bool read_numbers(const struct run_option *option, const char *text, GArray *value,
			 GError **error)
{
	g_autoptr(GArray) counts = number_list_parse(text, option->least, option->most, error);
	if (!counts)
		return false;
	if (counts->len > option->longest)
		return FAIL(error, "%u numbers are too many; list at most %u", counts->len,
			    option->longest);
	g_array_sort(counts, compare_counts);
	g_array_set_size(value, 0);
	g_array_append_vals(value, counts->data, counts->len);
	return true;
}

static bool read_shard(const char *text, struct plan *plan, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, "/", 2);
	gint64 index, count;
	if (g_strv_length(parts) != 2 ||
	    !g_ascii_string_to_signed(parts[1], 10, 1, INT_MAX, &count, NULL) ||
	    !g_ascii_string_to_signed(parts[0], 10, 0, count - 1, &index, NULL))
		return FAIL(error, "\"%s\" will not do; give I/N with I from 0 to N-1, such as 0/4",
			    text);
	plan->shard = (int)index;
	plan->shard_count = (int)count;
	return true;
}

static bool check_pattern(const struct run_option *option, const char *text, GError **error)
{
	g_autoptr(Pattern) pattern = pattern_compile(text, error);
	if (!pattern)
		return false;
	if (pattern_group_count(pattern) < (unsigned)option->least)
		return FAIL(error,
			    "\"%s\" has no capture group; put the number in parentheses, "
			    "as in '([\\d.]+) ops/s'",
			    text);
	return true;
}

static bool check_captures(const struct run_option *option, const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (!pattern_matches("^[\\w.%-]+=", *line))
			return FAIL(error,
				    "\"%s\" will not do; give a name and a pattern, as in "
				    "p99='99%%: ([\\d.]+)'",
				    *line);
		if (!check_pattern(option, strchr(*line, '=') + 1, error))
			return false;
	}
	return true;
}

static bool check_command(const char *text, GError **error)
{
	g_auto(GStrv) words = command_line_split(text, error);
	return words != NULL;
}

static bool check_cpus(const char *text, GError **error)
{
	g_autoptr(GArray) cpus = number_list_parse(text, 0, HIGHEST_CPU, error);
	return cpus != NULL;
}

static bool check_placement(const char *text, GError **error)
{
	if (place_among("compact|spread", text) >= 0)
		return true;
	if (g_ascii_isalpha(*text))
		return FAIL(error, "\"%s\" will not do; give compact, spread or CPUs like 0-3,8",
			    text);
	return check_cpus(text, error);
}

/* "a, b" and "a b" become "a,b". */
static char *joined_by_commas(const char *text)
{
	g_auto(GStrv) items = g_strsplit_set(text, ", \t\n", -1);
	GString *joined = g_string_new(NULL);
	for (char **item = items; *item; item++)
		if (**item)
			g_string_append_printf(joined, "%s%s", joined->len ? "," : "", *item);
	return g_string_free(joined, false);
}

static bool keep_text(char **member, char *text, GError **error)
{
	g_free(*member);
	*member = text;
	return *text || FAIL(error, "the value is empty; give one, or leave the option out");
}

bool option_set(const struct run_option *option, void *owner, const char *text, GError **error)
{
	void *member = (char *)owner + option->offset;
	g_autofree char *word = g_strstrip(g_strdup(text));
	switch (option->kind) {
	case OPTION_SWITCH:
		return read_switch(word, member, error);
	case OPTION_COUNT:
		return read_count(option, word, member, error);
	case OPTION_COUNT_OR_ALL:
		return read_count_or_all(option, word, member, error);
	case OPTION_SECONDS:
		return read_seconds(option, word, member, error);
	case OPTION_AMOUNT:
		return read_amount(word, member, error);
	case OPTION_SHARE:
		return option_read_share(word, member, error);
	case OPTION_CHOICE:
		return read_choice(option, word, member, error);
	case OPTION_NUMBERS:
		return read_numbers(option, word, *(GArray **)member, error);
	case OPTION_SHARD:
		return read_shard(word, owner, error);
	case OPTION_TEXT:
		return keep_text(member, g_strdup(text), error);
	case OPTION_WORD:
		return read_choice(option, word, &(int){ 0 }, error) &&
		       keep_text(member, g_ascii_strdown(word, -1), error);
	case OPTION_PATTERN:
		return keep_text(member, g_strdup(text), error) &&
		       check_pattern(option, text, error);
	case OPTION_NAMES:
		return keep_text(member, joined_by_commas(word), error);
	case OPTION_COMMAND:
		return keep_text(member, g_strdup(text), error) && check_command(text, error);
	case OPTION_CAPTURES:
		return keep_text(member, g_strdup(text), error) &&
		       check_captures(option, text, error);
	case OPTION_CPUS:
		return check_cpus(word, error) && keep_text(member, joined_by_commas(word), error);
	case OPTION_PLACEMENT: {
		g_autofree char *lower = g_ascii_strdown(word, -1);
		return check_placement(word, error) &&
		       keep_text(member, joined_by_commas(lower), error);
	}
	}
	g_assert_not_reached();
}
