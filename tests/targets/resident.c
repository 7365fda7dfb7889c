/*
 * A program to attach to. It runs until its input closes, checks its own work and its system calls
 * all the while, and ends by printing how many went wrong. Each line of input is an order:
 *
 *	workers N	start threads that serve marked requests, with unmarked chores between
 *	sleepers N	start threads that wait, each in another way
 *	inside		start a thread that begins a window now, and ends it at the order "release"
 *	lopsided	start a thread that ends windows which it never began
 *	churn		start a thread that starts and joins brief workers
 *	fork, exec	start a child that serves requests: a copy, or this program afresh
 *	lock		lock all memory, now and later
 *	sandbox		die of any later attempt to make a file in memory
 *	code		print a checksum of all code that was mapped at the start
 */
#include <errno.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#if defined(WEAK_UNDEFINED)
void shumai_begin(void) __attribute__((weak)), shumai_end(void) __attribute__((weak));
#define BEGIN() (shumai_begin ? shumai_begin() : (void)0)
#define END() (shumai_end ? shumai_end() : (void)0)
#elif defined(WEAK_DEFINED)
__attribute__((weak)) void shumai_begin(void)
{
}

__attribute__((weak)) void shumai_end(void)
{
}
#define BEGIN shumai_begin
#define END shumai_end
#elif defined(UNMARKED)
#define BEGIN() (void)0
#define END() (void)0
#else
#include "shumai.h"
#define BEGIN shumai_begin
#define END shumai_end
#endif

#ifndef STEPS
#define STEPS 40000
#endif

static atomic_int wrong;
static sem_t released;

static void expect(int holds, const char *what)
{
	if (!holds && wrong++ < 10)
		fprintf(stderr, "wrong: %s (%s)\n", what, strerror(errno));
}

REAL_FRAME static double request(double seed)
{
	char *volatile block = malloc(100 + (size_t)seed * 1000);
	seed += (double)(spin_steps(STEPS) % 1000);
	free(block);
	return seed * 1.5;
}

REAL_FRAME static void chore(unsigned round)
{
	spin_steps(STEPS / 2 + round * 7919 % STEPS);
	NO_TAIL_CALL();
}

/* A compiler may look at a weak marker once for the whole of a loop. */
REAL_FRAME static void serve_one(double expected)
{
	BEGIN();
	expect(request(3) == expected, "a request's result");
	END();
}

REAL_FRAME static void *serve(void *rounds)
{
	double expected = request(3);
	for (unsigned round = 0; !rounds || round < (uintptr_t)rounds; round++) {
		serve_one(expected);
		chore(round);
	}
	return NULL;
}

/* As the child that an order starts, so that its samples can be told apart. */
REAL_FRAME static void child_main(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	serve(NULL);
	NO_TAIL_CALL();
}

REAL_FRAME static void forked(void)
{
	child_main();
	NO_TAIL_CALL();
}

static void start_thread(void *(*routine)(void *), intptr_t argument)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, routine, (void *)argument) == 0); // NOLINT
}

static void wait_in_way(intptr_t way, int poller, const int sockets[2])
{
	static char bytes[64 << 20];
	const struct timespec pause = { 0, 20000000 };
	struct epoll_event event;
	sigset_t none;
	sigemptyset(&none);
	if (way == 0)
		expect(nanosleep(&pause, NULL) == 0, "nanosleep");
	else if (way == 1)
		expect(poll(NULL, 0, 20) == 0, "poll");
	else if (way == 2)
		expect(epoll_wait(poller, &event, 1, 20) == 0, "epoll_wait");
	else if (way == 3)
		expect(sigtimedwait(&none, NULL, &pause) < 0 && errno == EAGAIN, "sigtimedwait");
	else if (way == 4)
		expect(recv(sockets[0], bytes, 1, 0) < 0 && errno == EAGAIN, "recv");
	else
		expect(write(sockets[0], bytes, sizeof bytes) == sizeof bytes, "a long write");
}

static void *sleep_on(void *number)
{
	intptr_t way = (intptr_t)number % 6;
	int poller = epoll_create1(0), sockets[2];
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 30000 },
		   sizeof(struct timeval));
	for (;;) {
		double start = wall_seconds();
		wait_in_way(way, poller, sockets);
		expect(wall_seconds() - start > 0.0199, "the length of a wait");
	}
	return NULL;
}

static void *stay_inside(void *unused)
{
	BEGIN();
	sem_wait(&released);
	END();
	return unused;
}

REAL_FRAME static void end_alone(void)
{
	END();
}

static void *end_again_and_again(void *unused)
{
	for (; usleep(1000) == 0; end_alone())
		;
	return unused;
}

static void *churn(void *unused)
{
	for (pthread_t thread; pthread_create(&thread, NULL, serve, (void *)2) == 0;)
		pthread_join(thread, NULL);
	return unused;
}

static void enter_sandbox(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps }) == 0);
}

static int add_code(struct dl_phdr_info *module, size_t size, void *sum)
{
	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const unsigned char *code =
			(const unsigned char *)(module->dlpi_addr + segment->p_vaddr); // NOLINT
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		for (size_t at = 0; at < segment->p_memsz || (uintptr_t)(code + at) % 4096; at++)
			*(unsigned *)sum = *(unsigned *)sum * 31 + code[at];
	}
	return 0;
}

static void obey(const char *order, int count, char *program)
{
	unsigned sum = 0;
	for (int i = 0; i < count; i++)
		start_thread(strcmp(order, "workers") == 0 ? serve : sleep_on,
			     strcmp(order, "workers") == 0 ? 0 : i);
	if (strcmp(order, "inside") == 0)
		start_thread(stay_inside, 0);
	else if (strcmp(order, "release") == 0)
		sem_post(&released);
	else if (strcmp(order, "lopsided") == 0)
		start_thread(end_again_and_again, 0);
	else if (strcmp(order, "churn") == 0)
		start_thread(churn, 0);
	else if (strcmp(order, "fork") == 0 && fork() == 0)
		forked();
	else if (strcmp(order, "exec") == 0 && fork() == 0)
		_exit(execl(program, program, "child", NULL));
	else if (strcmp(order, "lock") == 0)
		REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	else if (strcmp(order, "sandbox") == 0)
		enter_sandbox();
	else if (strcmp(order, "code") == 0)
		dl_iterate_phdr(add_code, &sum);
	printf("%u\n", sum);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	char line[80], order[80];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (argc > 1)
		child_main();
	sem_init(&released, 0, 0);
	while (fgets(line, sizeof line, stdin)) {
		int count = 0;
		if (sscanf(line, "%79s %d", order, &count) >= 1)
			obey(order, count, argv[0]);
	}
	/* A child that had crashed would be found here. */
	expect(waitpid(-1, NULL, WNOHANG) <= 0, "a child's life");
	printf("wrong=%d\n", wrong);
	return wrong != 0;
}
