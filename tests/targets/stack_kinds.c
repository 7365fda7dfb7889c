/* Spends its time on the kind of stack that its first argument names, always under `outer`. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static const char *argument, *command;

CALLER(inner, spin)

REAL_FRAME static void plain(double seconds)
{
	inner(seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void fill(double seconds)
{
	static char buffer[1 << 18];
	void *(*volatile set)(void *, int, size_t) = memset;
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		for (int i = 0; i < 50; i++)
			set(buffer, i, sizeof buffer);
}

REAL_FRAME static void read_clock(double seconds)
{
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		for (int i = 0; i < 10000; i++)
			wall_seconds();
}

REAL_FRAME static void large(double seconds)
{
	char buffer[128 * 1024];
	memset(buffer, 1, sizeof buffer);
	ESCAPE(buffer);
	inner(seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void *large_in_thread(void *seconds)
{
	large(*(double *)seconds);
	NO_TAIL_CALL();
	return NULL;
}

/* Much of each thread's life is over before its whole copies start. */
static void in_brief_threads(void *(*routine)(void *), double seconds)
{
	double each = 0.03;
	for (int i = 0; i < 2 * seconds / each; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, routine, &each);
		pthread_join(thread, NULL);
	}
}

REAL_FRAME static void deep_threads(double seconds)
{
	in_brief_threads(large_in_thread, seconds);
}

