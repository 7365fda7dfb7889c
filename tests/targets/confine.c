/*
 * confine RULE... -- COMMAND...: runs the command under a seccomp filter. "perf" and "ptrace" make
 * that system call fail with EPERM; "deadly" kills the process that makes a file in memory.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static void forbid(unsigned call, unsigned verdict)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, verdict),
	};
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps }) == 0);
}

int main(int argc, char **argv)
{
	int at = 1;
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
		if (strcmp(argv[at], "deadly") == 0)
			forbid(SYS_memfd_create, SECCOMP_RET_KILL_PROCESS);
		else
			forbid(strcmp(argv[at], "perf") == 0 ? SYS_perf_event_open : SYS_ptrace,
			       SECCOMP_RET_ERRNO | EPERM);
	}
	REQUIRE(at + 1 < argc && execvp(argv[at + 1], argv + at + 1) == 0);
}
