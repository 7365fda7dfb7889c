/* Why we may not look into a process, and what the user can do about it. */
#ifndef TARGET_TRACE_DENIAL_H
#define TARGET_TRACE_DENIAL_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The facts that decide whether ptrace is allowed. */
struct denial {
	int error_number;
	pid_t tracer;	 /* of the thread, or 0 */
	uid_t owner;	 /* its user */
	bool same_user;	 /* all of its user and group IDs are ours */
	bool dumpable;	 /* it lets its user look into it */
	bool privileged; /* we have CAP_SYS_PTRACE */
	bool descendant; /* of ours */
	bool filtered;	 /* our own system calls are, by seccomp */
	int yama_scope;
};

/* The cause, and after a semicolon the remedy. */
char *denial_explain(const struct denial *denial);

/* Sets the error for a ptrace of this thread, or a look at its memory, that failed. Gives false. */
bool fail_to_trace(pid_t pid, pid_t tid, int error_number, GError **error);

/* Whether a text as in /proc/PID/status tells of a hardware shadow stack. */
bool status_has_shadow_stack(const char *status);
/* Fails if the process has a shadow stack, on which a hook's changed return address faults. */
bool check_no_shadow_stack(pid_t pid, GError **error);

#endif
