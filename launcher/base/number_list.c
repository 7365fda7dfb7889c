#include "base/number_list.h"

#include "base/error.h"

#include <string.h>

static bool read_range(const char *item, int least, int most, gint64 range[2])
{
	g_auto(GStrv) ends = g_strsplit(item, strstr(item, "..") ? ".." : "-", 2);
	return g_ascii_string_to_signed(ends[0], 10, least, most, &range[0], NULL) &&
	       g_ascii_string_to_signed(ends[ends[1] ? 1 : 0], 10, range[0], most, &range[1], NULL);
}

static bool append_item(GArray *numbers, bool *seen, const char *item, int least, int most,
			GError **error)
{
	gint64 range[2];
	if (!read_range(item, least, most, range))
		return FAIL(error,
			    "\"%s\" is not a whole number from %d to %d, or a range like 1-4", item,
			    least, most);
	for (int number = (int)range[0]; number <= range[1]; number++) {
		if (seen[number])
			return FAIL(error, "%d is listed twice; list each number once", number);
		seen[number] = true;
		g_array_append_val(numbers, number);
	}
	return true;
}

GArray *number_list_parse(const char *text, int least, int most, GError **error)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
	g_autofree bool *seen = g_new0(bool, most + 1);
	g_auto(GStrv) items = g_strsplit_set(text, ", \t\n", -1);
	for (char **item = items; *item; item++)
		if (**item && !append_item(numbers, seen, *item, least, most, error))
			return NULL;
	if (!numbers->len) {
		(void)FAIL(error, "the list is empty; give at least one number");
		return NULL;
	}
	return g_steal_pointer(&numbers);
}
