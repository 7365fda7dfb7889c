#include "runner/characterize/verdict.h"

#include <math.h>

#include "base/error.h"
#include "runner/characterize/host.h"
#include "runner/characterize/valgrind.h"

static const char *window_kind(const struct server *server, bool ran_round)
{
	static const char *const by_opener[] = {
		[OPENED_BY_NOTHING] = "whole",	  [OPENED_BY_FUNCTION] = "function",
		[OPENED_BY_START] = "start-stop", [OPENED_BY_THREADS] = "threads",
		[OPENED_BY_OUTPUT] = "output",
	};
	if (server->settings.opener != OPENED_BY_MARKERS)
		return by_opener[server->settings.opener];
	if (server->board->level == LEVEL_WHOLE)
		return "whole";
	if (server->board->level == LEVEL_REGIONS)
		return "regions";
	return ran_round ? "harness" : "markers";
}

/* Sums the processes' totals. The windows are those of their threads too. */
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
		/* The next program counts a window that is still open once more. */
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

static uint64_t count_windows(const struct server *server, uint64_t reported, cJSON *run)
{
	if (server->board->level == LEVEL_WHOLE)
		return 1;
	if (server->settings.opener == OPENED_BY_OUTPUT)
		return server->settings.keep_last ? MIN(server->board->processes[0].openings, 1)
						  : server->board->processes[0].openings;
	if (server->settings.opener != OPENED_BY_THREADS)
		return reported;
	if (reported > 1 && server->findings->processes->len > 1)
		json_warn(run,
			  "the figures lack what a process ran while neither it nor an ancestor "
			  "had a created thread, unless that was between two of its own");
	return MIN(reported, 1);
}

static void record_window(const struct server *server, cJSON *run)
{
	struct process_message sum = sum_processes(server->findings);
	uint64_t count = count_windows(server, sum.windows, run);
	cJSON *window = json_object(run, "window");
	json_set_text(window, "kind", window_kind(server, sum.ran_round));
	json_set_number(window, "count", (double)count);
	json_set_number(window, "seconds", NAN);
	json_unavailable(run, "seconds", "times under Valgrind say nothing of the program's own");
	json_set_number(window, "mismatches", (double)sum.mismatches);
	json_set_number(run, "threads_seen", count_threads(server->findings));
	if (sum.operations || server->settings.opener == OPENED_BY_FUNCTION)
		json_set_number(run, "operations",
				(double)(sum.operations ? sum.operations : count));
	if (sum.mismatches)
		json_warn(run,
			  "some begins and ends had no partner on their own thread: a lone end "
			  "does nothing, and an open window closes with its thread");
}

static bool explain_no_window(const struct trial *trial, GError **error)
{
	const struct settings *settings = &trial->request->configuration->settings;
	const char *function = settings->function ? settings->function : settings->start_at;
	g_autofree char *reason = NULL;
	if (settings->start_on)
		reason = lines_explain_no_start(trial->lines);
	else if (function)
		reason = g_strdup_printf("%s was never called", function);
	else if (settings->window == WINDOW_THREADS)
		reason = g_strdup("the target started no thread");
	else if (trial->server->unreported)
		reason = g_strdup("no process that lived to report it fired a marker");
	else
		reason = g_strdup("no marker fired; --window whole measures the whole run");
	return FAIL(error, "the window never opened: %s", reason);
}

static bool check_window(const struct trial *trial, const cJSON *run, GError **error)
{
	const struct server *server = trial->server;
	g_autofree char *problem = orders_explain_bad_name(server->orders);
	if (problem)
		return FAIL(error, "%s", problem);
	bool opened = json_number(json_get(run, "window"), "count") > 0;
	if (server->settings.opener == OPENED_BY_MARKERS &&
	    orders_saw_removed_markers(server->orders) &&
	    (!opened || server->board->level == LEVEL_WHOLE))
		return FAIL(error,
			    "the markers are unreachable: the linker fixed the weak symbols to "
			    "null; include shumai.h instead, or use --window whole");
	return opened || explain_no_window(trial, error);
}

static bool check_instructions(const struct trial *trial, GError **error)
{
	const struct findings *findings = trial->server->findings;
	bool may_be_the_cause =
		trial->status == 128 + SIGILL || (trial->status && !trial->by_signal);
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

static bool has_ended_properly(const struct trial *trial)
{
	const GPtrArray *processes = trial->server->findings->processes;
	for (guint i = processes->len; i-- > 0;) {
		const struct found_process *process = processes->pdata[i];
		if (process->pid == trial->pid)
			return !process->totals.before_exec;
	}
	return false;
}

/* The tool reports even on a fatal signal, unless that is SIGKILL. */
static bool check_valgrind(const struct trial *trial, GError **error)
{
	if (has_ended_properly(trial) || trial->status == 128 + SIGKILL || trial->kill_at)
		return true;
	g_autofree char *complaint = valgrind_complaint(trial->server->folder, trial->pid);
	return FAIL(error, "Valgrind could not run the target (status %d)%s%s", trial->status,
		    complaint ? ":\n" : "; it runs 64-bit programs that are not set-uid",
		    complaint ? complaint : "");
}

static char *targets_failure(const struct trial *trial)
{
	if (trial->timed_out)
		return g_strdup("timed out under Valgrind, which is about ten times slower");
	if (trial->interrupted && (trial->status || trial->request->log_fd >= 0))
		return g_strdup("interrupted");
	if (trial->by_signal)
		return g_strdup_printf("killed by signal %d (%s)", trial->status - 128,
				       g_strsignal(trial->status - 128));
	return trial->status ? g_strdup_printf("exited with status %d", trial->status) : NULL;
}

bool verdict_record(const struct trial *trial, cJSON *run, GError **error)
{
	g_autofree char *failure = targets_failure(trial);
	g_autoptr(GError) fault = NULL;
	json_set_number(run, "status", trial->timed_out ? EXIT_TIMED_OUT : trial->status);
	json_set_text(run, "failure", failure);
	record_window(trial->server, run);
	if (check_valgrind(trial, &fault) && check_instructions(trial, &fault) &&
	    (failure || check_window(trial, run, &fault)))
		return true;
	json_set_number(run, "status", error_exit_status(fault));
	json_set_text(run, "failure", fault->message);
	g_propagate_error(error, g_steal_pointer(&fault));
	return false;
}
