/* For test programs whose every test gets empty home, cache and data folders. */
#ifndef TESTS_UNIT_ISOLATED_H
#define TESTS_UNIT_ISOLATED_H

#include <glib.h>

static inline void isolated_test_init(int *argc, char ***argv)
{
	g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

/* GLib keeps the old folders' names on purpose. Only the slow unwinder sees where it does. */
const char *__asan_default_options(void)
{
	return "fast_unwind_on_malloc=0";
}

const char *__lsan_default_suppressions(void)
{
	return "leak:g_set_user_dirs";
}

#endif
