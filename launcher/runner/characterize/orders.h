/* Decides where the tool must step in, in each file that the target maps. */
#ifndef RUNNER_CHARACTERIZE_ORDERS_H
#define RUNNER_CHARACTERIZE_ORDERS_H

#include "characterizer/protocol.h"
#include "hooks/names.h"
#include "plan/plan.h"

/* How well the names of --function, --start-at and --stop-at have been matched. */
struct matches {
	enum name_match best[TOOL_HOOK_START - TOOL_HOOK_FUNCTION + 1];
};

struct orders;

struct orders *orders_new(const struct settings *settings);
void orders_free(struct orders *orders);

/*
 * Returns the struct hook_order for a mapping of the module, whose file is `fd` (taken). `matches`
 * is the process's, and is brought up to date.
 */
GArray *orders_for_mapping(struct orders *orders, struct module *module, int fd,
			   const struct mapping_message *mapping, struct matches *matches);

/* Whether a file of the module was found to have markers that can open a window. */
bool orders_saw_markers(const struct orders *orders, const struct module *module);
/* Whether any file declares the markers weak, and its linker has fixed them to null. */
bool orders_saw_removed_markers(const struct orders *orders);
/* What to say of a name that no file has, or that cannot bound a window; or NULL. */
char *orders_explain_bad_name(const struct orders *orders);

#endif
