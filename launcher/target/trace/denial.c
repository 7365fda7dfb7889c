#include "target/trace/denial.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "target/proc.h"

#define AS_ROOT "run shumai-exec as root, or with CAP_SYS_PTRACE"
#define YAMA "kernel.yama.ptrace_scope"

enum {
	STATUS_SIZE = 8192,
	YAMA_DESCENDANTS_ONLY = 1,
	YAMA_PRIVILEGED_ONLY = 2,
	YAMA_NOBODY = 3,
};

static char *explain_tracer(pid_t tracer)
{
	char name[TASK_NAME_SIZE + 1] = "";
	proc_read(tracer, 0, "comm", name, sizeof name);
	g_autofree char *shown = g_strescape(g_strchomp(name), NULL);
	return g_strdup_printf(
		"it is already traced, by %d (%s); end that debugger or tracer first", tracer,
		shown);
}

char *denial_explain(const struct denial *denial)
{
	if (denial->error_number == ESRCH || denial->error_number == ENOENT)
		return g_strdup("no such process, or it has ended");
	if (!denial->privileged && !denial->same_user)
		return g_strdup_printf("it belongs to another user or group (uid %u); run "
				       "shumai-exec as that user, or as root",
				       denial->owner);
	if (denial->tracer)
		return explain_tracer(denial->tracer);
	if (!denial->privileged && !denial->dumpable)
		return g_strdup("it is not dumpable: it changed its user, is set-id or called "
				"prctl(PR_SET_DUMPABLE, 0); " AS_ROOT);
	if (denial->yama_scope >= YAMA_NOBODY)
		return g_strdup("Yama forbids ptrace (" YAMA " is 3); set it to 0 or 1 in "
				"/etc/sysctl.d and reboot");
	if (!denial->privileged && denial->yama_scope == YAMA_PRIVILEGED_ONLY)
		return g_strdup("Yama keeps ptrace for root (" YAMA " is 2); " AS_ROOT
				", or `sudo sysctl " YAMA "=0`");
	if (!denial->privileged && denial->yama_scope == YAMA_DESCENDANTS_ONLY &&
	    !denial->descendant)
		return g_strdup("Yama allows ptrace only of one's own descendants (" YAMA " is 1); "
				"let shumai-exec start the program, " AS_ROOT
				", or `sudo sysctl " YAMA "=0`");
	return g_strdup_printf(
		denial->filtered
			? "ptrace is denied (%s), probably by the seccomp filter that shumai-exec "
			  "runs under; for Docker, add --cap-add SYS_PTRACE"
			: "ptrace is denied (%s), by a security module such as SELinux or AppArmor "
			  "or because the process has capabilities that we lack; " AS_ROOT,
		g_strerror(denial->error_number));
}

/* The line holds the real, the effective and the saved ID. */
static bool has_only_id(const char *status, const char *label, uint64_t id)
{
	const char *line = strstr(status, label);
	for (int i = 0; line && i < 3; i++) {
		if (text_next_number(&line) != id)
			return false;
	}
	return true;
}

static uint64_t labelled(const char *status, const char *label)
{
	uint64_t number = 0;
	text_labelled_number(status, label, &number);
	return number;
}

static bool is_descendant(pid_t pid)
{
	while (pid > 1 && pid != getpid())
		pid = proc_parent(pid);
	return pid == getpid();
}

static void describe_ourselves(struct denial *denial)
{
	char status[STATUS_SIZE] = "";
	g_autofree char *scope = NULL;
	proc_read(getpid(), 0, "status", status, sizeof status);
	const char *capabilities = strstr(status, "\nCapEff:");
	denial->privileged =
		capabilities &&
		g_ascii_strtoull(strchr(capabilities, ':') + 1, NULL, 16) >> CAP_SYS_PTRACE & 1;
	denial->filtered = labelled(status, "Seccomp:");
	if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL))
		denial->yama_scope = (int)g_ascii_strtoll(scope, NULL, 10);
}

bool fail_to_trace(pid_t pid, pid_t tid, int error_number, GError **error)
{
	char status[STATUS_SIZE] = "";
	/* The files of a process that is not dumpable belong to root. */
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/mem", pid, tid);
	struct stat file;
	bool lives = proc_read(pid, tid, "status", status, sizeof status) &&
		     !strstr(status, "\nState:\tZ") && stat(path, &file) == 0;
	struct denial denial = {
		.error_number = lives ? error_number : ESRCH,
		.tracer = (pid_t)labelled(status, "TracerPid:"),
		.owner = (uid_t)labelled(status, "Uid:"),
		.same_user = has_only_id(status, "\nUid:", getuid()) &&
			     has_only_id(status, "\nGid:", getgid()),
		.dumpable = lives && file.st_uid == getuid(),
		.descendant = is_descendant(pid),
	};
	describe_ourselves(&denial);
	g_autofree char *explanation = denial_explain(&denial);
	return FAIL(error, "cannot attach to process %d: %s", pid, explanation);
}

bool status_has_shadow_stack(const char *status)
{
	return strstr(status, "\nx86_Thread_features:\tshstk");
}

bool check_no_shadow_stack(pid_t pid, GError **error)
{
	char status[8192] = "";
	proc_read(pid, 0, "status", status, sizeof status);
	return !status_has_shadow_stack(status) ||
	       FAIL(error, "the target has a hardware shadow stack, which our code in it would "
			   "violate; start it without glibc.cpu.hwcaps=SHSTK in GLIBC_TUNABLES");
}
