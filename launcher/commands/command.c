#include "commands/command.h"

#include "plan/options.h"

#include <string.h>

extern const struct command *const __start_shumai_commands[], *const __stop_shumai_commands[];

static int compare_commands(const void *left, const void *right)
{
	const char *first = (*(const struct command *const *)left)->name;
	const char *second = (*(const struct command *const *)right)->name;
	return strcmp(strcmp(first, DEFAULT_COMMAND) == 0 ? "" : first,
		      strcmp(second, DEFAULT_COMMAND) == 0 ? "" : second);
}

GPtrArray *commands_sorted(void)
{
	GPtrArray *commands = g_ptr_array_new();
	for (const struct command *const *row = __start_shumai_commands;
	     row != __stop_shumai_commands; row++)
		g_ptr_array_add(commands, (void *)*row);
	g_ptr_array_sort(commands, compare_commands);
	return commands;
}

GStrv command_names(void)
{
	g_autoptr(GPtrArray) commands = commands_sorted();
	GStrv names = g_new0(char *, commands->len + 1);
	for (size_t i = 0; i < commands->len; i++)
		names[i] = g_strdup(((struct command *)commands->pdata[i])->name);
	return names;
}

const struct command *command_named(const char *name)
{
	g_autoptr(GPtrArray) commands = commands_sorted();
	for (size_t i = 0; i < commands->len; i++)
		if (strcmp(((struct command *)commands->pdata[i])->name, name) == 0)
			return commands->pdata[i];
	return NULL;
}

gboolean command_runs_target(const struct command *command)
{
	return command->takes_run_options && !command->options;
}

static struct flag flag_of(const GOptionEntry *entry)
{
	bool takes_value =
		entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
	const char *value = entry->arg_description ? entry->arg_description : "VALUE";
	return (struct flag){ entry->long_name, entry->short_name, takes_value ? value : NULL,
			      entry->description ? entry->description : "" };
}

GArray *command_flags_but(const struct command *command, GOptionFlags unwanted)
{
	static const struct flag help = { "help", 'h', NULL, "Print this help" };
	static const struct flag version = { "version", 'V', NULL, "Print the version" };
	GArray *flags = g_array_new(false, false, sizeof(struct flag));
	for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++) {
		struct flag flag = flag_of(entry);
		if (!(entry->flags & unwanted))
			g_array_append_val(flags, flag);
	}
	g_array_append_val(flags, help);
	if (strcmp(command->name, DEFAULT_COMMAND) == 0)
		g_array_append_val(flags, version);
	return flags;
}

GArray *command_own_flags(const struct command *command)
{
	return command_flags_but(command, G_OPTION_FLAG_HIDDEN);
}
