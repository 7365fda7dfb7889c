/* Splits a command line into options and operands. */
#ifndef PLAN_FLAGS_H
#define PLAN_FLAGS_H

#include <glib.h>
#include <stdbool.h>

/* An option as the command line, the help and the completions see it. */
struct flag {
	const char *name;
	char letter;
	const char *value; /* what it takes: "N", or choices such as "all|last"; NULL for nothing */
	const char *help;
};

struct given_flag {
	const struct flag *flag;
	const char *value; /* within argv; NULL if the flag takes none */
};

enum operand_rule {
	OPERANDS_ANYWHERE,
	OPERAND_ENDS_OPTIONS, /* what follows belongs to the target */
};

/*
 * Gives an array of struct given_flag, in the order typed, and a copy of the operands. `flags`
 * holds pointers to struct flag. argv[0] is skipped, and argv stays as it is.
 */
GArray *flags_scan(const GPtrArray *flags, int argc, char **argv, enum operand_rule rule,
		   GStrv *operands, GError **error);

#endif
