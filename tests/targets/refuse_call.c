/* refuse_call NAME ERRNO COMMAND...: runs the command with that system call failing. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static unsigned number_of(const char *name)
{
	if (strcmp(name, "ptrace") == 0)
		return SYS_ptrace;
	return strcmp(name, "process_vm_readv") == 0 ? SYS_process_vm_readv : SYS_perf_event_open;
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 3);
	unsigned refusal = SECCOMP_RET_ERRNO | (unsigned)strtoul(argv[2], NULL, 10);
	struct sock_filter filter[] = {
		{ BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(struct seccomp_data, nr) },
		{ BPF_JMP | BPF_JEQ | BPF_K, 1, 0, number_of(argv[1]) },
		{ BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW },
		{ BPF_RET | BPF_K, 0, 0, refusal },
	};
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter }) == 0);
	execvp(argv[3], argv + 3);
	return 127;
}
