// Calls `app::job` in the way that the argument names, and prints what it computed. All work under
// `inside` belongs to a call, and none under `outside` does.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <pthread.h>
#include <stdexcept>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

#ifdef __clang__
#define KEPT __attribute__((noinline, optnone))
#else
#define KEPT __attribute__((noipa))
#endif

extern "C" {
CALLER(inside, spin)
CALLER(outside, spin)
}

static const double SLICE = 0.01;
static const int ROUNDS = 4;
static double total;

typedef double pair __attribute__((vector_size(16)));
struct Large {
	long values[5];
};

namespace app
{
KEPT void job(void (*body)())
{
	body();
	NO_TAIL_CALL();
}

KEPT Large job(long a, long b, long c, long d, long e, long f, long g, long h, long i, Large large)
{
	return { { a + 2 * b, c + 2 * d, e + 2 * f, g + 2 * h, i + large.values[4] } };
}

KEPT pair job(pair left, pair right, double scale)
{
	return left * right + scale;
}

KEPT long double job(long double value)
{
	return value * 3;
}

template <typename Number> KEPT Number job(Number depth, Number sum)
{
	return depth ? job(depth - 1, sum + depth) : sum;
}

// It leaves by a jump to another function.
REAL_FRAME void job(double seconds)
{
	inside(seconds);
}
} // namespace app

static void work()
{
	inside(SLICE);
}

static void arguments()
{
	Large large = app::job(1, 2, 3, 4, 5, 6, 7, 8, 9, { { 1, 2, 3, 4, 5 } });
	pair product = app::job(pair{ 1.5, 2.5 }, pair{ 3, 4 }, 0.25);
	for (long value : large.values)
		total = total * 3 + (double)value;
	total += product[0] * 7 + product[1] + (double)app::job(1.25L) + app::job(50, 0);
	app::job(SLICE);
}

static void recursion()
{
	app::job([] { app::job([] { app::job(work); }); });
}

struct WorksWhenDestroyed {
	void (*function)(double);
	~WorksWhenDestroyed()
	{
		function(SLICE);
	}
};

static void throw_after_work()
{
	WorksWhenDestroyed guard{ inside };
	throw std::runtime_error("thrown");
}

static void exception()
{
	try {
		app::job(throw_after_work);
	} catch (const std::exception &caught) {
		total += (double)strlen(caught.what());
	}
}

KEPT static void call_with_cleanup()
{
	WorksWhenDestroyed guard{ outside };
	app::job(throw_after_work);
}

static void distant_catch()
{
	try {
		call_with_cleanup();
	} catch (...) {
		total++;
	}
}

static void catch_inside()
{
	app::job([] { exception(), work(); });
}

static sigjmp_buf way_out;

static void long_jump()
{
	if (!sigsetjmp(way_out, true))
		app::job([] { siglongjmp(way_out, 1); });
	total++;
}

static void jump_inside()
{
	app::job([] { long_jump(), work(); });
}

static void jump_after_work()
{
	if (!sigsetjmp(way_out, true))
		app::job([] { work(), siglongjmp(way_out, 1); });
}

// The handler's stack lies in the caller's frame, so above the call that it interrupts.
static void signal_stack()
{
	char room[1 << 16];
	stack_t stack = { room, 0, sizeof room };
	struct sigaction action = {};
	action.sa_handler = [](int) { jump_inside(); };
	action.sa_flags = SA_ONSTACK;
	REQUIRE(!sigaltstack(&stack, nullptr) && !sigaction(SIGUSR1, &action, nullptr));
	app::job([] { raise(SIGUSR1), work(); });
	stack.ss_flags = SS_DISABLE;
	sigaltstack(&stack, nullptr);
}

static void on_threads(int count, void *(*routine)(void *))
{
	pthread_t threads[4];
	for (int i = 0; i < count; i++)
		REQUIRE(!pthread_create(&threads[i], nullptr, routine, nullptr));
	for (int i = 0; i < count; i++) {
		void *result;
		pthread_join(threads[i], &result);
		total += (double)(intptr_t)result;
	}
}

template <void (*leave)()> static void end_thread()
{
	on_threads(1, [](void *) -> void * {
		WorksWhenDestroyed guard{ outside };
		app::job([] { work(), leave(); });
		return nullptr;
	});
}

static void exit_thread()
{
	pthread_exit((void *)7);
}

static void cancel_thread()
{
	pthread_cancel(pthread_self());
	pthread_testcancel();
}

static void hot()
{
	on_threads(4, [](void *) -> void * {
		intptr_t sum = 0;
		for (int i = 0; i < 10000 / ROUNDS; i++)
			sum += app::job(1, i);
		return (void *)sum;
	});
}

static ucontext_t home, coroutines[2];

static void start_coroutine(int number, void (*body)())
{
	static char stacks[2][1 << 17];
	getcontext(&coroutines[number]);
	coroutines[number].uc_stack = { stacks[number], 0, sizeof stacks[number] };
	coroutines[number].uc_link = &home;
	makecontext(&coroutines[number], body, 0);
	swapcontext(&home, &coroutines[number]);
}

template <int number> static void job_that_yields()
{
	app::job([] { swapcontext(&coroutines[number], &home), work(); });
	total = total * 2 + number;
}

static void coroutine()
{
	start_coroutine(0, job_that_yields<0>);
	swapcontext(&home, &coroutines[0]);
}

// Two calls are under way at once, and end in the order in which they began.
static void interleaved()
{
	start_coroutine(1, job_that_yields<1>);
	start_coroutine(0, job_that_yields<0>);
	swapcontext(&home, &coroutines[1]);
	swapcontext(&home, &coroutines[0]);
}

// Both processes return from the first call, and the child makes one more.
static void forking()
{
	static pid_t child;
	app::job([] { child = fork(); });
	if (child == 0)
		app::job(work), _exit(3);
	int status;
	waitpid(child, &status, 0);
	total += status;
}

// Signals land in the hook itself, and their handler calls the function too.
static void interrupted()
{
	static volatile int handled;
	signal(SIGALRM, [](int) { handled = handled + app::job(1, 0); });
	itimerval often = { { 0, 200 }, { 0, 200 } }, never = {};
	setitimer(ITIMER_REAL, &often, nullptr);
	for (handled = 0; handled < 50;)
		REQUIRE(app::job(2, 4) == 7);
	setitimer(ITIMER_REAL, &never, nullptr);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)();
	} ways[] = {
		{ "arguments", arguments },
		{ "recursion", recursion },
		{ "exception", exception },
		{ "distant_catch", distant_catch },
		{ "catch_inside", catch_inside },
		{ "longjmp", jump_after_work },
		{ "jump_inside", jump_inside },
		{ "signal_stack", signal_stack },
		{ "pthread_exit", end_thread<exit_thread> },
		{ "cancel", end_thread<cancel_thread> },
		{ "hot", hot },
		{ "coroutine", coroutine },
		{ "interleaved", interleaved },
		{ "fork", forking },
		{ "interrupted", interrupted },
	};
	for (const auto &way : ways)
		for (int round = 0; argc > 1 && !strcmp(argv[1], way.name) && round < ROUNDS;
		     round++) {
			way.run();
			outside(SLICE);
		}
	printf("total=%.4f\n", total);
}
