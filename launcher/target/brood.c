#include "target/brood.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/interrupts.h"
#include "target/proc.h"

enum {
	LOOK_MS = 50
};

struct brood {
	GHashTable *strangers; /* the IDs of what descended from us before */
	int was_subreaper;
};

struct brood *brood_start(void)
{
	struct brood *brood = g_new(struct brood, 1);
	brood->strangers = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) tree = proc_tree(getpid());
	for (guint i = 0; i < tree->len; i++)
		g_hash_table_add(brood->strangers, GINT_TO_POINTER(g_array_index(tree, pid_t, i)));
	prctl(PR_GET_CHILD_SUBREAPER, &brood->was_subreaper);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return brood;
}

static GArray *own_children(const struct brood *brood)
{
	GArray *children = proc_children(getpid(), getpid());
	for (guint i = children->len; i-- > 0;) {
		if (g_hash_table_contains(brood->strangers,
					  GINT_TO_POINTER(g_array_index(children, pid_t, i))))
			g_array_remove_index_fast(children, i);
	}
	return children;
}

void brood_reap(const struct brood *brood, pid_t kept, pid_t also_kept)
{
	siginfo_t info = { .si_pid = 0 };
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || !info.si_pid)
		return;
	g_autoptr(GArray) children = own_children(brood);
	for (guint i = 0; i < children->len; i++) {
		pid_t pid = g_array_index(children, pid_t, i);
		/* A wait for one that runs would take a ptrace stop from whoever expects it. */
		if (pid != kept && pid != also_kept && !proc_is_running(pid))
			waitpid(pid, NULL, WNOHANG);
	}
}

/* Reaps those that have ended, and signals the others. Returns whether there was either. */
static bool sweep_up(const struct brood *brood, int signal_number)
{
	g_autoptr(GArray) children = own_children(brood);
	for (guint i = 0; i < children->len; i++) {
		pid_t pid = g_array_index(children, pid_t, i);
		if (waitpid(pid, NULL, WNOHANG) == 0 && signal_number)
			proc_signal_tree(pid, signal_number);
	}
	return children->len;
}

void brood_end(struct brood *brood, double grace)
{
	/* What SIGKILL has not ended by then is stuck in the kernel, or is not ours to signal. */
	const double longest_kill = 10;
	g_autoptr(GTimer) timer = g_timer_new();
	for (int signal_number = SIGTERM; sweep_up(brood, signal_number);) {
		poll(&(struct pollfd){ interrupts_fd(), POLLIN }, 1, LOOK_MS);
		double elapsed = g_timer_elapsed(timer, NULL);
		if (interrupts_take().signal_number)
			grace = MIN(grace, elapsed);
		if (elapsed > grace + longest_kill)
			break;
		signal_number = elapsed >= grace ? SIGKILL : 0;
	}
	prctl(PR_SET_CHILD_SUBREAPER, brood->was_subreaper);
	g_hash_table_unref(brood->strangers);
	g_free(brood);
}
