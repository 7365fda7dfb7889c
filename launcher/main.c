#include "base/error.h"
#include "base/nearest.h"
#include "base/stack.h"
#include "commands/dispatch.h"
#include "commands/help.h"
#include "flamegraph/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t reader_left;

static void note_failed_write(int signal_number)
{
	reader_left |= signal_number == SIGPIPE;
}

/*
 * Makes the write fail instead of ending us in mid-run. exec resets a handler, whereas an ignored
 * signal would stay ignored in the target.
 */
static void survive(int signal_number)
{
	struct sigaction inherited,
		ours = { .sa_handler = note_failed_write, .sa_flags = SA_RESTART };
	if (sigaction(signal_number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
		sigaction(signal_number, &ours, NULL);
}

/*
 * If a standard stream is closed, the next file that we open would take its number and get our
 * messages. O_CLOEXEC leaves the stream closed for the target.
 */
static void occupy_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			_exit(EXIT_OUR_ERROR);
}

/* A reader that has seen enough, like `head`, is no failure; a full disk is. */
static bool flush_output(GError **error)
{
	errno = EIO;
	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE || reader_left)
		return true;
	return FAIL(error, "cannot write the output: %s", g_strerror(errno));
}

static int report_error(const GError *error, int status)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
	for (char **line = lines; *line; line++) {
		g_autofree char *shown = printable(g_strdelimit(*line, "\t", ' '));
		fprintf(stderr, "%s%s\n", line == lines ? "shumai-exec: " : "", shown);
	}
	int own = error_exit_status(error);
	return own == EXIT_OUR_ERROR && status > 0 ? status : own;
}

/* A first word that names neither a subcommand nor a program may be a mistyped subcommand. */
static void suggest_subcommand(const char *word, GError *error)
{
	if (!error_is(error, ERROR_UNKNOWN_COMMAND) || word[0] == '-')
		return;
	g_auto(GStrv) names = command_names();
	g_autofree char *near = nearest_names(word, (const char **)names, -1);
	g_autofree char *message = error->message;
	error->message = g_strconcat(message, near, NULL);
}

static int run(int argc, char **argv)
{
	occupy_closed_streams();
	survive(SIGPIPE);
	survive(SIGXFSZ);
	if (argc < 2) {
		help_print(command_named(DEFAULT_COMMAND), stderr);
		return EXIT_OUR_ERROR;
	}

	g_autoptr(GError) error = NULL;
	const struct command *named = command_named(argv[1]);
	int status = named ? command_run(named, argc - 1, argv + 1, &error)
			   : command_run(command_named(DEFAULT_COMMAND), argc, argv, &error);
	if (!named)
		suggest_subcommand(argv[1], error);
	if (!error)
		flush_output(&error);
	return error ? report_error(error, status) : status;
}

static struct {
	int argc;
	char **argv;
} arguments;

static void run_and_exit(void)
{
	exit(run(arguments.argc, arguments.argv));
}

int main(int argc, char **argv)
{
	arguments.argc = argc;
	arguments.argv = argv;
	stack_call_with_room(run_and_exit);
}
