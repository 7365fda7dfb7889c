/* hold_counter COMMAND...: runs it with one counter of CPU 0 taken, as the NMI watchdog does. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.size = sizeof attr,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.pinned = 1 };
	REQUIRE(argc > 1 && syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0) >= 0);
	execvp(argv[1], argv + 1);
	return 127;
}
