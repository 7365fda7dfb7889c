/* A stack's own frame, and short names. */
#include "flamegraph/own_code.h"

#include "flamegraph/breakdown.h"
#include "flamegraph/short_name.h"

/* Frames are NAME, NAME|MODULE or NAME|MODULE|FILE, outermost first. Returns the leaf. */
static uint32_t add_stack(struct call_tree *tree, const char *stack, double weight)
{
	g_auto(GStrv) frames = g_strsplit(stack, ";", -1);
	struct address_node address = { 0 };
	for (GStrv text = frames; *text; text++) {
		g_auto(GStrv) parts = g_strsplit(*text, "|", -1);
		const char *module = parts[1];
		struct frame frame = { parts[0], module ? parts[2] : NULL };
		frame.kind = g_strcmp0(module, "[kernel]") ? FRAME_NATIVE : FRAME_KERNEL;
		address.node = call_tree_child(tree, address.node, call_tree_frame(tree, &frame));
		address.mapping =
			module ? call_tree_add_mapping(tree, &(struct code_mapping){ module, "" })
			       : 0;
		address.parent = call_tree_add_address(tree, address);
	}
	call_tree_add(tree, address.node, weight);
	return address.node;
}

#define LOCK ";pthread_mutex_lock|/lib/libc.so.6;futex_wait|[kernel]"

static void test_own_frames(void)
{
	/* A stack, the function that is shown for it, and another stack of the same tree. */
	static const char *const cases[][3] = {
		{ "main;lookup" LOCK, "lookup" },
		{ "main;fill;asm_exc_page_fault|[kernel]", "fill" },
		{ "main;DB::Get()|/usr/lib/librocksdb.so.7" LOCK, "DB::Get()" },
		{ "main;step|/usr/bin/tool" LOCK, "step" },
		{ "main;qsort|/lib/libc.so.6;order;strcmp|/lib/libc.so.6", "order" },
		{ "main;sum|app|/src/a.c;_mm_add_ps|app|/usr/lib/gcc/12/include/xmmintrin.h",
		  "sum" },
		{ "app::run;<T as core::ops::Add>::add|app|/rustc/1/library/core/src/ops.rs",
		  "app::run" },
		{ "main;core::Cache::get()|app|/src/cache.cc", "core::Cache::get()" },
		{ "main;find;std::map<int, int>::at(int const&);memcmp@plt", "find" },
		{ "start_thread|/lib/libc.so.6;spin|/lib/libgomp.so.1;schedule|[kernel]", "spin" },
		/* A static program, or a profile without modules. */
		{ "_start;main;flush_log;usleep;__clock_nanosleep", "flush_log" },
		{ "main;Get();port::Mutex::Lock()" LOCK, "Get()" },
		{ "main;Get()|a|/db.cc;MutexLock::MutexLock(Mutex*)|a|/l.h;Mutex::Lock()" LOCK,
		  "Get()" },
		{ "a;PGSemaphoreLock;sem_wait|libc.so.6", "a",
		  "b;PGSemaphoreLock;sem_wait|libc.so.6" },
		/* These only look like wrappers. */
		{ "a;update" LOCK, "update", "b;update" LOCK },
		{ "main;a+0x10;a+0x20;Lock()" LOCK, "a+0x20" },
		{ "main;lock_free_update" LOCK, "lock_free_update" },
		{ "main;Lock()" LOCK, "Lock()", "main;Lock()" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(CallTree) tree = call_tree_new();
		uint32_t leaf = add_stack(tree, cases[i][0], 1);
		if (cases[i][2])
			add_stack(tree, cases[i][2], 1);
		g_autofree struct own_frame *own = call_tree_own_frames(tree);
		g_assert_cmpstr(call_tree_node(tree, own[leaf].shown).frame.name, ==, cases[i][1]);
	}
}

static void test_own_functions(void)
{
	g_autoptr(CallTree) tree = call_tree_new();
	add_stack(tree, "main;parse", 5);
	add_stack(tree, "main;store", 1);
	add_stack(tree, "main;store;memcpy|libc.so.6", 3);
	add_stack(tree, "main;store;memcpy|libc.so.6;do_page_fault|[kernel]", 3);
	g_autoptr(GArray) costs = call_tree_own_functions(tree);
	const struct function_cost *hottest = &g_array_index(costs, struct function_cost, 0);
	g_assert_cmpstr(hottest->name, ==, "store");
	g_assert_cmpfloat(hottest->self, ==, 7);
	g_assert_cmpstr(hottest->call, ==, "memcpy");
	g_assert_cmpfloat(hottest->in_call, ==, 6);
}

static void test_short_names(void)
{
	static const struct {
		const char *name;
		size_t width;
		const char *shortened;
	} cases[] = {
		{ "ns::f<int>(char)", 16, "ns::f<int>(char)" },
		{ "ns::Map<int, std::less<int> >::find(int const&) const", 20, "ns::Map::find" },
		{ "ns::Map<int>::find(int)", 10, "Map::find" },
		{ "ns::Map<int>::find(int)", 2, "find" },
		{ "(anonymous namespace)::name[abi:cxx11](void (*)(int))", 30, "name" },
		{ "std::operator<< <char>(std::ostream&, char)", 20, "std::operator<<" },
		{ "Less<int>::operator()(int, int) const", 20, "Less::operator()" },
		{ "Ptr<int>::operator->() const", 0, "operator->" },
		{ "ns::run(int)::{lambda(int)#1}::operator()(int) const", 0, "run::{lambda}" },
		{ "<app::Map<K, fn() -> V> as core::ops::Drop>::drop", 20, "app::Map::drop" },
		{ "core::slice::<impl Ord for Key<T>>::cmp::<u8>", 8, "Key::cmp" },
		{ "app::main::{{closure}}", 0, "main::{{closure}}" },
		{ "sync.(*Mutex).Lock", 0, "sync.(*Mutex).Lock" },
		{ "[not sampled]", 0, "[not sampled]" },
		{ "broken<(name", 0, "broken<(name" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shortened = short_name(cases[i].name, cases[i].width);
		g_assert_cmpstr(shortened, ==, cases[i].shortened);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_func("/own/frames", test_own_frames);
	g_test_add_func("/own/functions", test_own_functions);
	g_test_add_func("/own/short-names", test_short_names);
	return g_test_run();
}
