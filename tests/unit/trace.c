/* Borrowing the threads of child processes that check their own state. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "target/trace/denial.h"
#include "target/trace/inject.h"
#include "target/trace/seccomp.h"

/* Shared with the child. */
static volatile struct {
	bool ready, stop, handlers_wait;
	uint64_t rounds, signals;
} * board;

static int wake_pipe[2];

static uint64_t compute(void)
{
	double sum = 1;
	uint64_t a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
	char block[200] = "", copy[sizeof block];
	for (int i = 0; i < 2000; i++) {
		__asm__ volatile(""
				 : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g),
				   "+r"(h));
		a += b < c, b = b * 3 + c, c ^= d << 1, d += e, e = e * 5 + f, f ^= g >> 3, g += h,
			    h += a;
		sum = sum * 0.999 + (double)(b % 7);
		block[i % sizeof block] = (char)b;
		memcpy(copy, block, sizeof block - a % 150);
		h += copy[i % 50];
	}
	return a + b + c + d + e + f + g + h + (uint64_t)(sum * 1e9);
}

static bool has_only_its_own_mask(void)
{
	sigset_t mask;
	sigprocmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGTERM);
}

static bool keep_computing(void)
{
	uint64_t expected = compute();
	for (; !board->stop; board->rounds++) {
		if (compute() != expected)
			return false;
	}
	return true;
}

static bool keep_sleeping(void)
{
	for (; !board->stop; board->rounds++) {
		int64_t start = g_get_monotonic_time();
		if (nanosleep(&(struct timespec){ 0, 5000000 }, NULL) != 0 ||
		    g_get_monotonic_time() - start < 5000)
			return false;
	}
	return true;
}

static bool wait_for_event(void)
{
	int poller = epoll_create1(0);
	struct epoll_event event = { EPOLLIN };
	epoll_ctl(poller, EPOLL_CTL_ADD, wake_pipe[0], &event);
	return epoll_wait(poller, &event, 1, -1) == 1;
}

/* Above the stack lie a size and a pointer, which add up as those of a signal's context would. */
static struct {
	char stack[16 << 10];
	ucontext_t decoy;
} fiber = { .decoy.uc_stack = { .ss_sp = (void *)64, .ss_size = (size_t)&fiber.decoy } };
static size_t coroutine_depth;

static void spin(void)
{
	enum {
		FRAME_AND_RED_ZONE = 160
	};
	coroutine_depth = (char *)__builtin_frame_address(0) - FRAME_AND_RED_ZONE - fiber.stack;
	while (!board->stop)
		board->rounds++;
}

/* As in a runtime whose stacks have no room to spare: nothing may be written below this one. */
static bool keep_to_a_coroutine(void)
{
	static char signal_stack[256 << 10];
	static ucontext_t caller, coroutine;
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = fiber.stack, .ss_size = sizeof fiber.stack };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, spin, 0);
	swapcontext(&caller, &coroutine);
	static const char zeros[sizeof fiber.stack];
	return memcmp(fiber.stack, zeros, coroutine_depth) == 0;
}

static void count_signal(int number)
{
	(void)number;
	__atomic_fetch_add(&board->signals, 1, __ATOMIC_RELAXED);
	while (board->handlers_wait)
		nanosleep(&(struct timespec){ 0, 100000 }, NULL);
}

