/*
 * Who is measured when. Markers, regions and hooked functions open windows for their own threads,
 * which the other threads of that process and its descendants follow. All other kinds of window are
 * one timeline that every thread follows. Times are ticks.
 */
#ifndef WINDOW_WINDOW_H
#define WINDOW_WINDOW_H

#include "window/marks.h"
#include "window/operations.h"

struct window *window_new(const struct settings *settings, struct channel *channel,
			  struct tasks *tasks);
void window_free(struct window *window);

/* With `has_markers`, `auto` waits for one instead of measuring all meanwhile. */
void window_choose(struct window *window, bool has_markers);
bool window_wants_samples_at_once(const struct window *window);
void window_start(struct window *window, uint64_t now);
/* Starts afresh, for the next round of shumai_run. */
void window_start_round(struct window *window, uint64_t now);

/* Catches up with the slots and the clock. The events below are taken as of this time. */
void window_poll(struct window *window, uint64_t now);
/* When --delay or --duration next needs a poll, or UINT64_MAX. */
uint64_t window_next_deadline(const struct window *window);

/* The agent's message. `first` says that no other thread of the process is inside. */
void window_opening(struct window *window, struct thread *thread, enum window_source source,
		    bool first);

void window_output_says(struct window *window, bool open);
void window_thread_started(struct window *window, struct thread *thread);
void window_thread_ended(struct window *window, struct thread *thread);

/* Notes that the launcher stops measuring now, which cuts any window in progress. */
void window_cut_here(struct window *window);

/* Whether any thread is inside, or has lately been going in and out. */
bool window_is_open(const struct window *window);
bool window_wants_samples(const struct window *window);

/* Adds a thread to the totals, once it has gone or the run is over. */
void window_harvest(struct window *window, struct thread *thread);
/* Lets go of a thread that has gone. */
void window_release_slot(struct window *window, struct thread *thread);

/* From the first open that counts to the last close. */
struct open_span window_span(const struct window *window);
/* How often the window opened, and for how many ticks in all. */
uint64_t window_count(const struct window *window);
double window_length(struct window *window);

#endif
