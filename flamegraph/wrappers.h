/*
 * Thin wrappers, such as a Mutex::Lock around pthread_mutex_lock. A wrapper passes nearly all its
 * weight to one callee, which is library code or another wrapper. So does a function that only
 * sleeps or copies, so one of these must hold too:
 *
 * - Its name says no more than its callee's does: Lock, for pthread_mutex_lock.
 * - Its name shares a word with its callee's, and it has two callers or one in another file.
 * - It has many callers.
 */
#ifndef FLAMEGRAPH_WRAPPERS_H
#define FLAMEGRAPH_WRAPPERS_H

#include "flamegraph/call_tree.h"

/* `is_library` is by node, and the result by the number of a name's text. Free it with g_free. */
bool *tree_find_wrappers(const struct call_tree *tree, const bool *is_library);

#endif
