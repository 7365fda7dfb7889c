/* What this user may ask of perf_event, and how to be allowed more. */
#ifndef PERF_ACCESS_H
#define PERF_ACCESS_H

#include <stdbool.h>

/* Each is the highest kernel.perf_event_paranoid at which any user has it. */
enum perf_access {
	PERF_ACCESS_MACHINE = 0, /* whole CPUs and memory controllers */
	PERF_ACCESS_KERNEL = 1,	 /* one's own processes in kernel mode too */
	PERF_ACCESS_USER = 2,
};

/* Tries user or kernel access on this process: 0, or the errno with which it is refused. */
int perf_access_probe(enum perf_access access);

/* What stands in the way of a kind of access, and the command that removes it or NULL. */
struct refusal {
	char *cause;
	char *remedy;
};
struct refusal perf_refusal(int error_number, enum perf_access wanted);
/* Joins the two into one sentence, with this between them, and frees them. */
#define REMEDY_FOLLOWS "; to allow it: "
char *refusal_to_text(struct refusal refusal);

/* The launcher raises its soft limit by itself, so only a higher hard limit helps. */
#define MORE_OPEN_FILES "sudo prlimit --pid $$ --nofile=1048576"

/* Why perf_event_open failed with this errno, and the command that would allow it. */
char *perf_explain_refusal(int error_number);

/* Whether this process has the capability (CAP_...). */
bool has_capability(int capability);
bool under_seccomp_filter(void);

#endif
