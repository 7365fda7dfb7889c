/* A damaged journal, replayed onto a result that has one run, and then written whole. */
#include <ftw.h>

#include "store/journal.h"
#include "store/model_json.h"
#include "store/result.h"
#include "store/result_writer.h"

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = g_dir_make_tmp("shumai-fuzz-XXXXXX", NULL);
	g_autoptr(Folder) folder = folder_open(path, NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static(size ? (const void *)data : "", size);
	folder_write_bytes(folder, "a.files/journal", bytes, NULL);
	g_autoptr(cJSON) json = cJSON_Parse(
		"{\"format\": 1, \"config\": {\"name\": \"a\"}, \"plan\": {\"file_name\": \"a\"},"
		"\"bench_results\": [{\"thread_cnt\": 1, \"runs\": [{\"status\": 0}]}]}");
	g_autoptr(Result) result = model_new(result);
	model_from_json(result, result, json);
	if (journal_replay(folder, result, NULL)) {
		struct result_writer *writer = result_writer_new(folder, result);
		g_assert_true(result_writer_finish(writer, NULL));
		g_assert_false(folder_has(folder, "a.files/journal"));
		result_writer_free(writer);
	}
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return 0;
}
