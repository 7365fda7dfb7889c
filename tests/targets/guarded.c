/* Programs that restrict themselves, or have little room. Each case works alone. */
#include <alloca.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <shumai.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cases.h"

#define RULE(call, action)                                                                         \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(call) RULE(call, SECCOMP_RET_ALLOW)
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)

/* It makes no system call. */
static __attribute__((noinline)) void compute(void)
{
	for (volatile long step = 0; step < 300000000; step += 1)
		;
}

static void install(struct sock_filter *rules, size_t size)
{
	struct sock_fprog filter = { size / sizeof *rules, rules };
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) ==
		0);
}

static void *compute_for_ever(void *unused)
{
	for (;;)
		compute();
	return unused;
}

/* Beside a thread that is being sampled already, and before its first marker. */
static void allows_only_exit(void)
{
	pthread_t thread;
	struct sock_filter rules[] = { LOAD_NUMBER, ALLOW(exit_group), ALLOW(clock_gettime),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };
	REQUIRE(pthread_create(&thread, NULL, compute_for_ever, NULL) == 0);
	usleep(50000);
	install(rules, sizeof rules);
	shumai_begin();
	compute();
	shumai_end();
	_exit(0);
}

static void strict_mode(void)
{
	void *volatile block = malloc(64); /* so that the heap needs no system call later */
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	free(block);
	block = malloc(64);
	shumai_region_begin("sandboxed");
	compute();
	shumai_region_end("sandboxed");
	shumai_note("late", 1);
	syscall(SYS_exit, 0);
}

static void filters_its_children(void)
{
	struct sock_filter rules[] = { LOAD_NUMBER, RULE(shmctl, SECCOMP_RET_KILL_PROCESS),
				       RULE(shmat, SECCOMP_RET_KILL_PROCESS),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
	char *saved[256] = { 0 };
	for (size_t i = 0; environ[i] && i < 255; i++)
		saved[i] =
			strncmp(environ[i], "SHUMAI", 6) != 0 && strncmp(environ[i], "LD_", 3) != 0
				? "A=1"
				: environ[i];
	install(rules, sizeof rules);
	REQUIRE(system("exit 0") == 0);
	execle("/bin/sh", "sh", "-c", "exit 0", NULL, saved);
	exit(1);
}

static void filters_mildly(void)
{
	struct sock_filter rules[] = { LOAD_NUMBER, RULE(reboot, SECCOMP_RET_KILL_PROCESS),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
	install(rules, sizeof rules);
	compute();
}

static void locks_memory(void)
{
	REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	shumai_begin();
	compute();
	shumai_end();
}

static void marks_then_locks_memory(void)
{
	shumai_begin();
	locks_memory();
	shumai_end();
}

static void limits_address_space(void)
{
	const rlim_t limit = 64 << 20;
	REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){ limit, limit }) == 0);
	shumai_begin();
	void *volatile memory = malloc(limit / 4 * 3);
	REQUIRE(memory);
	compute();
	shumai_end();
}

static void compute_in_handler(int number)
{
	volatile char buffer[2048];
	buffer[0] = (char)number;
	compute();
	buffer[1] = buffer[0];
}

/* The number is the stack's size. It lies just above a page that faults. */
static void give_signal_stack(void)
{
	size_t page = getpagesize(), size = case_number();
	char *pages =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	stack_t before;
	REQUIRE(mprotect(pages, page, PROT_NONE) == 0);
	REQUIRE(sigaltstack(&(stack_t){ .ss_sp = pages + page, .ss_size = size }, &before) == 0);
	REQUIRE(before.ss_flags == SS_DISABLE);
}

static void handles_on_own_stack(void)
{
	struct sigaction action = { .sa_handler = compute_in_handler, .sa_flags = SA_ONSTACK },
			 seen;
	REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
	give_signal_stack();
	REQUIRE(sigaction(SIGUSR2, &action, NULL) == 0);
	for (int number = SIGUSR1; number <= SIGUSR2; number += SIGUSR2 - SIGUSR1) {
		raise(number);
		REQUIRE(sigaction(number, NULL, &seen) == 0);
		REQUIRE(*(unsigned long *)&seen.sa_mask == 0);
	}
}

