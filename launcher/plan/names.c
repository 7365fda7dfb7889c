#include "plan/names.h"

#include <stdbool.h>
#include <string.h>

/* Leaves room for suffixes within the 255 bytes that file systems allow. */
enum {
	LONGEST_FILE_NAME = 160
};

/* Each table maps a name to the number of times that it was asked for. */
struct names {
	GHashTable *configurations, *files;
};

struct names *names_new(void)
{
	struct names *names = g_new(struct names, 1);
	names->configurations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	names->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return names;
}

void names_free(struct names *names)
{
	g_hash_table_unref(names->configurations);
	g_hash_table_unref(names->files);
	g_free(names);
}

static unsigned count_request(GHashTable *taken, const char *name, bool ignore_case)
{
	g_autofree char *key = ignore_case ? g_utf8_casefold(name, -1) : g_strdup(name);
	unsigned *requests = g_hash_table_lookup(taken, key);
	if (!requests)
		g_hash_table_insert(taken, g_steal_pointer(&key), requests = g_new0(unsigned, 1));
	return ++*requests;
}

static char *claim(GHashTable *taken, const char *wanted, bool ignore_case)
{
	for (;;) {
		unsigned request = count_request(taken, wanted, ignore_case);
		if (request == 1)
			return g_strdup(wanted);
		g_autofree char *numbered = g_strdup_printf("%s+%u", wanted, request);
		if (count_request(taken, numbered, ignore_case) == 1)
			return g_steal_pointer(&numbered);
	}
}

char *names_claim(struct names *names, const char *wanted)
{
	return claim(names->configurations, *wanted ? wanted : "unnamed", false);
}

char *names_claim_file(struct names *names, const char *name)
{
	g_autoptr(GString) safe = g_string_new(NULL);
	for (; *name && safe->len < LONGEST_FILE_NAME; name = g_utf8_next_char(name)) {
		gunichar letter = g_utf8_get_char(name);
		/* At the start, a dot would hide the file and a dash make it an option. */
		bool keep = g_unichar_isalnum(letter) || (safe->len && strchr("-_.+", *name));
		g_string_append_unichar(safe, keep ? letter : '_');
	}
	return claim(names->files, safe->str, true);
}
