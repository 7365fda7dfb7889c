#include "runner/characterize/verdict.h"

#include <sys/wait.h>

#include "base/error.h"
#include "runner/characterize/host.h"
#include "runner/characterize/valgrind.h"

static enum window_kind window_kind(const struct server *server, bool ran_round)
{
	static const enum window_kind by_opener[] = {
		[OPENED_BY_NOTHING] = WINDOW_KIND_WHOLE,
		[OPENED_BY_FUNCTION] = WINDOW_KIND_FUNCTION,
		[OPENED_BY_START] = WINDOW_KIND_START_STOP,
		[OPENED_BY_THREADS] = WINDOW_KIND_THREADS,
		[OPENED_BY_OUTPUT] = WINDOW_KIND_OUTPUT,
	};
	if (server->settings.opener != OPENED_BY_MARKERS)
		return by_opener[server->settings.opener];
	if (server->board->level == LEVEL_WHOLE)
		return WINDOW_KIND_WHOLE;
	if (server->board->level == LEVEL_REGIONS)
		return WINDOW_KIND_REGIONS;
	return ran_round ? WINDOW_KIND_HARNESS : WINDOW_KIND_MARKERS;
}

/* Sums the processes' totals. The count of windows includes their threads' own. */
static struct process_message sum_processes(const struct findings *findings)
{
	struct process_message sum = { 0 };
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		sum.operations += process->totals.operations;
		sum.mismatches += process->totals.mismatches;
		sum.ran_round |= process->totals.ran_round;
		sum.windows += process->totals.windows;
		for (guint j = 0; j < process->threads->len; j++)
			sum.windows +=
				((struct found_thread *)process->threads->pdata[j])->totals.windows;
		/* A window that is open at an exec is counted again by the next program. */
		sum.windows -= process->totals.mark_depth > 0 && sum.windows > 0;
	}
	return sum;
}

static guint count_threads(const struct findings *findings)
{
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < threads->len; i++)
		g_hash_table_add(
			ids,
			GUINT_TO_POINTER(((struct found_thread *)threads->pdata[i])->totals.tid));
	return g_hash_table_size(ids);
}

static uint64_t count_windows(const struct server *server, uint64_t reported, struct run *run)
{
	if (server->board->level == LEVEL_WHOLE)
		return 1;
	if (server->settings.opener == OPENED_BY_OUTPUT)
		return server->settings.keep_last ? MIN(server->board->processes[0].openings, 1)
						  : server->board->processes[0].openings;
	if (server->settings.opener != OPENED_BY_THREADS)
		return reported;
	if (reported > 1 && server->findings->processes->len > 1)
		warnings_add(&run->warnings, WARNING_UNCOUNTED_GAPS,
			     "under Valgrind, --window threads is decided for each process: one is "
			     "counted only from the first thread that it creates to its last, or "
			     "while such a thread of an ancestor is alive");
	return MIN(reported, 1);
}

static void record_window(const struct server *server, struct run *run)
{
	struct process_message sum = sum_processes(server->findings);
	struct window_metrics *window = &run->metrics.window;
	window->kind = window_kind(server, sum.ran_round);
	window->count = (double)count_windows(server, sum.windows, run);
	window->mismatches = (double)sum.mismatches;
	reason_set(&run->metrics.unavailable, "seconds", REASON_NOT_APPLICABLE,
		   "times under Valgrind say nothing of the program's own");
	run->threads_seen = count_threads(server->findings);
	if (sum.operations || server->settings.opener == OPENED_BY_FUNCTION)
		run->metrics.operations = sum.operations ? (double)sum.operations : window->count;
	if (sum.mismatches)
		warnings_add_mismatch(&run->warnings);
}

static bool explain_no_window(const struct session *session, const struct server *server,
			      GError **error)
{
	const struct settings *settings = session->settings;
	const char *function = settings->function ? settings->function : settings->start_at;
	g_autofree char *uncalled =
		function ? g_strdup_printf("%s was never called", function) : NULL;
	const char *unreported = server->unreported ? "no marker fired, or only in processes that "
						      "were killed before they could report"
						    : NULL;
	return session_explain_no_window(session, uncalled ? uncalled : unreported, error);
}

static bool check_window(const struct session *session, const struct server *server, GError **error)
{
	g_autofree char *problem = orders_explain_bad_name(server->orders);
	if (problem)
		return FAIL(error, "%s", problem);
	bool opened = session->run->metrics.window.count > 0;
	if (server->settings.opener == OPENED_BY_MARKERS &&
	    orders_saw_removed_markers(server->orders) &&
	    (!opened || server->board->level == LEVEL_WHOLE))
		return FAIL(error,
			    "the markers are unreachable: the linker fixed the weak symbols to "
			    "null; include shumai.h instead, or use --window whole");
	return opened || explain_no_window(session, server, error);
}

static bool check_instructions(int wait_status, const struct findings *findings, GError **error)
{
	bool may_be_the_cause =
		WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) == SIGILL : wait_status != 0;
	g_autofree char *problem = findings->undecoded_at && may_be_the_cause
					   ? host_explain_instruction(findings->undecoded.bytes)
					   : NULL;
	if (!problem)
		return true;
	size_t count;
	const struct frame *frames =
		symbolizer_resolve(findings->symbolizer, findings->undecoded_at, &count);
	return FAIL(error, "Valgrind cannot run an instruction in %s: %s", frames[0].name, problem);
}

static bool has_ended_properly(const struct findings *findings, pid_t pid)
{
	const GPtrArray *processes = findings->processes;
	for (guint i = processes->len; i-- > 0;) {
		const struct found_process *process = processes->pdata[i];
		if (process->pid == pid)
			return !process->totals.before_exec;
	}
	return false;
}

/* The tool reports even on a fatal signal, unless that is SIGKILL. */
static bool check_valgrind(const struct session *session, const struct server *server, pid_t pid,
			   GError **error)
{
	int status = spawn_shell_status(session->wait_status);
	if (has_ended_properly(server->findings, pid) || status == 128 + SIGKILL ||
	    session->limits.kill_at)
		return true;
	g_autofree char *complaint = valgrind_complaint(server->folder, pid);
	return FAIL(error, "Valgrind could not run the target (status %d)%s%s", status,
		    complaint ? ":\n" : "; it runs 64-bit programs that are not set-uid",
		    complaint ? complaint : "");
}

void verdict_record(struct session *session, const struct server *server, pid_t pid)
{
	struct run *run = session->run;
	session_judge_exit(session);
	if (run->failure_code == FAILURE_TIMEOUT)
		text_set(&run->failure,
			 "timed out under Valgrind, which is about ten times slower");
	record_window(server, run);
	if (check_valgrind(session, server, pid, &session->error) &&
	    check_instructions(session->wait_status, server->findings, &session->error) &&
	    !run->failure)
		check_window(session, server, &session->error);
}
