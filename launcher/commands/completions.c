/* Completion scripts for bash, zsh and fish, from the tables of subcommands and options. */
#include "base/error.h"
#include "commands/command.h"
#include "plan/options.h"

#include <stdio.h>
#include <string.h>

/* A flag's `value` says what completes it: FILE, DIR, PID, or the lower-case words of "a|b|C". */
static bool takes(const struct flag *flag, const char *value)
{
	return g_strcmp0(flag->value, value) == 0;
}

static char *choices_of(const char *value)
{
	GString *choices = g_string_new(NULL);
	g_auto(GStrv) words = g_strsplit(value && strchr(value, '|') ? value : "", "|", -1);
	for (char **word = words; *word; word++)
		if (g_ascii_islower(**word))
			g_string_append_printf(choices, "%s%s", choices->len ? " " : "", *word);
	return g_string_free(choices, false);
}

static GArray *flags_of(const struct command *command)
{
	GArray *flags = command_own_flags(command);
	for (const struct run_option *option = run_options;
	     command->takes_run_options && option->flag.name; option++)
		g_array_append_val(flags, option->flag);
	return flags;
}

static char *joined_names(const char *separator)
{
	g_auto(GStrv) names = command_names();
	return g_strjoinv(separator, names);
}

static void print_bash_command(const struct command *command)
{
	g_autoptr(GArray) flags = flags_of(command);
	g_autofree char *operands = choices_of(command->operands);
	printf("\t%s)\n\t\toperands='%s'\n\t\tflags=(", command->name,
	       command_runs_target(command) ? "COMMAND"
	       : *operands		    ? operands
					    : "FILE");
	for (size_t i = 0; i < flags->len; i++) {
		const struct flag *flag = &g_array_index(flags, struct flag, i);
		g_autofree char *choices = choices_of(flag->value);
		const char *value = !flag->value				? ""
				    : takes(flag, "FILE") || takes(flag, "DIR") ? flag->value
				    : *choices					? choices
										: "TEXT";
		printf("\n\t\t\t[--%s]='%s'", flag->name, value);
		if (flag->letter)
			printf(" [-%c]='%s'", flag->letter, value);
	}
	puts("\n\t\t)\n\t\t;;");
}

static void print_bash(const GPtrArray *commands)
{
	static const char script[] = {
#include "launcher/commands/completions.bash.inc"
		0
	};
	g_autofree char *names = joined_names(" ");
	printf("_shumai_exec_describe() {\n\tsubcommands='%s'\n\tcase $1 in\n", names);
	for (size_t i = 0; i < commands->len; i++)
		print_bash_command(commands->pdata[i]);
	printf("\tesac\n}\n\n%s", script);
}

/* Escapes the special characters with backslashes, and puts the text in single quotes. */
static char *quoted(const char *text, const char *special, const char *quote)
{
	GString *safe = g_string_new("'");
	for (; *text; text++)
		if (*text == '\'')
			g_string_append(safe, quote);
		else
			g_string_append_printf(safe, "%s%c", strchr(special, *text) ? "\\" : "",
					       *text);
	return g_string_free(g_string_append_c(safe, '\''), false);
}

static char *zsh_quoted(const char *text)
{
	return quoted(text, "[]:\\", "'\\''");
}

static char *zsh_action(const char *value, const char *otherwise)
{
	g_autofree char *choices = choices_of(value);
	return *choices ? g_strdup_printf("(%s)", choices) : g_strdup(otherwise);
}

static void print_zsh_flag(const struct flag *flag)
{
	g_autofree char *help = zsh_quoted(flag->help);
	printf(" \\\n\t\t\t'*'");
	if (flag->letter)
		printf("{-%c%s,--%s%s}", flag->letter, flag->value ? "+" : "", flag->name,
		       flag->value ? "=" : "");
	else
		printf("--%s%s", flag->name, flag->value ? "=" : "");
	printf("'['%s']'", help);
	if (!flag->value)
		return;
	g_autofree char *value = zsh_quoted(flag->value);
	g_autofree char *action = zsh_action(flag->value, takes(flag, "FILE")  ? "_files"
							  : takes(flag, "DIR") ? "_files -/"
							  : takes(flag, "PID") ? "_pids"
									       : " ");
	printf(":%s':%s'", value, action);
}

