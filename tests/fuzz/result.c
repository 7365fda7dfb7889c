/* A damaged result folder, through all that reads one. The input is a result's JSON. */
#include "tests/unit/damaged_results.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_result(data, size);
	return 0;
}

/* Changed bytes rarely stay JSON, so most mutations put another value in one's place instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(cJSON) root = cJSON_ParseWithLength((const char *)data, size);
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	list_members(root, pairs);
	if (!pairs->len || !g_rand_int_range(random, 0, 10))
		return LLVMFuzzerMutate(data, size, most);

	int count = (int)pairs->len / 2;
	void **victim = &pairs->pdata[2 * g_rand_int_range(random, 0, count)];
	cJSON *value =
		g_rand_int_range(random, 0, 4)
			? damaging_value(g_rand_int(random))
			: cJSON_Duplicate(pairs->pdata[2 * g_rand_int_range(random, 0, count) + 1],
					  true);
	replace_member(victim, value);
	g_autofree char *text = cJSON_PrintUnformatted(root);
	size_t length = strlen(text);
	if (length >= most)
		return size;
	g_strlcpy((char *)data, text, most);
	return length;
}