static pid_t start_child(bool (*work)(void))
{
	board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	g_assert_cmpint(pipe(wake_pipe), ==, 0);
	pid_t pid = fork();
	if (pid == 0) {
		sigset_t mask;
		sigemptyset(&mask);
		sigaddset(&mask, SIGUSR2);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		sigaction(SIGRTMIN,
			  &(struct sigaction){ .sa_handler = count_signal,
					       .sa_flags = SA_NODEFER | SA_ONSTACK },
			  NULL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		board->ready = true;
		_exit(!(work() && has_only_its_own_mask()));
	}
	struct system_call call;
	while (!board->ready || (work == wait_for_event &&
				 thread_syscall_state(pid, pid, &call) == SYSCALL_STATE_RUNNING))
		g_usleep(1000);
	return pid;
}

static void assert_unharmed(pid_t pid)
{
	int status;
	board->stop = true;
	g_assert_cmpint(write(wake_pipe[1], "", 1), ==, 1);
	g_assert_cmpint(waitpid(pid, &status, 0), ==, pid);
	g_assert_cmpint(status, ==, 0);
}

static int requests_to_live; /* 0 for no end */

/* Stands in for the C library's: a launcher dies before one request, with a signal on its way. */
long ptrace(int request, pid_t tid, void *address, void *data)
{
	if (requests_to_live && --requests_to_live == 0) {
		kill(tid, SIGRTMIN);
		_exit(0);
	}
	return syscall(SYS_ptrace, request, tid, address, data);
}

struct visit {
	struct process process;
	bool dies;
	int signal; /* sent to the child in the middle */
	GError *error;
};

/* Injects the agent, which runs both system calls and a function in the child. */
static void visit_child(void *context)
{
	struct visit *visit = context;
	struct ptrace_stop *stopped = ptrace_stop_running(&visit->process, &visit->error);
	if (!stopped)
		return;
	g_assert_cmpint(ptrace_stop_syscall(stopped, SYS_getpid, 0, 0, 0, 0, 0, 0), ==,
			visit->process.pid);
	g_assert_cmpint(ptrace_stop_syscall(stopped, SYS_close, INT_MAX, 0, 0, 0, 0, 0), ==,
			-EBADF);
	kill(visit->process.pid, visit->signal);
	int fd = memfd_create(INJECT_CHANNEL_NAME, 0);
	g_autoptr(Channel) channel = channel_new_in_file(fd, NULL);
	uint64_t table = inject_into_file(stopped, channel, fd, &visit->error);
	g_assert_no_error(visit->error);
	g_assert_cmpuint(table, !=, 0);
	if (visit->dies)
		_exit(0);
	close(fd);
	ptrace_stop_end(stopped);
}

static bool visit_once(pid_t pid)
{
	struct visit visit = { { pid } };
	tracing_run(visit_child, &visit);
	task_parts_clear(&visit.process.parts);
	if (visit.error)
		g_test_skip(visit.error->message);
	g_autoptr(GError) refusal = visit.error;
	return !refusal;
}

static void test_visits(const void *work)
{
	pid_t pid = start_child(work);
	for (int i = 0; i < 20 && visit_once(pid); i++)
		g_usleep(500);
	assert_unharmed(pid);
}

static void visit_and_die(pid_t pid, int signal_number)
{
	pid_t launcher = fork();
	if (launcher == 0) {
		struct visit visit = { { pid }, true, signal_number };
		tracing_run(visit_child, &visit);
		g_assert_no_error(visit.error);
		_exit(1);
	}
	int status;
	waitpid(launcher, &status, 0);
	g_assert_cmpint(status, ==, 0);
}

static void test_death_in_an_remote_call(const void *work)
{
	pid_t pid = start_child(work);
	for (int i = 0, traceable = visit_once(pid); traceable && i < 20; i++)
		visit_and_die(pid, 0);
	assert_unharmed(pid);
}

static void test_death_loses_no_signal(void)
{
	enum {
		VISITS = 10
	};
	pid_t pid = start_child(keep_computing);
	bool traceable = visit_once(pid);
	for (int i = 0; traceable && i < VISITS; i++)
		visit_and_die(pid, SIGRTMIN);
	assert_unharmed(pid);
	g_assert_cmpint(board->signals, ==, traceable ? VISITS : 0);
}

/* False if the visit was over before that request. */
static bool dies_at_request(pid_t pid, int number)
{
	pid_t launcher = fork();
	if (launcher == 0) {
		requests_to_live = number;
		_exit(visit_once(pid) ? 1 : 2);
	}
	int status;
	waitpid(launcher, &status, 0);
	g_assert_true(WIFEXITED(status) && WEXITSTATUS(status) <= 1);
	return status == 0;
}

/* Each death leaves a handler running on top of the last one's. */
static void test_death_at_every_step(const void *work)
{
	enum {
		NESTED_HANDLERS = 5
	};
	pid_t pid = start_child(work);
	bool traceable = visit_once(pid);
	uint64_t deaths = 0;
	for (; traceable; deaths++) {
		if (deaths % NESTED_HANDLERS == 0) {
			board->handlers_wait = false;
			for (uint64_t rounds = board->rounds;
			     board->rounds == rounds && proc_is_running(pid);)
				g_usleep(100);
			board->handlers_wait = true;
		}
		if (!dies_at_request(pid, (int)deaths + 1))
			break;
		while (board->signals == deaths && proc_is_running(pid))
			g_usleep(100);
	}
	board->handlers_wait = false;
	assert_unharmed(pid);
	g_assert_cmpuint(board->signals, ==, deaths);
	g_assert_true(!traceable || deaths > 50);
}

static void test_stopped_process_stays_stopped(void)
{
	pid_t pid = start_child(keep_computing);
	kill(pid, SIGSTOP);
	waitpid(pid, NULL, WUNTRACED);
	uint64_t rounds = board->rounds;
	visit_once(pid);
	g_usleep(50000);
	g_assert_cmpint(board->rounds, ==, rounds);
	kill(pid, SIGCONT);
	assert_unharmed(pid);
}

static void test_denials(void)
{
	static const struct {
		struct denial denial;
		const char *cause, *remedy;
	} cases[] = {
		{ { ESRCH }, "no such process", "" },
		{ { EPERM, .owner = 70 }, "another user or group (uid 70)", "as that user" },
		{ { EPERM, 1, .privileged = true }, "already traced, by 1", "end that" },
		{ { EPERM, .same_user = true }, "not dumpable", "as root" },
		{ { EPERM, .same_user = true, .dumpable = true, .yama_scope = 1 },
		  "descendants",
		  "ptrace_scope=0" },
		{ { EPERM, .same_user = true, .dumpable = true, .descendant = true,
		    .yama_scope = 2 },
		  "is 2",
		  "as root" },
		{ { EPERM, .privileged = true, .yama_scope = 3 }, "is 3", "reboot" },
		{ { ENOSYS, .privileged = true, .filtered = true, .yama_scope = 1 },
		  "seccomp",
		  "--cap-add" },
		{ { EACCES, .privileged = true }, "security module", "as root" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = denial_explain(&cases[i].denial);
		g_assert_nonnull(strstr(text, cases[i].cause));
		g_assert_nonnull(strstr(text, cases[i].remedy));
	}
}

static void test_shadow_stacks(void)
{
	g_assert_true(status_has_shadow_stack("Pid:\t1\nx86_Thread_features:\tshstk wrss \n"));
	g_assert_false(status_has_shadow_stack(
		"Pid:\t1\nx86_Thread_features:\t\nx86_Thread_features_locked:\tshstk \n"));
}

static void test_filters(void)
{
	const struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 1, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 2, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 100, 200, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	g_assert_true(seccomp_filter_spares(filter, G_N_ELEMENTS(filter), 0));
	g_assert_false(seccomp_filter_spares(filter, G_N_ELEMENTS(filter), 1));
	g_assert_true(seccomp_filter_spares(filter, G_N_ELEMENTS(filter), 2));
	g_assert_false(seccomp_filter_spares(filter, G_N_ELEMENTS(filter), 100));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/trace/visits/computing", keep_computing, test_visits);
	g_test_add_data_func("/trace/visits/sleeping", keep_sleeping, test_visits);
	g_test_add_data_func("/trace/visits/polling", wait_for_event, test_visits);
	g_test_add_data_func("/trace/death/computing", keep_computing,
			     test_death_in_an_remote_call);
	g_test_add_data_func("/trace/death/sleeping", keep_sleeping, test_death_in_an_remote_call);
	g_test_add_data_func("/trace/death/polling", wait_for_event, test_death_in_an_remote_call);
	g_test_add_func("/trace/death/signals", test_death_loses_no_signal);
	g_test_add_data_func("/trace/death/steps/computing", keep_computing,
			     test_death_at_every_step);
	g_test_add_data_func("/trace/death/steps/coroutine", keep_to_a_coroutine,
			     test_death_at_every_step);
	g_test_add_func("/trace/stopped", test_stopped_process_stays_stopped);
	g_test_add_func("/trace/denials", test_denials);
	g_test_add_func("/trace/shadow-stacks", test_shadow_stacks);
	g_test_add_func("/trace/filters", test_filters);
	return g_test_run();
}
