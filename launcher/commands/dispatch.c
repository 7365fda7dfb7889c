#include "commands/dispatch.h"

#include "base/error.h"
#include "commands/help.h"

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
	g_autoptr(GArray) own_flags = command_flags_but(command, G_OPTION_FLAG_NONE);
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
