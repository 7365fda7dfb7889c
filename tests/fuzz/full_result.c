/*
 * A result that has every member of the model, through all that reads one. The input is its
 * variant, and then a list of changes, of four bytes each: a member's number, a value's, and
 * whether its namesakes change too.
 */
#include "tests/unit/damaged_results.h"

enum {
	MOST_CHANGES = 32
};

/* Members with the victim's key are changed too, so that sums and comparisons meet the value. */
static void damage(cJSON *json, const uint8_t change[4])
{
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	list_members(json, pairs);
	guint count = pairs->len / 2, victim = (change[0] | change[1] << 8) % count;
	g_autofree char *key = g_strdup(((cJSON *)pairs->pdata[2 * victim + 1])->string);
	bool takes_all = key && change[3] % 2;
	for (guint i = count; i-- > 0;) {
		void **pair = &pairs->pdata[2 * i];
		if (i == victim || (takes_all && g_strcmp0(((cJSON *)pair[1])->string, key) == 0))
			replace_member(pair, damaging_value(change[2]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(cJSON) json = full_result(size ? *data % VARIANTS : 0);
	for (size_t i = 1; i + 4 <= MIN(size, 4 * MOST_CHANGES + 1); i += 4)
		damage(json, data + i);
	read_json_as_result(json);
	return 0;
}
