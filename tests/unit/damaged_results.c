/* Whatever text or list a result lacks, nothing that reads it crashes. */
#include "damaged_results.h"

static void test_full_result(void)
{
	for (int i = 0; i < VARIANTS; i++) {
		g_autoptr(cJSON) json = full_result(i);
		g_assert_true(read_json_as_result(json));
	}
}

/* A member goes by its key, and an item by its array's. */
static const char *key_of(void *const pair[2])
{
	return ((cJSON *)pair[cJSON_IsArray(pair[0]) ? 0 : 1])->string ?: "";
}

static bool is_text(const cJSON *value)
{
	return cJSON_IsString(value);
}

static bool is_array(const cJSON *value)
{
	return cJSON_IsArray(value);
}

static bool survives_without(const cJSON *full, bool (*is_of_kind)(const cJSON *), const char *key)
{
	g_autoptr(cJSON) json = cJSON_Duplicate(full, true);
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	list_members(json, pairs);
	for (guint i = pairs->len; i > 0; i -= 2) {
		void **pair = &pairs->pdata[i - 2];
		if (is_of_kind(pair[1]) && g_str_equal(key_of(pair), key))
			replace_member(pair, damaging_value(0));
	}
	g_test_message("without %s", key);
	return read_json_as_result(json);
}

static void test_each_missing(const void *is_of_kind)
{
	bool (*fits)(const cJSON *) = is_of_kind;
	g_autoptr(cJSON) full = full_result(0);
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
	list_members(full, pairs);
	guint accepted = 0;
	for (guint i = 0; i < pairs->len; i += 2) {
		const char *key = key_of(&pairs->pdata[i]);
		if (fits(pairs->pdata[i + 1]) && g_hash_table_add(keys, (void *)key))
			accepted += survives_without(full, fits, key);
	}
	g_assert_cmpuint(accepted, >, g_hash_table_size(keys) / 2);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/damaged_results/full", test_full_result);
	g_test_add_data_func("/damaged_results/texts", is_text, test_each_missing);
	g_test_add_data_func("/damaged_results/lists", is_array, test_each_missing);
	return g_test_run();
}
