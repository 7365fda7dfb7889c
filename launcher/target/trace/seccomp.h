/* Whether a process's seccomp filters would kill it for the system calls that the agent makes. */
#ifndef TARGET_TRACE_SECCOMP_H
#define TARGET_TRACE_SECCOMP_H

#include <linux/filter.h>

#include "target/trace/ptrace_stop.h"

/* For a call whose arguments are all 0. A filter that we cannot follow counts as deadly. */
bool seccomp_filter_spares(const struct sock_filter *filter, size_t length, long call_number);

/* A process that is filtered no more than we are passes. Only root can read other filters. */
bool seccomp_allows_agent(struct ptrace_stop *stopped, bool attached, GError **error);

#endif
