/* Suggestions for a mistyped name. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <glib.h>

/* Insertions, deletions, replacements and swaps between two names. Case and -/_ do not count. */
size_t name_distance(const char *first, const char *second);

/*
 * The end of an error message: `; did you mean "a" or "b"?` with up to five names that are a few
 * typos away or contain the typed one, or "" if there is none. Names may repeat; a negative count
 * means that a NULL ends them.
 */
char *nearest_names(const char *typed, const char *const *names, gssize count);

#endif
