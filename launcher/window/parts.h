/* What the window keeps with each thread and process, and what its files share. */
#ifndef WINDOW_PARTS_H
#define WINDOW_PARTS_H

#include "window/window.h"

struct thread_operations {
	struct reported read; /* from the slot */
	struct reported seen; /* as much of that as is filed below */
	uint64_t until_bounds_closed;
	struct reported kept;
	struct reported pause;	 /* since the window last closed */
	struct reported outside; /* they count only if the thread reports none inside */
	bool reports_inside;
	bool reports_since_opening;
};

struct thread_window {
	bool marks;
	bool superseded; /* under --keep last, by windows that others opened after its end */
	bool counted_as_created;
	uint64_t entries_seen;
	uint64_t since;
	struct thread_operations operations;
};

struct process_window {
	GPtrArray *markers;
	bool announced;
	uint64_t announced_since;
	double followed; /* ticks, up to the last poll */
	double share;	 /* of the time between the last two polls */
	uint64_t updated;
};

struct thread_window *thread_window(struct thread *thread);
struct process_window *process_window(struct process *process);

/* marks.c: the windows that threads open for themselves. */
void marks_poll(struct window *window, uint64_t previous_poll);
/* Forgets everything gathered so far, and measures by this source from now on. */
void marks_restart(struct window *window, enum window_source source);
void marks_thread_ended(struct window *window, struct thread *thread);
bool marks_is_inside(const struct window *window, const struct thread *thread);

/* claims.c */
void slot_ownership_adopt(struct window *window);
/* Makes every thread start a new slot at its next event. */
void slot_ownership_abandon(struct window *window);

/* operations.c */
/* Comes before the look at the marks, which so cannot miss a window that these were in. */
void operations_read(struct window *window);
/* `was_open`: at any time since the last poll. */
void operations_file(struct window *window, bool was_open);
/* What the thread has reported so far came before the window. */
void operations_forget(const struct window *window, struct thread *thread);
void operations_harvest(struct window *window, struct thread *thread);
void operations_report(const struct window *window, cJSON *run);

/* window.c */
bool window_bounds_is_open(const struct window *window);
void window_update(struct window *window, uint64_t time);

#endif
