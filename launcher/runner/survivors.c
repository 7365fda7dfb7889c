#include "runner/survivors.h"

#include <math.h>
#include <poll.h>

#include "base/error.h"
#include "runner/progress.h"
#include "target/family.h"
#include "target/interrupts.h"

static const double DEFAULT_TIMEOUT = 30, LOOK_SECONDS = 0.1, SILENT_SECONDS = 1;
/* Of one CPU. An idle daemon's timers take less. */
static const double LEAST_BUSY_SHARE = 0.05;

static void drop_ended(GArray *pids)
{
	for (guint i = pids->len; i-- > 0;) {
		if (!proc_is_running(g_array_index(pids, pid_t, i)))
			g_array_remove_index_fast(pids, i);
	}
}

static double cpu_seconds(pid_t pid)
{
	return (double)family_usage(pid).values[USAGE_CPU_NS] / 1e9;
}

/* Watches them for a moment. One that a busy machine gives no CPU is still runnable. */
static pid_t find_busy(const GArray *pids)
{
	g_autofree double *before = g_new(double, pids->len);
	for (guint i = 0; i < pids->len; i++)
		before[i] = cpu_seconds(g_array_index(pids, pid_t, i));
	poll(NULL, 0, (int)(LOOK_SECONDS * 1000));
	for (guint i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		if (fabs(cpu_seconds(pid) - before[i]) > LEAST_BUSY_SHARE * LOOK_SECONDS ||
		    family_is_active(pid))
			return pid;
	}
	return 0;
}

static bool fail_as_busy(pid_t pid, double timeout, GError **error)
{
	char name[TASK_NAME_SIZE + 1] = "";
	proc_read(pid, 0, "comm", name, sizeof name);
	return FAIL(error,
		    "the target left process %d (%s) running, which is still busy after %g s and "
		    "would slow the next runs; make the target wait for it, end it in --teardown, "
		    "or raise --timeout",
		    pid, g_strchomp(name), timeout);
}

bool survivors_wait(GArray *pids, double timeout, GError **error)
{
	g_autoptr(GTimer) timer = g_timer_new();
	bool announced = false;
	timeout = timeout > 0 ? timeout : DEFAULT_TIMEOUT;
	drop_ended(pids);
	for (pid_t busy; pids->len && !interrupts_seen() && (busy = find_busy(pids));
	     drop_ended(pids)) {
		double elapsed = g_timer_elapsed(timer, NULL);
		if (elapsed > timeout && proc_is_running(busy))
			return fail_as_busy(busy, timeout, error);
		if (elapsed > SILENT_SECONDS && !announced)
			progress_announce("waiting for the processes that the last run left busy");
		announced = elapsed > SILENT_SECONDS;
	}
	g_array_set_size(pids, 0);
	return true;
}