/* Two chains of calls whose frames lie at the same addresses. */
#define LARGE_CHAIN(which, value)                                                                  \
	REAL_FRAME static void which##_large(double seconds)                                       \
	{                                                                                          \
		char buffer[128 * 1024];                                                           \
		buffer[0] = value;                                                                 \
		ESCAPE(buffer);                                                                    \
		inner(seconds);                                                                    \
		NO_TAIL_CALL();                                                                    \
	}                                                                                          \
	CALLER(which##_caller, which##_large)

LARGE_CHAIN(first, 1)
LARGE_CHAIN(second, 2)

static void *first_then_second(void *seconds)
{
	first_caller(0.003);
	second_caller(*(double *)seconds);
	NO_TAIL_CALL();
	return NULL;
}

REAL_FRAME static void deep_in_turn(double seconds)
{
	in_brief_threads(first_then_second, seconds);
}

REAL_FRAME static void realigned(double seconds)
{
	_Alignas(256) char aligned[256];
	char *buffer = alloca(1000 + (size_t)seconds);
	ESCAPE(aligned);
	ESCAPE(buffer);
	inner(seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void descend(long depth, double seconds)
{
	char locals[32];
	ESCAPE(locals);
	if (depth > 1)
		descend(depth - 1, seconds);
	else
		inner(seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void deep(double seconds)
{
	descend(strtol(argument, NULL, 10), seconds);
	NO_TAIL_CALL();
}

static double handler_seconds;

REAL_FRAME static void on_second(int number)
{
	(void)number;
	inner(handler_seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void on_first(int number)
{
	(void)number;
	raise(SIGUSR2);
	NO_TAIL_CALL();
}

/* The argument may say "nested" and "alternate". */
REAL_FRAME static void signalled(double seconds)
{
	static char room[1 << 18];
	int flags = strstr(argument, "alternate") ? SA_ONSTACK : 0;
	REQUIRE(sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, NULL) == 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_first, .sa_flags = flags }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_second, .sa_flags = flags }, NULL);
	handler_seconds = seconds;
	raise(strstr(argument, "nested") ? SIGUSR1 : SIGUSR2);
	NO_TAIL_CALL();
}

REAL_FRAME static void napping(double seconds)
{
	for (int i = 0; i < 10; i++) {
		inner(seconds / 100);
		usleep((useconds_t)(seconds * 1e5));
	}
}

REAL_FRAME static void *thread_body(void *seconds)
{
	inner(*(double *)seconds);
	return NULL;
}

REAL_FRAME static void threaded(double seconds)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, thread_body, &seconds) == 0);
	pthread_join(thread, NULL);
}

#ifdef __GLIBC__
REAL_FRAME static void coroutine_body(void)
{
	inner(handler_seconds);
	NO_TAIL_CALL();
}

REAL_FRAME static void coroutine(double seconds)
{
	static char room[1 << 17];
	ucontext_t here, there;
	REQUIRE(getcontext(&there) == 0);
	there.uc_stack = (stack_t){ .ss_sp = room, .ss_size = sizeof room };
	there.uc_link = &here;
	makecontext(&there, coroutine_body, 0);
	handler_seconds = seconds;
	REQUIRE(swapcontext(&here, &there) == 0);
}
#endif

/* Counts its argument down, with another use for the frame pointer and no unwind rules. */
void bare_loop(uint64_t count);
/* The same with unwind rules that do not tell of the function pointer on its stack. */
void misdescribed_loop(uint64_t count);
/* The same in code that can be copied anywhere, with a frame and without. */
extern const char framed_loop[], frameless_loop[], loops_end[];
#ifdef __x86_64__
__asm__(".text\n.globl bare_loop\nbare_loop: push %rbp; push %rbx; mov %rdi, %rbp\n"
	"1: dec %rbp; jnz 1b; pop %rbx; pop %rbp; ret\n"
	".globl misdescribed_loop\nmisdescribed_loop: .cfi_startproc; lea main(%rip), %rax\n"
	"push %rax; 1: dec %rdi; jnz 1b; pop %rax; ret; .cfi_endproc\n"
	".section .rodata\nframed_loop: push %rbp; mov %rsp, %rbp; push $0; push $0\n"
	"1: dec %rdi; jnz 1b; leave; ret\n"
	"frameless_loop: dec %rdi; jnz frameless_loop; ret\nloops_end:\n.text");
#else
__asm__(".text\n.globl bare_loop\nbare_loop: stp x29, x30, [sp, -32]!; mov x29, x0; mov x30, 0\n"
	"1: subs x29, x29, 1; b.ne 1b; ldp x29, x30, [sp], 32; ret\n"
	".globl misdescribed_loop\nmisdescribed_loop: .cfi_startproc; adr x1, main\n"
	"str x1, [sp, -16]!; 1: subs x0, x0, 1; b.ne 1b; add sp, sp, 16; ret; .cfi_endproc\n"
	".section .rodata\n.balign 4\nframed_loop: stp x29, x30, [sp, -16]!; mov x29, sp\n"
	"1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret\n"
	"frameless_loop: subs x0, x0, 1; b.ne frameless_loop; ret\nloops_end:\n.text");
#endif

REAL_FRAME static void repeat(void (*loop)(uint64_t), double seconds)
{
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		loop(1000000);
}

REAL_FRAME static void assembly(double seconds)
{
	repeat(strcmp(argument, "misdescribed") == 0 ? misdescribed_loop : bare_loop, seconds);
	NO_TAIL_CALL();
}

/*
 * With the argument "map" it writes a perf map, and prints pid=PID so that it can be removed.
 * A further argument is a shell command that does something to $map.
 */
REAL_FRAME static void generated(double seconds)
{
	size_t size = (uintptr_t)loops_end - (uintptr_t)framed_loop;
	size_t split = (uintptr_t)frameless_loop - (uintptr_t)framed_loop;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(code != MAP_FAILED);
	memcpy(code, framed_loop, size);
	REQUIRE(mprotect(code, size, PROT_READ | PROT_EXEC) == 0);
	__builtin___clear_cache(code, code + size);
	if (strcmp(argument, "map") == 0) {
		char path[64];
		snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
		FILE *map = fopen(path, "w");
		REQUIRE(map);
		fprintf(map, "%lx %zx framed loop\n%lx %zx frameless loop\n", (unsigned long)code,
			split, (unsigned long)code + split, size - split);
		fclose(map);
		printf("pid=%d\n", getpid());
		REQUIRE(!command || (setenv("map", path, 1) == 0 && system(command) == 0));
	}
	repeat((void (*)(uint64_t))code, seconds / 2);
	repeat((void (*)(uint64_t))(code + split), seconds / 2);
	NO_TAIL_CALL();
}

// clang-format off
#define KIND(function) { #function, function }
// clang-format on

static const struct {
	const char *name;
	void (*run)(double seconds);
} kinds[] = {
	KIND(plain),	 KIND(fill),	     KIND(read_clock),	 KIND(large),	 KIND(realigned),
	KIND(deep),	 KIND(signalled),    KIND(threaded),	 KIND(assembly), KIND(generated),
	KIND(napping),	 KIND(deep_threads), KIND(deep_in_turn),
#ifdef __GLIBC__
	KIND(coroutine),
#endif
};

REAL_FRAME static int outer(const char *kind)
{
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (strcmp(kinds[i].name, kind) == 0) {
			kinds[i].run(0.2);
			return 0;
		}
	return 2;
}

int main(int argc, char **argv)
{
	argument = argc > 2 ? argv[2] : "";
	command = argc > 3 ? argv[3] : NULL;
	int status = argc > 1 ? outer(argv[1]) : 2;
	NO_TAIL_CALL();
	return status;
}
