/* Regular expressions: PCRE2, searched anywhere in text that need not be UTF-8. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include <glib.h>
#include <stdbool.h>

/* It remembers its last match, so one thread at a time may use it. */
struct pattern;

struct pattern *pattern_compile(const char *source, GError **error);
void pattern_free(struct pattern *pattern);
typedef struct pattern Pattern;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* A negative length means that a NUL ends the text. */
bool pattern_search(struct pattern *pattern, const char *text, gssize length);

/* One search with a pattern of our own, which must be valid. */
bool pattern_matches(const char *source, const char *text);

/* A copy of a capture group of the last search, whose text must still exist; NULL if unset. */
char *pattern_group(const struct pattern *pattern, unsigned group);
/* Where it starts and ends in that text; NULL if unset. Group 0 is the whole match. */
const size_t *pattern_span(const struct pattern *pattern, unsigned group);
unsigned pattern_group_count(const struct pattern *pattern);

#endif
