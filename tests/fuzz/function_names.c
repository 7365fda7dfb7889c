/* Any text as the name and the file of a function, which are shortened and judged by their parts.
 */
#include "flamegraph/call_tree.h"
#include "flamegraph/functions.h"
#include "flamegraph/own_code.h"
#include "flamegraph/short_name.h"
#include "runtimes/runtimes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *name = g_strndup(size ? (const char *)data : "", size);
	g_free(plain_name(name));
	for (size_t width = 0; width < 40; width += 13)
		g_free(short_name(name, width));
	runtime_of_dispatch(name);
	runtimes_is_helper_thread(name);

	const struct frame stack[] = { { "main" }, { name, name }, { "pthread_mutex_lock" } };
	g_autoptr(CallTree) tree = call_tree_new();
	uint32_t node = CALL_TREE_ROOT;
	for (size_t i = 0; i < G_N_ELEMENTS(stack); i++)
		node = call_tree_child(tree, node, call_tree_frame(tree, &stack[i]));
	call_tree_add(tree, node, 1);
	g_autoptr(GArray) costs = call_tree_own_functions(tree);
	g_assert_cmpfloat(g_array_index(costs, struct function_cost, 0).self, ==, 1);
	return 0;
}
