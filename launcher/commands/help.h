/* The text of --help, and the pieces of it that the manual page shares. */
#ifndef COMMANDS_HELP_H
#define COMMANDS_HELP_H

#include "commands/command.h"
#include "plan/options.h"

#include <stdio.h>

struct help_row {
	const char *term, *text;
};

/* Both end in an empty row. An example's term is what follows the program's name. */
extern const struct help_row help_examples[], help_time_options[];

/* The default command's help lists the subcommands too. */
void help_print(const struct command *command, FILE *out);

/* The ways to call it, after the program's name: "export [OPTIONS] DIR". */
GStrv help_usages(const struct command *command);
/* The option's help, with its default. */
char *help_explain(const struct run_option *option);

#endif
