/* Subcommands. Dispatch, help, the manual page and completions all read these rows. */
#ifndef COMMANDS_COMMAND_H
#define COMMANDS_COMMAND_H

#include <glib.h>

struct command {
	const char *name;
	const char *operands; /* for the usage line: "[OPTIONS] DIR" */
	const char *summary;
	/*
	 * Its own, parsed before `run`; may be NULL. Text arrives as the bytes that were typed. An
	 * arg_description such as "csv|markdown" gives the completions their choices.
	 */
	const GOptionEntry *options;
	gboolean takes_run_options; /* it parses those of plan/ itself, from what is left */
	/*
	 * argv[0] is the name; then come the run options, if it takes them, and last the operands.
	 * Returns the exit status; if it sets the error, main prints that.
	 */
	int (*run)(int argc, char **argv, GError **error);
};

/* Registers a subcommand: the linker gathers the rows, so a new one is one new file. */
#define REGISTER_COMMAND(row)                                                                      \
	static const struct command *const registered_##row                                        \
		__attribute__((used, section("shumai_commands"))) = &(row)

/* What runs when the first word names no subcommand. */
#define DEFAULT_COMMAND "measure"

/* Pointers to all rows: the default, then the others by name. */
GPtrArray *commands_sorted(void);
GStrv command_names(void);
const struct command *command_named(const char *name);

/* Whether its operands are a program and that program's arguments. */
gboolean command_runs_target(const struct command *command);

/* Its own options that are not hidden, and --help, as an array of struct flag. */
GArray *command_own_flags(const struct command *command);
/* The same, but it leaves out those with any of these G_OPTION_FLAG bits instead. */
GArray *command_flags_but(const struct command *command, GOptionFlags unwanted);

#endif
