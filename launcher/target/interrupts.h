/* The signals that ask the launcher to stop, and SIGCHLD, as a descriptor to poll. */
#ifndef TARGET_INTERRUPTS_H
#define TARGET_INTERRUPTS_H

#include <stdbool.h>

/* Blocks those signals. Call it after spawn_prepare_launcher, and before any thread starts. */
void interrupts_start(void);

int interrupts_fd(void);

struct interrupt {
	int signal_number;  /* 0 if there was none, or only a child's end */
	bool from_terminal; /* the target has had it too */
};

/* Reads what is pending, without waiting. */
struct interrupt interrupts_take(void);

/* The first signal that asked us to stop, taken or pending; or 0. */
int interrupts_seen(void);

/* Whether SIGCONT has come since the last call, as it does with `fg` after Ctrl-Z. */
bool interrupts_take_continuation(void);

#endif
