#include "perf_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "range_index.h"

enum {
	MOST_CANDIDATES = 3
};

struct perf_map {
	struct range_index index; /* values are offsets in `names` */
	GString *names;
	jit_name_reader read_name;
};

void perf_map_free(struct perf_map *map)
{
	range_index_clear(&map->index);
	g_string_free(map->names, true);
	g_free(map);
}

static bool read_hex(char **text, uint64_t *number)
{
	*text += strspn(*text, " \t");
	if (!g_ascii_isxdigit(**text))
		return false;
	*number = g_ascii_strtoull(*text, text, 16);
	return **text == ' ' || **text == '\t';
}

static void add_line(struct perf_map *map, char *line)
{
	uint64_t start, size;
	if (g_str_has_prefix(line, "\xef\xbb\xbf"))
		line += 3;
	if (!read_hex(&line, &start) || !read_hex(&line, &size) || start + size <= start)
		return;
	const char *name = g_strstrip(line);
	if (!*name)
		return;
	range_index_add(&map->index, start, start + size, map->names->len);
	g_string_append_len(map->names, name, (gssize)strlen(name) + 1);
}

static void forget_names(struct module *jit)
{
	for (uint32_t i = 1; i <= jit->places.count; i++) {
		struct place *place = ((struct keyed_place *)id_set_at(&jit->places, i))->place;
		if (place->symbols)
			g_ptr_array_add(jit->symbolizer->retired,
					(void *)g_steal_pointer(&place->symbols));
	}
}

void module_set_perf_map(struct module *jit, int fd, jit_name_reader read_name)
{
	FILE *file = fdopen(fd, "r");
	if (!file) {
		close(fd);
		return;
	}
	g_clear_pointer(&jit->perf_map, perf_map_free);
	jit->perf_map = g_new0(struct perf_map, 1);
	jit->perf_map->names = g_string_new(NULL);
	jit->perf_map->read_name = read_name;
	char *line = NULL;
	size_t size = 0;
	while (getline(&line, &size, file) > 0)
		add_line(jit->perf_map, line);
	free(line);
	fclose(file);
	forget_names(jit);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The strings are the symbolizer's. */
static const char *shown_name(struct module *module, const struct range *range, const char **file)
{
	const struct perf_map *map = module->perf_map;
	const char *shown = map->names->str + range->value;
	struct jit_name name = { 0 };
	if (map->read_name && map->read_name(shown, &name))
		shown = name.function;
	shown = module_keep_string(module, shown);
	*file = module_keep_string(module, name.file);
	g_free(name.function);
	g_free(name.file);
	return shown;
}

char *perf_map_name(struct module *module, uint64_t address, const char **file)
{
	struct perf_map *map = module->perf_map;
	const char *names[MOST_CANDIDATES + 2] = { NULL };
	size_t count = 0;
	for (const struct range *range = map ? range_index_find(&map->index, address) : NULL;
	     range && count <= MOST_CANDIDATES;
	     range = range_index_next(&map->index, address, range)) {
		const char *name = shown_name(module, range, file);
		if (!g_strv_contains(names, name))
			names[count++] = name;
	}
	if (count > 1)
		*file = NULL;
	qsort(names, count, sizeof *names, by_text);
	if (count > MOST_CANDIDATES)
		names[MOST_CANDIDATES] = "others";
	if (count > 1)
		module_note(module,
			    "the runtime reused some addresses, and its perf map does not say "
			    "when, so some frames have several names and read \"one or another\"");
	return count ? g_strjoinv(" or ", (char **)names) : NULL;
}
