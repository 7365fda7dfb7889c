/* Subcommands. Dispatch, help, the manual page and completions all read these rows. */
#ifndef COMMANDS_COMMAND_H
#define COMMANDS_COMMAND_H

#include <glib.h>

struct command {
	const char *name;
	const char *operands; /* for the usage line: "[OPTIONS] DIR" */
	const char *summary;
	const GOptionEntry *options; /* its own, parsed before `run`; may be NULL */
	gboolean takes_run_options;  /* it parses those of plan/ itself, from what is left */
	/* argv[0] is the name. Returns the exit status; if it sets the error, main prints that. */
	int (*run)(int argc, char **argv, GError **error);
};

/* Registers a subcommand: the linker gathers the rows, so a new one is one new file. */
#define REGISTER_COMMAND(row)                                                                      \
	static const struct command *const registered_##row                                        \
		__attribute__((used, section("shumai_commands"))) = &(row)

#endif
