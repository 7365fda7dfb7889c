/*
 * An entry is a line of JSON, followed by as many bytes of call trees as it says. A reader skips
 * runs that the result has already, so a journal that outlives a whole write does no harm.
 */
#include "store/journal.h"

#include <unistd.h>

#include "analysis/derive.h"
#include "base/error.h"
#include "base/json.h"
#include "store/migration.h"
#include "store/model_json.h"

struct journal {
	const struct folder *folder;
	char *path;
	FILE *file;
	bool failed;
};

static char *path_of(const struct result *result)
{
	return point_file_path(result, 0, "journal");
}

struct journal *journal_new(const struct folder *folder, const struct result *result)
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

bool journal_add_run(struct journal *journal, int threads, int number, const struct run *run,
		     const struct run_profiles *profiles)
{
	g_autoptr(cJSON) entry = cJSON_CreateObject();
	json_set_number(entry, "thread_cnt", threads);
	json_set_number(entry, "number", number);
	json_set(entry, "run", model_to_json(run, run));
	g_autoptr(GBytes) trees = profiles_pack(profiles, json_array(entry, "trees"));
	return append(journal, entry, trees);
}

bool journal_add_notes(struct journal *journal, const struct notes *notes)
{
	g_autoptr(cJSON) entry = model_to_json(notes, notes);
	return append(journal, entry, NULL);
}

static bool replay_entry(const struct folder *folder, struct result *result, cJSON *entry,
			 GBytes *trees, GError **error)
{
	struct notes notes = { 0 };
	model_from_json(notes, &notes, entry);
	result_add_notes(result, &notes);
	model_clear(notes, &notes);

	cJSON *run = json_members(entry, "run");
	int threads = json_count(entry, "thread_cnt");
	struct point *point = result_point(result, threads);
	if (!run || json_number(entry, "number") != (point ? point->runs.len : 0) + 1)
		return true;
	migrate_run(run);
	point = result_ensure_point(result, threads);
	model_from_json(run, model_append(run, &point->runs), run);
	return profiles_add_packed(folder, point, json_items(entry, "trees"), trees, error);
}

/* A last entry that is cut short was being written, or its writer died: it is no damage. */
static bool replay_entries(const struct folder *folder, struct result *result, GBytes *bytes,
			   GError **error)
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
		g_autoptr(GBytes) trees = g_bytes_new_static(at, (size_t)size);
		if (!replay_entry(folder, result, entry, trees, error))
			return false;
		at += (size_t)size;
	}
	return true;
}

bool journal_replay(const struct folder *folder, struct result *result, GError **error)
{
	g_autofree char *path = path_of(result);
	if (!folder_has(folder, path))
		return true;
	g_autoptr(GBytes) bytes = folder_read(folder, path, error);
	if (!bytes)
		return false;
	if (!replay_entries(folder, result, bytes, error))
		return !(error && *error) &&
		       FAIL(error, "%s/%s is damaged; remove it to do without the latest runs",
			    folder_path(folder), path);
	FOR_EACH(point, result->points)
		profiles_list_hottest(point);
	result_derive(result, NULL);
	return true;
}
