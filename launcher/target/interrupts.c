#include "target/interrupts.h"

#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int signal_fd = -1;
static int first_seen;

void interrupts_start(void)
{
	static const int requests_to_stop[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t signals;
	if (signal_fd >= 0)
		return;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < sizeof requests_to_stop / sizeof *requests_to_stop; i++) {
		/*
		 * Blocking it would undo nohup. A script's background job is meant to be stoppable.
		 */
		struct sigaction action;
		sigaction(requests_to_stop[i], NULL, &action);
		if (requests_to_stop[i] != SIGHUP || action.sa_handler != SIG_IGN)
			sigaddset(&signals, requests_to_stop[i]);
	}
	signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	/* A blocked SIGCONT still continues us, and stays pending. */
	sigaddset(&signals, SIGCONT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

int interrupts_fd(void)
{
	return signal_fd;
}

struct interrupt interrupts_take(void)
{
	struct interrupt interrupt = { 0, false };
	struct signalfd_siginfo info;
	while (read(signal_fd, &info, sizeof info) == sizeof info) {
		if (info.ssi_signo != SIGCHLD)
			interrupt = (struct interrupt){ (int)info.ssi_signo,
							info.ssi_code == SI_KERNEL };
	}
	if (!first_seen)
		first_seen = interrupt.signal_number;
	return interrupt;
}

int interrupts_seen(void)
{
	if (!first_seen)
		interrupts_take();
	return first_seen;
}

bool interrupts_take_continuation(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCONT);
	return sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) == SIGCONT;
}
