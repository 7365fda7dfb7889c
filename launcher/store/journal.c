/*
 * An entry is a line of JSON, followed by as many bytes of call trees as it says. A reader skips
 * runs that the result has already, so the file need not go in the same instant as it is outdated.
 */
#include "store/journal.h"

#include <unistd.h>

#include "analysis/point.h"
#include "base/error.h"
#include "store/result.h"

struct journal {
	const struct folder *folder;
	char *path;
	FILE *file;
	bool failed;
};

static char *path_of(const cJSON *result)
{
	return point_file_path(result, 0, "journal");
}

struct journal *journal_new(const struct folder *folder, const cJSON *result)
{
	struct journal *journal = g_new(struct journal, 1);
	*journal = (struct journal){ folder, path_of(result) };
	return journal;
}

void journal_free(struct journal *journal)
{
	g_clear_pointer(&journal->file, fclose);
	g_free(journal->path);
	g_free(journal);
}

bool journal_exists(const struct journal *journal)
{
	return folder_has(journal->folder, journal->path);
}

void journal_empty(struct journal *journal)
{
	g_clear_pointer(&journal->file, fclose);
	folder_remove(journal->folder, journal->path);
	journal->failed = false;
}

static bool append(struct journal *journal, cJSON *entry, GBytes *trees)
{
	if (!journal->file && !journal->failed) {
		int fd = folder_create_file(journal->folder, journal->path, NULL);
		if (fd >= 0 && !(journal->file = fdopen(fd, "w")))
			close(fd);
	}
	if (!journal->file) {
		journal->failed = true;
		return false;
	}
	size_t size = trees ? g_bytes_get_size(trees) : 0;
	json_set_number(entry, "bytes", (double)size);
	g_autofree char *line = cJSON_PrintUnformatted(entry);
	fprintf(journal->file, "%s\n", line);
	if (size)
		fwrite(g_bytes_get_data(trees, NULL), 1, size, journal->file);
	journal->failed = fflush(journal->file) != 0 || ferror(journal->file);
	if (journal->failed)
		g_clear_pointer(&journal->file, fclose);
	return !journal->failed;
}

bool journal_add_run(struct journal *journal, int threads, int number, const cJSON *run,
		     const struct run_profiles *profiles)
{
	g_autoptr(cJSON) entry = cJSON_CreateObject();
	json_set_number(entry, "thread_cnt", threads);
	json_set_number(entry, "number", number);
	cJSON_AddItemReferenceToObject(entry, "run", (cJSON *)run);
	g_autoptr(ProfileSet) set = profile_set_new();
	profile_set_add_run(set, profiles);
	g_autoptr(GBytes) trees = profile_set_pack(set, json_array(entry, "trees"));
	return append(journal, entry, trees);
}

bool journal_add_notes(struct journal *journal, const char *key, const cJSON *notes)
{
	g_autoptr(cJSON) entry = cJSON_CreateObject();
	cJSON_AddItemReferenceToObject(entry, key, (cJSON *)notes);
	return append(journal, entry, NULL);
}

/* What one thread count has, and gains. */
struct gain {
	int runs;
	struct profile_set *profiles; /* NULL until it gains a run */
};

static void gain_free(void *data)
{
	struct gain *gain = data;
	g_clear_pointer(&gain->profiles, profile_set_free);
	g_free(gain);
}

static bool replay_entry(cJSON *result, GHashTable *gains, cJSON *entry, const char *trees,
			 size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(json_note_keys); i++) {
		if (json_get(entry, json_note_keys[i]))
			json_copy(result, entry, json_note_keys[i]);
	}
	cJSON *run = json_members(entry, "run");
	if (!run)
		return true;
	int threads = json_count(entry, "thread_cnt");
	struct gain *gain = g_hash_table_lookup(gains, GINT_TO_POINTER(threads));
	if (!gain) {
		gain = g_new0(struct gain, 1);
		gain->runs = point_run_count(json_result_point(result, threads));
		g_hash_table_insert(gains, GINT_TO_POINTER(threads), gain);
	}
	if (json_count(entry, "number") != gain->runs + 1)
		return true;
	gain->runs++;
	json_result_add_run(result, threads, cJSON_DetachItemViaPointer(entry, run));
	if (!gain->profiles)
		gain->profiles = profile_set_new();
	return profile_set_add_packed(gain->profiles, json_items(entry, "trees"), trees, size);
}

/* A last entry that is cut short was being written, or its writer died: it is no damage. */
static bool replay_entries(cJSON *result, GHashTable *gains, GBytes *bytes)
{
	const char *at = g_bytes_get_data(bytes, NULL), *end = at + g_bytes_get_size(bytes);
	for (const char *newline; (newline = memchr(at, '\n', end - at));) {
		g_autofree char *line = g_utf8_make_valid(at, newline - at);
		g_autoptr(cJSON) entry = cJSON_Parse(line);
		double size = json_number(entry, "bytes");
		if (!(size >= 0) || !json_is_sound(entry))
			return false;
		at = newline + 1;
		if (size > (double)(end - at))
			break;
		if (!replay_entry(result, gains, entry, at, (size_t)size))
			return false;
		at += (size_t)size;
	}
	return true;
}

bool journal_replay(const struct folder *folder, cJSON *result, GError **error)
{
	g_autofree char *path = path_of(result);
	if (!folder_has(folder, path))
		return true;
	g_autoptr(GBytes) bytes = folder_read(folder, path, error);
	if (!bytes)
		return false;
	g_autoptr(GHashTable) gains = g_hash_table_new_full(NULL, NULL, NULL, gain_free);
	if (!replay_entries(result, gains, bytes))
		return FAIL(error, "%s/%s is damaged; remove it to do without the latest runs",
			    folder_path(folder), path);
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		const struct gain *gain =
			g_hash_table_lookup(gains, GINT_TO_POINTER(point_threads(point)));
		if (!gain || !gain->profiles)
			continue;
		if (!profile_set_add_stored(gain->profiles, folder, point, error))
			return false;
		profile_set_hold(gain->profiles, folder, result, point);
	}
	result_derive(result, NULL);
	return true;
}
