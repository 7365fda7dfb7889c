/* What attaching, static targets and `characterize` need. */
#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/kernel_files.h"
#include "doctor/checkup.h"
#include "perf/access.h"
#include "runner/characterize/valgrind.h"

/* The values of kernel.yama.ptrace_scope. */
enum {
	SCOPE_SAME_USER,
	SCOPE_DESCENDANTS,
	SCOPE_ADMINISTRATORS,
	SCOPE_NOBODY,
};

/* 0, or the errno with which tracing a child of our own is refused. */
static int try_tracing_a_child(void)
{
	pid_t child = fork();
	if (child < 0)
		return errno;
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
		_exit(0);
	}
	int refusal = ptrace(PTRACE_SEIZE, child, 0, 0) == 0 ? 0 : errno;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return refusal;
}

static void explain_no_ptrace(struct checkup *checkup, long scope, int refusal)
{
	const char *loss = "No attaching, and no markers or hooks in static programs";
	if (scope >= SCOPE_NOBODY)
		checkup_add(checkup, "ptrace", STATUS_MISSING, NULL,
			    "kernel.yama.ptrace_scope is %ld, which only a reboot lowers. %s",
			    scope, loss);
	else if (scope == SCOPE_ADMINISTRATORS && !has_capability(CAP_SYS_PTRACE))
		checkup_add(checkup, "ptrace", STATUS_MISSING,
			    "sudo sysctl kernel.yama.ptrace_scope=0",
			    "kernel.yama.ptrace_scope is %ld. %s", scope, loss);
	else if (under_seccomp_filter())
		checkup_add(checkup, "ptrace", STATUS_MISSING,
			    "docker run --cap-add SYS_PTRACE ...", "a seccomp filter denies it. %s",
			    loss);
	else
		checkup_add(checkup, "ptrace", STATUS_MISSING, NULL, "%s. %s", g_strerror(refusal),
			    loss);
}

static void examine_ptrace(struct checkup *checkup)
{
	long scope = kernel_file_number("/proc/sys/kernel/yama/ptrace_scope", SCOPE_SAME_USER);
	int refusal = try_tracing_a_child();
	if (refusal)
		explain_no_ptrace(checkup, scope, refusal);
	else if (has_capability(CAP_SYS_PTRACE))
		checkup_add(checkup, "ptrace", STATUS_OK, NULL, "any process");
	else if (scope == SCOPE_SAME_USER)
		checkup_add(checkup, "ptrace", STATUS_OK, NULL, "this user's processes");
	else
		checkup_add(checkup, "ptrace", STATUS_LIMITED,
			    "sudo sysctl kernel.yama.ptrace_scope=0",
			    "only programs that we start: kernel.yama.ptrace_scope is %ld", scope);
}

static void examine_valgrind(struct checkup *checkup)
{
	g_autoptr(GError) error = NULL;
	if (valgrind_check(&error))
		checkup_add(checkup, "Valgrind", STATUS_OK, NULL,
			    "characterize and --bandwidth simulate");
	else
		checkup_add_missing(checkup, "Valgrind", error->message, NULL);
}

void examine_tools(struct checkup *checkup)
{
	examine_ptrace(checkup);
	examine_valgrind(checkup);
}