static void print_zsh_command(const struct command *command)
{
	g_autoptr(GArray) flags = flags_of(command);
	bool runs_target = command_runs_target(command);
	printf("\t%s)\n\t\t_arguments -s -S", command->name);
	for (size_t i = 0; i < flags->len; i++)
		print_zsh_flag(&g_array_index(flags, struct flag, i));
	g_autofree char *action = zsh_action(command->operands, "_files");
	if (runs_target)
		puts(" \\\n\t\t\t'(-)1:command:_command_names -e' '*::arguments:_normal'\n\t\t;;");
	else
		printf(" \\\n\t\t\t'*:operand:%s'\n\t\t;;\n", action);
}

static void print_zsh(const GPtrArray *commands)
{
	g_autofree char *names = joined_names("|");
	puts("#compdef shumai-exec\n\nlocal subcommand=" DEFAULT_COMMAND
	     "\nlocal -a subcommands=(");
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		g_autofree char *summary = quoted(command->summary, "", "'\\''");
		printf("\t%s:%s\n", command->name, summary);
	}
	printf(")\n\n"
	       "if ((CURRENT == 2)); then\n"
	       "\t[[ $PREFIX == -* ]] || _describe subcommand subcommands\n"
	       "elif [[ $words[2] == (%s) ]]; then\n"
	       "\tsubcommand=$words[2]\n"
	       "\tshift words\n"
	       "\t((CURRENT--))\n"
	       "fi\n\n"
	       "case $subcommand in\n",
	       names);
	for (size_t i = 0; i < commands->len; i++)
		print_zsh_command(commands->pdata[i]);
	puts("esac");
}

static char *fish_quoted(const char *text)
{
	return quoted(text, "\\", "\\'");
}

static void print_fish_flag(const char *start, const struct flag *flag)
{
	g_autofree char *help = fish_quoted(flag->help);
	g_autofree char *choices = choices_of(flag->value);
	printf("%s -l %s -d %s", start, flag->name, help);
	if (flag->letter)
		printf(" -s %c", flag->letter);
	if (takes(flag, "FILE"))
		printf(" -r -F");
	else if (flag->value)
		printf(" -x -a '%s'", takes(flag, "DIR")   ? "(__fish_complete_directories)"
				      : takes(flag, "PID") ? "(__fish_complete_pids)"
							   : choices);
	putchar('\n');
}

static void print_fish(const GPtrArray *commands)
{
	g_autofree char *names = joined_names(" ");
	printf("function __shumai_exec_in\n"
	       "\tset -l words (commandline -opc) ''\n"
	       "\tcontains -- $words[2] %s; or set words[2] " DEFAULT_COMMAND "\n"
	       "\ttest $words[2] = $argv[1]\n"
	       "end\n",
	       names);
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		g_autofree char *summary = fish_quoted(command->summary);
		printf("\ncomplete -c shumai-exec -n 'test (count (commandline -opc)) = 1' -a %s "
		       "-d %s\n",
		       command->name, summary);
		g_autofree char *start = g_strdup_printf(
			"complete -c shumai-exec -n '__shumai_exec_in %s'", command->name);
		g_autofree char *operands = choices_of(command->operands);
		if (*operands)
			printf("%s -f -a '%s'\n", start, operands);
		g_autoptr(GArray) flags = flags_of(command);
		for (size_t j = 0; j < flags->len; j++)
			print_fish_flag(start, &g_array_index(flags, struct flag, j));
	}
}

static int run_completions(int argc, char **argv, GError **error)
{
	static const struct {
		const char *name;
		void (*print)(const GPtrArray *commands);
	} shells[] = { { "bash", print_bash }, { "zsh", print_zsh }, { "fish", print_fish } };
	g_autoptr(GPtrArray) commands = commands_sorted();
	for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(shells); i++) {
		if (strcmp(argv[1], shells[i].name) == 0) {
			shells[i].print(commands);
			return 0;
		}
	}
	(void)FAIL(error, "name one shell: bash, zsh or fish");
	return EXIT_OUR_ERROR;
}

static const struct command completions_command = {
	.name = "completions",
	.operands = "bash|zsh|fish",
	.summary = "Print the completion script for a shell",
	.run = run_completions,
};
REGISTER_COMMAND(completions_command);
