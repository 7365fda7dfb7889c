#include "base/nearest.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_SUGGESTIONS = 5,
	MAX_TYPOS = 3,
	SHORTEST_FRAGMENT = 3,
};

struct candidate {
	const char *name;
	size_t cost;
};

static bool same_letter(char first, char second)
{
	return g_ascii_tolower(first == '-' ? '_' : first) ==
	       g_ascii_tolower(second == '-' ? '_' : second);
}

size_t name_distance(const char *first, const char *second)
{
	size_t height = strlen(first), width = strlen(second) + 1;
	g_autofree size_t *rows = g_new0(size_t, 3 * width);
	for (size_t j = 0; j < width; j++)
		rows[j] = j;
	for (size_t i = 1; i <= height; i++) {
		size_t *row = rows + i % 3 * width;
		const size_t *above = rows + (i + 2) % 3 * width;
		const size_t *two_above = rows + (i + 1) % 3 * width;
		row[0] = i;
		for (size_t j = 1; j < width; j++) {
			size_t replaced = above[j - 1] + !same_letter(first[i - 1], second[j - 1]);
			size_t skipped = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(replaced, skipped);
			if (i > 1 && j > 1 && same_letter(first[i - 1], second[j - 2]) &&
			    same_letter(first[i - 2], second[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[height % 3 * width + width - 1];
}

/* Lower is nearer, and G_MAXSIZE not near at all. Any typo ranks before any longer name. */
static size_t cost_of(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed), length = strlen(name);
	size_t allowed = CLAMP(typed_length / 3, 1, MAX_TYPOS);
	if (length <= typed_length + allowed && typed_length <= length + allowed) {
		size_t distance = name_distance(typed, name);
		if (distance <= allowed)
			return distance;
	}
	if (typed_length >= SHORTEST_FRAGMENT && strcasestr(name, typed))
		return MAX_TYPOS + length;
	return G_MAXSIZE;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *first = left, *second = right;
	if (first->cost != second->cost)
		return first->cost < second->cost ? -1 : 1;
	return strcmp(first->name, second->name);
}

char *nearest_names(const char *typed, const char *const *names, gssize count)
{
	g_autoptr(GArray) near = g_array_new(false, false, sizeof(struct candidate));
	for (gssize i = 0; count < 0 ? names[i] != NULL : i < count; i++) {
		struct candidate candidate = { names[i], cost_of(typed, names[i]) };
		if (candidate.cost != G_MAXSIZE)
			g_array_append_val(near, candidate);
	}
	g_array_sort(near, compare_candidates);

	const char *best[MAX_SUGGESTIONS];
	size_t found = 0;
	for (size_t i = 0; i < near->len && found < MAX_SUGGESTIONS; i++) {
		const char *name = g_array_index(near, struct candidate, i).name;
		if (!found || strcmp(name, best[found - 1]) != 0)
			best[found++] = name;
	}

	GString *text = g_string_new(found ? "; did you mean " : "");
	for (size_t i = 0; i < found; i++) {
		const char *after = i + 1 == found ? "?" : i + 2 == found ? " or " : ", ";
		g_string_append_printf(text, "\"%s\"%s", best[i], after);
	}
	return g_string_free(text, false);
}
