/*
 * The static libraries of elfutils 0.192, which Debian 13 has, call these wrappers of tsearch(3)
 * and do not hold them. Each takes a structure that begins with the tree's root. The structure has
 * a lock only in the experimental thread-safe build, on which the launcher does not rely.
 */
#include <elfutils/version.h>
#include <search.h>
#include <stddef.h>

#if _ELFUTILS_VERSION == 192
#define IF_MISSING __attribute__((weak, visibility("hidden")))

#define WRAP(search)                                                                               \
	IF_MISSING void *eu_##search(const void *key, void **root, comparison_fn_t order)          \
	{                                                                                          \
		return search(key, root, order);                                                   \
	}

WRAP(tsearch)
WRAP(tfind)
WRAP(tdelete)

IF_MISSING void eu_search_tree_init(void **root)
{
	*root = NULL;
}

IF_MISSING void eu_tdestroy(void **root, void (*release)(void *node))
{
	tdestroy(*root, release);
	eu_search_tree_init(root);
}

IF_MISSING void eu_search_tree_fini(void **root, void (*release)(void *node))
	__attribute__((alias("eu_tdestroy")));
#endif
