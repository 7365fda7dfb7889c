/* Numbers as programs print them. */
#ifndef WINDOW_FIGURES_H
#define WINDOW_FIGURES_H

#include "base/pattern.h"

/* "1,234.5", "2.5M" or "1e6"; NAN if the text is anything else. */
double figure_parse(const char *text);
/* The same, but a time such as "450us" is converted to `unit`, if that is one of time. */
double figure_parse_in(const char *text, const char *unit);

/*
 * After a match of `pattern`, whose text is `source`: whether the number goes on beside the first
 * group, as "1.5e+06" does beside "06".
 */
bool figure_is_cut(const struct pattern *pattern, const char *source, const char *line,
		   size_t length);
/* The prefix or the unit of time that follows a number: "k" for " kB/s", and "" for " ops/s". */
char *figure_scale_at(const char *rest);

#endif
