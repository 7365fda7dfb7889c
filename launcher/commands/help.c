#include "commands/help.h"

#include "base/error.h"

#include <string.h>

enum {
	HELP_COLUMN = 28,
	LINE_WIDTH = 80,
};

GStrv help_usages(const struct command *command)
{
	g_autoptr(GStrvBuilder) usages = g_strv_builder_new();
	g_autofree char *named = g_strjoin(" ", command->name, command->operands, NULL);
	if (strcmp(command->name, DEFAULT_COMMAND) == 0)
		g_strv_builder_add_many(usages, command->operands,
					"-c FILE [OPTIONS] [COMMAND [ARG...]]", "-p PID [OPTIONS]",
					NULL);
	else
		g_strv_builder_add(usages, g_strchomp(named));
	return g_strv_builder_end(usages);
}

char *help_explain(const struct run_option *option)
{
	if (!option->fallback)
		return g_strdup(option->flag.help);
	return g_strdup_printf("%s (default: %s)", option->flag.help, option->fallback);
}

static void print_row(FILE *out, const char *term, const char *text)
{
	int column = fprintf(out, "  %s", term);
	bool starts_line = true;
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	for (char **word = words; *word; word++) {
		if (starts_line ? column >= HELP_COLUMN - 1
				: column + strlen(*word) >= LINE_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", MAX(HELP_COLUMN - column, 1), "", *word);
		starts_line = false;
	}
	fputc('\n', out);
}

static void print_flag(FILE *out, const struct flag *flag, const char *text)
{
	g_autofree char *letter =
		flag->letter ? g_strdup_printf("-%c,", flag->letter) : g_strdup("");
	g_autofree char *term =
		g_strdup_printf("%3s --%s %s", letter, flag->name, flag->value ? flag->value : "");
	print_row(out, g_strchomp(term), text);
}

static void print_run_options(FILE *out)
{
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		if (option->heading)
			fprintf(out, "\n%s:\n", option->heading);
		g_autofree char *text = help_explain(option);
		print_flag(out, &option->flag, text);
	}
}

static void print_subcommands(FILE *out)
{
	fputs("\nSubcommands (see shumai-exec SUBCOMMAND --help):\n", out);
	g_autoptr(GPtrArray) commands = commands_sorted();
	for (size_t i = 1; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		print_row(out, command->name, command->summary);
	}
}

void help_print(const struct command *command, FILE *out)
{
	bool is_default = strcmp(command->name, DEFAULT_COMMAND) == 0;
	g_auto(GStrv) usages = help_usages(command);
	for (char **usage = usages; *usage; usage++)
		fprintf(out, "%6s shumai-exec %s\n", usage == usages ? "Usage:" : "", *usage);
	fprintf(out, "\n%s.\n", command->summary);
	if (is_default)
		print_subcommands(out);

	fputs("\nOptions:\n", out);
	g_autoptr(GArray) flags = command_own_flags(command);
	for (size_t i = 0; i < flags->len; i++) {
		const struct flag *flag = &g_array_index(flags, struct flag, i);
		print_flag(out, flag, flag->help);
	}
	if (command->takes_run_options)
		print_run_options(out);
	if (is_default)
		fputs("\nEach option is also a config key, with _ for -. See `man shumai-exec`.\n",
		      out);
}

static int run_help(int argc, char **argv, GError **error)
{
	const struct command *command = command_named(argc > 1 ? argv[1] : DEFAULT_COMMAND);
	if (!command) {
		(void)FAIL(error, "there is no subcommand \"%s\"; --help lists them", argv[1]);
		return EXIT_OUR_ERROR;
	}
	help_print(command, stdout);
	return 0;
}

static const struct command help_command = {
	.name = "help",
	.operands = "[SUBCOMMAND]",
	.summary = "Print the help of a subcommand",
	.run = run_help,
};
REGISTER_COMMAND(help_command);
