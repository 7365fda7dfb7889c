#include "runner/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "flamegraph/printable.h"
#include "report/terminal.h"

enum {
	REDRAW_US = 500000
};

struct progress progress_start(bool shown, int runs_due)
{
	return (struct progress){ shown,
				  isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb"),
				  runs_due, .sweep_started = g_get_monotonic_time() };
}

static char *time_left(const struct progress *progress, gint64 now)
{
	int finished = progress->begun - 1;
	if (finished < 1 || progress->begun > progress->due)
		return g_strdup("");
	double per_run = (double)(progress->run_started - progress->sweep_started) / finished;
	double this_run = MAX(per_run - (double)(now - progress->run_started), 0);
	long seconds = (long)((per_run * (progress->due - progress->begun) + this_run) / 1e6) + 1;
	if (seconds < 100)
		return g_strdup_printf(", about %ld s left", seconds);
	return g_strdup_printf(", about %ld min left", (seconds + 30) / 60);
}

static void draw(struct progress *progress)
{
	struct winsize size = { 0 };
	progress->last_drawn = g_get_monotonic_time();
	g_autofree char *left = time_left(progress, progress->last_drawn);
	g_autofree char *line =
		g_strdup_printf("[%d/%d] %s%s", progress->begun,
				MAX(progress->due, progress->begun), progress->label, left);
	if (!progress->on_terminal) {
		fprintf(stderr, "%s\n", line);
		return;
	}
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	g_autofree char *fitted = g_utf8_substring(
		line, 0, MIN(g_utf8_strlen(line, -1), size.ws_col > 1 ? size.ws_col - 1 : 79));
	fprintf(stderr, "\r%s\033[K", fitted);
}

void progress_begin_extra(struct progress *progress, const struct configuration *configuration,
			  int threads, const char *purpose)
{
	const char *noun = configuration->settings.clients->len ? "client" : "thread";
	g_autofree char *count =
		g_strdup_printf(", %d %s%s", threads, noun, threads == 1 ? "" : "s");
	g_autofree char *label =
		g_strdup_printf("%.100s%s%s%s", configuration->name, threads ? count : "",
				purpose ? ", " : "", purpose ?: "");
	g_autofree char *safe = printable(label);
	g_strlcpy(progress->label, safe, sizeof progress->label);
	progress->begun++;
	progress->run_started = g_get_monotonic_time();
	if (progress->shown)
		draw(progress);
}

void progress_begin_run(struct progress *progress, const struct configuration *configuration,
			int threads, enum run_purpose purpose, bool is_warm_up)
{
	const char *profiled = purpose == RUN_PROFILED ? "profiled" : NULL;
	progress_begin_extra(progress, configuration, threads, is_warm_up ? "warm-up" : profiled);
}

void progress_refresh(struct progress *progress)
{
	if (progress->shown && progress->on_terminal &&
	    g_get_monotonic_time() - progress->last_drawn > REDRAW_US)
		draw(progress);
}

void progress_erase(struct progress *progress)
{
	if (progress->shown && progress->on_terminal && progress->last_drawn)
		fputs("\r\033[K", stderr);
	progress->last_drawn = 0;
}

void progress_announce(const char *notice)
{
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	terminal_print(stderr, "shumai-exec: %s", notice);
}
