#include "commands/help.h"

#include "base/error.h"

#include <string.h>

enum {
	HELP_COLUMN = 28,
	TIME_COLUMN = 14,
	LINE_WIDTH = 80,
};

const struct help_row help_examples[] = {
	{ "-t 1,2,4 ./bench {threads}", "Find out why it does not scale" },
	{ "./bench", "Profile one run" },
	{ "-f DBImpl::Get db_bench", "Measure only one function's calls" },
	{ "-p 4242 -d 10", "Attach to a process for 10 seconds" },
	{ "--load ./client ./server", "Measure a server under load" },
	{ "-c bench.toml", "Sweep a matrix of parameters" },
	{ "compare './old x' './new x'", "Tell whether a change is slower" },
	{ NULL },
};

const struct help_row help_time_options[] = {
	{ "--time", "asks the target to run this long. It is only a value for {time} and "
		    "shumai_running; nothing is stopped." },
	{ "--duration", "stops the measuring after this long. The target runs on." },
	{ "--timeout", "kills a run that takes longer. That run has failed." },
	{ "--budget", "limits the optional runs of a configuration: repeats for --precision, "
		      "control runs, and the rounds of compare. No run is cut short." },
	{ NULL },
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

static void print_row(FILE *out, const char *term, int indent, const char *text)
{
	int column = fprintf(out, "  %s", term);
	bool starts_line = true;
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	for (char **word = words; *word; word++) {
		if (starts_line ? column >= indent - 1 : column + strlen(*word) >= LINE_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", MAX(indent - column, 1), "", *word);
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
	print_row(out, g_strchomp(term), HELP_COLUMN, text);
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
		print_row(out, command->name, HELP_COLUMN, command->summary);
	}
}

static void print_examples(FILE *out)
{
	fputs("Examples:\n", out);
	for (const struct help_row *row = help_examples; row->term; row++)
		fprintf(out, "  shumai-exec %-28s # %s\n", row->term, row->text);
	fputc('\n', out);
}

static void print_time_options(FILE *out)
{
	fputs("\nWhich time option?\n", out);
	for (const struct help_row *row = help_time_options; row->term; row++)
		print_row(out, row->term, TIME_COLUMN, row->text);
}

void help_print(const struct command *command, FILE *out)
{
	bool is_default = strcmp(command->name, DEFAULT_COMMAND) == 0;
	if (is_default)
		print_examples(out);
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
	if (command->takes_run_options) {
		print_run_options(out);
		print_time_options(out);
	}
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
