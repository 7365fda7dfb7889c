/* What the back ends of launch and attach share: how a native target is polled. */
#ifndef RUNNER_NATIVE_H
#define RUNNER_NATIVE_H

#include "runner/injection.h"
#include "runner/loop.h"
#include "runner/rounds.h"

/* The first member of both back ends' states, so the hooks below serve either. */
struct native {
	const struct configuration_cache *cache;
	struct inferior inferior;
	struct injection injection;
	enum round_state rounds;
	/* A MESSAGE_NEXT_ROUND that waits until the edges before it are taken. */
	struct received_message round_request;
	bool has_round_request;
	bool left_the_preload; /* a process has started a program that only ptrace can reach */
};

/* As `loop_run`. */
int native_run(const struct backend *backend, struct native *native, struct runner *runner,
	       const struct session_request *request, GError **error);
/* `channel_fd` is as in struct injection. */
void native_init(struct native *native, struct session *session, int channel_fd);
void native_clear(struct native *native);

void native_set_wakeups(void *state, struct wakeups *wakeups);
void native_poll(void *state, const struct wakeups *woken, bool is_last);

#endif
