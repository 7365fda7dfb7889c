/* allowed perf_event | allowed ptrace PID: asks the kernel, so that no skip rests on shumai-exec.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc == 3)
		return ptrace(PTRACE_SEIZE, (pid_t)strtol(argv[2], NULL, 10), NULL, NULL) != 0;
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof clock,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
	return syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) < 0;
}
