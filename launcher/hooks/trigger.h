/* A function that the user has named, and what has been found for that name so far. */
#ifndef HOOKS_TRIGGER_H
#define HOOKS_TRIGGER_H

#include "hooks/wanted.h"

struct trigger;

/* The strings are borrowed. */
struct trigger *trigger_new(const char *option, const char *name, uint32_t role);
void trigger_free(struct trigger *trigger);

/* Looks in the binaries of an array of struct loaded, and settles what a short name stands for. */
void trigger_search(struct trigger *trigger, const GArray *loaded);
bool trigger_is_found(const struct trigger *trigger);
/* Whether one of those binaries has it. */
bool trigger_is_in(const struct trigger *trigger, const GArray *loaded);
/* For a binary that was searched. */
bool trigger_add_hooks(struct trigger *trigger, struct binary *binary, GArray *hooks,
		       GError **error);
/* Fails if it can be told before the start that the name is of a Go program's function. */
bool trigger_suits_program(struct trigger *trigger, struct binary *program, GError **error);

/* These set the error and return false. */
bool trigger_fail_unknown(const struct trigger *trigger, GError **error);
bool trigger_fail_never_called(const struct trigger *trigger, GError **error);

/* Says that it has not been found so far, with the nearest names; or NULL. Free it with g_free. */
char *trigger_notice(const struct trigger *trigger, const struct binary *program);
/* Says where calls are missed because they were inlined; or NULL. Free it with g_free. */
char *trigger_warning(const struct trigger *trigger);

#endif
