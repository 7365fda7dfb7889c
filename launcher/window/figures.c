#include "window/figures.h"

#include <math.h>

/* "1,234" could be a decimal comma; "1,234.5" and "1,234,567" cannot. */
static bool has_thousands_commas(const char *text)
{
	return pattern_matches("^[-+]?\\d{1,3}(,\\d{3}\\.\\d*|(,\\d{3}){2,}(\\.\\d*)?) *[kKMG]?$",
			       text);
}

double figure_parse(const char *text)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	g_auto(GStrv) groups = g_strsplit(copy, ",", has_thousands_commas(copy) ? 0 : 1);
	g_autofree char *plain = g_strjoinv("", groups);
	/* Fortran writes the exponent of a double with a D. */
	if (pattern_matches("^[-+]?[\\d.]+D[-+]\\d+$", plain))
		g_strdelimit(plain, "D", 'e');
	char *rest;
	double value = g_ascii_strtod(plain, &rest);
	if (rest == plain || !isfinite(value))
		return NAN;
	rest += strspn(rest, " ");
	static const char prefixes[] = "kMG";
	const char *prefix = *rest ? strchr(prefixes, *rest == 'K' ? 'k' : *rest) : NULL;
	if (prefix)
		return rest[1] ? NAN : value * pow(1000, (double)(prefix - prefixes + 1));
	return *rest ? NAN : value;
}

/* Clients such as wrk change the unit with the size of a time. */
double figure_parse_in(const char *text, const char *unit)
{
	static const struct {
		const char *suffix;
		double milliseconds;
	} units[] = { { "ns", 1e-6 }, { "us", 1e-3 }, { "µs", 1e-3 }, { "ms", 1 }, { "s", 1e3 } };
	double wanted = NAN;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		wanted = g_strcmp0(unit, units[i].suffix) == 0 ? units[i].milliseconds : wanted;
	g_autofree char *copy = g_strstrip(g_strdup(text));
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (g_str_has_suffix(copy, units[i].suffix)) {
			copy[strlen(copy) - strlen(units[i].suffix)] = '\0';
			return figure_parse(copy) * units[i].milliseconds / wanted;
		}
	}
	return figure_parse(copy);
}

/* A comma or point that the pattern matched, and may have meant, is taken to part two numbers. */
static bool starts_earlier(const char *before, const char *group, bool was_matched,
			   const char *source)
{
	if (*group == '+' || *group == '-')
		return pattern_matches("\\d[eED]$", before);
	if (!g_ascii_isdigit(*group))
		return false;
	if (pattern_matches("\\d([eE][-+]?|D[-+])?$|[1-9]0?m$", before))
		return true;
	if (!was_matched && pattern_matches("\\d[.,]$", before))
		return true;
	return pattern_matches("\\d[,'_]$", before) && pattern_matches("^\\d{3}(?!\\d)", group) &&
	       !strchr(source, before[strlen(before) - 1]);
}

static bool ends_later(const char *after, bool was_matched)
{
	return pattern_matches("^([eE][-+]?|D[-+])?\\d", after) ||
	       (!was_matched && pattern_matches("^([.,]\\d|['_]\\d{3})", after));
}

bool figure_is_cut(const struct pattern *pattern, const char *source, const char *line,
		   size_t length)
{
	const size_t *whole = pattern_span(pattern, 0), *group = pattern_span(pattern, 1), near = 4;
	if (!group || group[0] >= group[1])
		return false;
	size_t back = MIN(group[0], near);
	g_autofree char *before = g_strndup(line + group[0] - back, back);
	g_autofree char *start = g_strndup(line + group[0], MIN(group[1] - group[0], near));
	g_autofree char *after = g_strndup(line + group[1], MIN(length - group[1], near));
	return starts_earlier(before, start, whole[0] < group[0], source) ||
	       (g_ascii_isdigit(line[group[1] - 1]) && ends_later(after, whole[1] > group[1]));
}

char *figure_scale_at(const char *rest)
{
	g_autoptr(Pattern) scale =
		pattern_compile("^ ?([kKMGT](?=(?i:i?b(?:ytes|its?|ps)?|ops|flops?|iops|hz)?\\b)|"
				"(?:n|u|µ|m)?s(?=(?:ecs?|econds?)?\\b))",
				NULL);
	return pattern_search(scale, rest, -1) ? pattern_group(scale, 1) : g_strdup("");
}
