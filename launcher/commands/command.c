#include "commands/command.h"

#include "base/error.h"
#include "commands/help.h"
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

static GArray *own_flags_but(const struct command *command, GOptionFlags unwanted)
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
	return own_flags_but(command, G_OPTION_FLAG_HIDDEN);
}

/* GLib would convert text from the C locale, and so refuse all that is not ASCII. */
static GOptionEntry keeping_bytes(GOptionEntry entry)
{
	if (entry.arg == G_OPTION_ARG_STRING)
		entry.arg = G_OPTION_ARG_FILENAME;
	else if (entry.arg == G_OPTION_ARG_STRING_ARRAY)
		entry.arg = G_OPTION_ARG_FILENAME_ARRAY;
	else if (entry.arg == G_OPTION_ARG_CALLBACK)
		entry.flags |= G_OPTION_FLAG_FILENAME;
	return entry;
}

static bool store_own_options(const struct command *command, GStrvBuilder *words, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_option_context_set_help_enabled(context, false);
	for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++) {
		GOptionEntry one[] = { keeping_bytes(*entry), G_OPTION_ENTRY_NULL };
		g_option_context_add_main_entries(context, one, NULL);
	}
	g_auto(GStrv) arguments = g_strv_builder_end(words);
	return g_option_context_parse_strv(context, &arguments, error);
}

static void add_flag(GStrvBuilder *words, const struct given_flag *given)
{
	g_autofree char *word =
		given->value ? g_strdup_printf("--%s=%s", given->flag->name, given->value)
			     : g_strconcat("--", given->flag->name, NULL);
	g_strv_builder_add(words, word);
}

static bool is_among(const GArray *flags, const struct flag *flag)
{
	for (size_t i = 0; i < flags->len; i++)
		if (flag == &g_array_index(flags, struct flag, i))
			return true;
	return false;
}

static int run_with_rest(const struct command *command, const GArray *own_flags,
			 const GArray *given, GStrv operands, GError **error)
{
	g_autoptr(GStrvBuilder) own = g_strv_builder_new(), rest = g_strv_builder_new();
	g_strv_builder_add(own, command->name);
	g_strv_builder_add(rest, command->name);
	for (size_t i = 0; i < given->len; i++) {
		const struct given_flag *one = &g_array_index(given, struct given_flag, i);
		add_flag(is_among(own_flags, one->flag) ? own : rest, one);
	}
	g_strv_builder_addv(rest, (const char **)operands);
	if (!store_own_options(command, own, error))
		return EXIT_OUR_ERROR;
	g_auto(GStrv) argv = g_strv_builder_end(rest);
	return command->run((int)g_strv_length(argv), argv, error);
}

static bool was_given(const GArray *given, const char *name)
{
	for (size_t i = 0; i < given->len; i++)
		if (strcmp(g_array_index(given, struct given_flag, i).flag->name, name) == 0)
			return true;
	return false;
}

int command_run(const struct command *command, int argc, char **argv, GError **error)
{
	g_autoptr(GArray) own_flags = own_flags_but(command, G_OPTION_FLAG_NONE);
	g_autoptr(GPtrArray) flags = g_ptr_array_new();
	for (size_t i = 0; i < own_flags->len; i++)
		g_ptr_array_add(flags, &g_array_index(own_flags, struct flag, i));
	if (command->takes_run_options)
		options_add_flags(flags);

	bool runs_target = command_runs_target(command);
	g_auto(GStrv) operands = NULL;
	g_autoptr(GArray) given = flags_scan(flags, argc, argv,
					     runs_target ? OPERAND_ENDS_OPTIONS : OPERANDS_ANYWHERE,
					     &operands, error);
	if (!given)
		return EXIT_OUR_ERROR;
	if (was_given(given, "help")) {
		help_print(command, stdout);
		return 0;
	}
	if (was_given(given, "version")) {
		puts("shumai-exec " SHUMAI_VERSION);
		return 0;
	}
	/* A run records its command line as it was typed. */
	return runs_target ? command->run(argc, argv, error)
			   : run_with_rest(command, own_flags, given, operands, error);
}
