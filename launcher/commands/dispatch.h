/* Parses a subcommand's options and runs it. */
#ifndef COMMANDS_DISPATCH_H
#define COMMANDS_DISPATCH_H

#include "commands/command.h"

/* Parses the options and runs it, or prints its help. argv[0] is skipped. */
int command_run(const struct command *command, int argc, char **argv, GError **error);

#endif
