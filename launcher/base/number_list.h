/* Lists such as "0-3,8", as users write thread counts and the kernel writes CPUs. */
#ifndef BASE_NUMBER_LIST_H
#define BASE_NUMBER_LIST_H

#include <glib.h>

/* The kernel can be built for no more. */
enum {
	HIGHEST_CPU = 8191
};

/*
 * An array of int in the order written, with ranges spelled out. It is never empty, and each
 * number lies from `least` to `most` and occurs once.
 */
GArray *number_list_parse(const char *text, int least, int most, GError **error);

#endif
