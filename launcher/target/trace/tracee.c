#include "target/trace/tracee.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/trace/registers.h"

enum {
	/* waitid has no time limit, so this signal interrupts it now and then. */
	NUDGE_SIGNAL = SIGURG,
	NUDGE_NS = 20000000,
	SYSCALL_STOP_CODE = SIGTRAP | 0x80,
};

struct remote_call {
	void (*body)(void *context);
	void *context;
	pid_t tid;
};

static void on_nudge(int number)
{
	(void)number;
}

static void *run_remote_call(void *argument)
{
	struct remote_call *remote_call = argument;
	sigset_t nudge;
	sigemptyset(&nudge);
	sigaddset(&nudge, NUDGE_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &nudge, NULL);
	remote_call->tid = gettid();
	remote_call->body(remote_call->context);
	return NULL;
}

static bool joins_soon(pthread_t thread)
{
	struct timespec limit;
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_nsec += NUDGE_NS;
	limit.tv_sec += limit.tv_nsec / 1000000000;
	limit.tv_nsec %= 1000000000;
	return pthread_timedjoin_np(thread, NULL, &limit) != ETIMEDOUT;
}

/*
 * Detaching one by one would not do: on a busy machine the first threads to wake take the CPU from
 * us while the rest still stand, and a thread that has not stopped cannot be detached at all.
 */
void tracing_run(void (*body)(void *context), void *context)
{
	struct remote_call remote_call = { body, context };
	pthread_t thread;
	sigaction(NUDGE_SIGNAL, &(struct sigaction){ .sa_handler = on_nudge }, NULL);
	if (pthread_create(&thread, NULL, run_remote_call, &remote_call) != 0)
		g_error("cannot start a thread");
	while (!joins_soon(thread))
		pthread_kill(thread, NUDGE_SIGNAL);
	/* The join returns a little before the kernel has let the tracees go. */
	while (tgkill(getpid(), remote_call.tid, 0) == 0)
		sched_yield();
}

int64_t tracing_deadline(double seconds)
{
	return g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
}

static long request(const struct tracee *tracee, int what, uint64_t address, uint64_t data)
{
	return ptrace(what, tracee->tid, address, data);
}

/* Without TRACESYSGOOD, our death at a system call's stop would leave a deadly SIGTRAP behind. */
int tracee_seize(struct tracee *tracee, long options)
{
	tracee->stop = STOP_NONE;
	options |= PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXIT;
	return request(tracee, PTRACE_SEIZE, 0, options) == 0 ? 0 : errno;
}

void tracee_detach(struct tracee *tracee)
{
	request(tracee, PTRACE_DETACH, 0, tracee->stop == STOP_SIGNAL ? tracee->signal : 0);
	tracee->stop = STOP_GONE;
}

void tracee_resume(struct tracee *tracee, bool to_syscall)
{
	if (tracee->stop == STOP_NONE || tracee->stop == STOP_GONE)
		return;
	request(tracee, to_syscall ? PTRACE_SYSCALL : PTRACE_CONT, 0,
		tracee->stop == STOP_SIGNAL ? tracee->signal : 0);
	tracee->stop = STOP_NONE;
}

static enum stop stop_of(const siginfo_t *report)
{
	if (report->si_code != CLD_TRAPPED)
		return STOP_GONE;
	switch (report->si_status >> 8) {
	case 0:
		return report->si_status == SYSCALL_STOP_CODE ? STOP_SYSCALL : STOP_SIGNAL;
	case PTRACE_EVENT_STOP:
		return STOP_HALT;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	case PTRACE_EVENT_EXIT:
		return STOP_GONE;
	default:
		return STOP_CHILD;
	}
}

/*
 * WNOWAIT leaves a stop's signal with the thread, which so gets it even if we die; and it leaves
 * the target's exit status to the runner.
 */
enum stop tracee_wait(struct tracee *tracee, int64_t deadline)
{
	const int options = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD;
	while (tracee->stop == STOP_NONE) {
		siginfo_t report;
		if (waitid(P_PID, tracee->tid, &report, options) == 0) {
			tracee->stop = stop_of(&report);
			tracee->signal = report.si_status & 0x7f;
			if (tracee->stop == STOP_GONE)
				tracee_detach(tracee);
		} else if (errno != EINTR) {
			tracee->stop = STOP_GONE;
		} else if (g_get_monotonic_time() > deadline) {
			break;
		}
	}
	return tracee->stop;
}

enum stop tracee_run(struct tracee *tracee, bool to_syscall, int64_t deadline)
{
	do {
		tracee_resume(tracee, to_syscall);
		tracee_wait(tracee, deadline);
	} while (tracee->stop == STOP_SIGNAL || tracee->stop == STOP_HALT);
	return tracee->stop;
}

void tracee_interrupt(struct tracee *tracee)
{
	if (tracee->stop == STOP_GONE)
		return;
	request(tracee, PTRACE_INTERRUPT, 0, 0);
	tracee_resume(tracee, false);
}

bool tracee_await_halt(struct tracee *tracee, int64_t deadline)
{
	/* Any other stop uses up the interruption. */
	while (tracee_wait(tracee, deadline) != STOP_HALT) {
		/* All that the caller knows is of another program. */
		if (tracee->stop == STOP_EXEC)
			tracee_detach(tracee);
		if (tracee->stop == STOP_NONE || tracee->stop == STOP_GONE)
			return false;
		tracee_interrupt(tracee);
	}
	struct user_regs_struct *registers = &tracee->registers;
	if (tracee_get(tracee, NT_PRSTATUS, registers, sizeof *registers) != sizeof *registers)
		return false;
	return !registers_undo_interruption(registers, &tracee->last_sleep) ||
	       tracee_set(tracee, NT_PRSTATUS, registers, sizeof *registers);
}

bool tracee_halt(struct tracee *tracee, int64_t deadline)
{
	tracee_interrupt(tracee);
	return tracee_await_halt(tracee, deadline);
}

size_t tracee_get(const struct tracee *tracee, unsigned set, void *bytes, size_t size)
{
	struct iovec span = { bytes, size };
	return request(tracee, PTRACE_GETREGSET, set, (uintptr_t)&span) == 0 ? span.iov_len : 0;
}

bool tracee_set(const struct tracee *tracee, unsigned set, const void *bytes, size_t size)
{
	struct iovec span = { (void *)bytes, size };
	return request(tracee, PTRACE_SETREGSET, set, (uintptr_t)&span) == 0;
}

size_t tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
	struct iovec to = { bytes, size }, from = { (void *)address, size }; // NOLINT
	ssize_t length = process_vm_readv(tracee->tid, &to, 1, &from, 1, 0);
	return length < 0 ? 0 : length;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t word;
		memcpy(&word, (const char *)bytes + offset, sizeof word);
		if (request(tracee, PTRACE_POKEDATA, address + offset, word) != 0)
			return false;
	}
	return true;
}
