/* The manual page, in roff. Subcommands and options come from their tables. */
#include "commands/help.h"
#include "report/schema.h"

#include <string.h>

static const char introduction[] =
	".TH SHUMAI\\-EXEC 1 \"\" \"shumai\\-exec " SHUMAI_VERSION "\" \"User Commands\"\n"
	".nh\n"
	".ad l\n"
	".SH NAME\n"
	"shumai\\-exec \\- profile and benchmark unmodified programs at each thread count\n";

static const char description[] =
	".SH DESCRIPTION\n"
	"\\fBshumai\\-exec\\fR starts a program, or attaches to one, and measures only its\n"
	"benchmark window. For each thread count it records a flamegraph, perf counters and\n"
	"memory bandwidth, with all that is needed to reproduce them.\n"
	".PP\n"
	"The window is what lies between \\fBshumai_begin\\fR() and \\fBshumai_end\\fR() from\n"
	"\\fI<shumai.h>\\fR, which needs no library. For a program that cannot be rebuilt, a\n"
	"function, lines of its output or times can bound the window instead.\n"
	"The summary, progress and messages go to standard error.\n";

static const char closing[] =
	".SH CONFIG\n"
	"A config is a TOML file in which each table is a benchmark. Each option is a key, with\n"
	"_ for \\-. The command line wins over a table, and a table over the top of the file.\n"
	"\\fBname\\fR, \\fBcommand\\fR, \\fBenv\\fR and \\fBcwd\\fR describe the target.\n"
	"Any other key, and any under \\fBparams\\fR, is a parameter; lists of them multiply.\n"
	"\\fB{threads}\\fR, \\fB{time}\\fR and \\fB{\\fIKEY\\fB}\\fR are replaced in\n"
	"arguments and variables.\n"
	".PP\n"
	".EX\n"
	"[[store]]\n"
	"command = \"./bench \\-\\-workers {threads} \\-\\-keys {keys}\"\n"
	"threads = [1, 2, 4]\n"
	"keys = [1000, 1000000]\n"
	".EE\n"
	".SH ENVIRONMENT\n"
	".TP\n.B SHUMAI_THREAD\n"
	"Run this thread count alone. It must be in the sweep.\n"
	".TP\n.B SHUMAI_FILTER\n"
	"Run only the configurations in whose name this PCRE2 pattern is found.\n"
	".PP\n"
	"The target gets \\fBSHUMAI_PARAM_\\fIKEY\\fR for each parameter and, with a\n"
	"thread count, \\fBSHUMAI_THREAD_CNT\\fR, \\fBOMP_NUM_THREADS\\fR and their kin.\n"
	"Under \\fBmpirun\\fR or \\fBsrun\\fR each rank writes\n"
	"\\fIDIR\\fB/rank\\-\\fIN\\fR, and each task of a Slurm array\n"
	"runs one shard.\n"
	".SH FILES\n"
	".TP\n.IB DIR / NAME .json\n"
	"The result of one configuration.\n"
	".TP\n.IB DIR /report.html\n"
	"All results on one page, which needs no network.\n"
	".SH EXIT STATUS\n"
	"The target's first failing status, or 128 plus its signal; otherwise:\n"
	".TP\n.B 1\n\\fBcompare\\fR found a regression, or \\fBdoctor \\-\\-verify\\fR a wrong "
	"count.\n"
	".TP\n.B 124\nA run exceeded \\fB\\-\\-timeout\\fR.\n"
	".TP\n.B 125\nAn error of shumai\\-exec's own, such as a mistake in the config.\n"
	".TP\n.BR 126 \", \" 127\nThe command cannot be run, or was not found.\n"
	".SH SEE ALSO\n"
	".BR perf (1),\n"
	".BR perf_event_open (2),\n"
	"and the full manual in \\fIshare/doc/shumai\\-exec\\fR under the installation prefix.\n";

/* Prints text that roff must not read as requests or typeset, in a font: R, B or I. */
static void print_text(char font, const char *text)
{
	g_autoptr(GString) escaped = g_string_new(text);
	g_string_replace(escaped, "\\", "\\e", 0);
	g_string_replace(escaped, "-", "\\-", 0);
	g_string_replace(escaped, "'", "\\(aq", 0);
	g_string_replace(escaped, "|", "|\\:", 0);
	printf("\\f%c%s\\fR", font, escaped->str);
}

static void print_flag(const struct flag *flag, const char *text)
{
	puts(".TP");
	if (flag->letter)
		printf("\\fB\\-%c\\fR, ", flag->letter);
	print_text('B', "--");
	print_text('B', flag->name);
	if (flag->value) {
		putchar(' ');
		print_text('I', flag->value);
	}
	putchar('\n');
	print_text('R', text);
	puts(".");
}

static void print_own_flags(const struct command *command, bool with_help)
{
	g_autoptr(GArray) flags = command_own_flags(command);
	for (size_t i = 0; i < flags->len; i++) {
		const struct flag *flag = &g_array_index(flags, struct flag, i);
		if (with_help || strcmp(flag->name, "help") != 0)
			print_flag(flag, flag->help);
	}
}

static void print_synopsis(const GPtrArray *commands)
{
	puts(".SH SYNOPSIS");
	for (size_t i = 0; i < commands->len; i++) {
		g_auto(GStrv) usages = help_usages(commands->pdata[i]);
		for (char **usage = usages; *usage; usage++) {
			print_text('B', "shumai-exec ");
			print_text('R', *usage);
			puts("\n.br");
		}
	}
}

static void print_rows(const char *heading, const char *prefix, const struct help_row *rows)
{
	puts(heading);
	for (; rows->term; rows++) {
		puts(".TP");
		print_text('B', prefix);
		print_text('B', rows->term);
		putchar('\n');
		print_text('R', rows->text);
		putchar('\n');
	}
}

static void print_options(void)
{
	puts(".SH OPTIONS");
	print_own_flags(command_named(DEFAULT_COMMAND), true);
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		if (option->heading)
			printf(".SS %s\n", option->heading);
		g_autofree char *text = help_explain(option);
		print_flag(&option->flag, text);
	}
}

static void print_subcommands(const GPtrArray *commands)
{
	puts(".SH SUBCOMMANDS");
	for (size_t i = 1; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		printf(".SS %s\n", command->name);
		print_text('R', command->summary);
		puts(command->takes_run_options ? ". It takes the options above." : ".");
		print_own_flags(command, false);
	}
}

static gboolean wants_schema;

static const GOptionEntry manual_options[] = {
	{ "schema", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &wants_schema },
	G_OPTION_ENTRY_NULL,
};

static int run_manual(int argc G_GNUC_UNUSED, char **argv G_GNUC_UNUSED,
		      GError **error G_GNUC_UNUSED)
{
	if (wants_schema) {
		schema_print(stdout);
		return 0;
	}
	g_autoptr(GPtrArray) commands = commands_sorted();
	fputs(introduction, stdout);
	print_synopsis(commands);
	fputs(description, stdout);
	print_rows(".SH EXAMPLES", "shumai-exec ", help_examples);
	print_options();
	print_rows(".SS Which time option?", "", help_time_options);
	print_subcommands(commands);
	fputs(closing, stdout);
	return 0;
}

static const struct command manual_command = {
	.name = "manual",
	.operands = "",
	.summary = "Print the manual page, for man -l -",
	.options = manual_options,
	.run = run_manual,
};
REGISTER_COMMAND(manual_command);