static void never_uses_own_stack(void)
{
	give_signal_stack();
	compute();
}

enum {
	CRASH_STACK_SIZE = 64 << 10
};

/* The stack is for a crash that never comes, so nothing may write to it. */
static void compute_beside(char *stack)
{
	REQUIRE(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = CRASH_STACK_SIZE }, NULL) == 0);
	compute();
}

static void require_untouched(const char *stack)
{
	for (size_t i = 0; i < CRASH_STACK_SIZE; i++)
		REQUIRE(((const volatile char *)stack)[i] == 0);
}

static char common_stack[CRASH_STACK_SIZE];

static void *use_common_stack(void *unused)
{
	compute_beside(common_stack);
	return unused;
}

static void shares_a_signal_stack(void)
{
	in_threads(4, use_common_stack);
}

static void *use_and_leave_common_stack(void *unused)
{
	compute_beside(common_stack);
	REQUIRE(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
	return unused;
}

static void hands_on_a_signal_stack(void)
{
	use_and_leave_common_stack(NULL);
	in_threads(1, use_common_stack);
	in_threads(1, use_common_stack);
}

static void has_a_local_signal_stack(void)
{
	char stack[CRASH_STACK_SIZE] = "";
	compute_beside(stack);
	require_untouched(stack);
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* More threads than the agent has entries for, each on a stack that is gone afterwards. */
static void moves_its_stacks(void)
{
	const size_t size = 256 << 10, count = 20000;
	char *all = mmap(NULL, count * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			 -1, 0);
	pthread_attr_t attributes;
	REQUIRE(all != MAP_FAILED && pthread_attr_init(&attributes) == 0);
	for (char *stack = all; stack < all + count * size; stack += size) {
		pthread_t thread;
		REQUIRE(mprotect(stack, size, PROT_READ | PROT_WRITE) == 0);
		pthread_attr_setstack(&attributes, stack, size);
		REQUIRE(pthread_create(&thread, &attributes, do_nothing, NULL) == 0);
		pthread_join(thread, NULL);
		munmap(stack, size);
	}
	compute();
}

static void *use_thread_local_stack(void *unused)
{
	static __thread char stack[CRASH_STACK_SIZE];
	compute_beside(stack);
	return unused;
}

static void has_thread_local_signal_stacks(void)
{
	in_threads(2, use_thread_local_stack);
}

static void resets_all_handlers(void)
{
	const uint64_t to_default[4] = { 0 };
	for (int number = 1; number <= 64; number++)
		syscall(SYS_rt_sigaction, number, to_default, NULL, sizeof(uint64_t));
	compute();
}

static __attribute__((noinline)) void pass_markers(void)
{
	shumai_begin();
	shumai_region_begin("region");
	shumai_add_ops(1);
	shumai_region_end("region");
	shumai_end();
	__asm__ volatile("");
}

static void *measure_stack_use(void *unused)
{
	enum {
		WATCHED = 8192,
		RED_ZONE = 128,
		PATTERN = 0xa5
	};
	volatile unsigned char *bottom = (unsigned char *)__builtin_frame_address(0) - WATCHED;
	for (size_t i = 0; i < WATCHED - RED_ZONE; i++)
		bottom[i] = PATTERN;
	pass_markers();
	size_t untouched = 0;
	while (untouched < WATCHED && bottom[untouched] == PATTERN)
		untouched++;
	printf("stack=%zu\n", WATCHED - untouched);
	return unused;
}

static void prints_stack_use(void)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, measure_stack_use, NULL) == 0);
	pthread_join(thread, NULL);
}

RUN_CASES(CASE(allows_only_exit), CASE(strict_mode), CASE(filters_its_children),
	  CASE(filters_mildly), CASE(locks_memory), CASE(marks_then_locks_memory),
	  CASE(limits_address_space), CASE(handles_on_own_stack), CASE(never_uses_own_stack),
	  CASE(shares_a_signal_stack), CASE(hands_on_a_signal_stack),
	  CASE(has_a_local_signal_stack), CASE(moves_its_stacks),
	  CASE(has_thread_local_signal_stacks), CASE(resets_all_handlers), CASE(prints_stack_use))
