/* Which of the operations that a thread reports count; docs/windows.md gives the rule. */
#ifndef CHARACTERIZER_CONTROL_OPERATIONS_H
#define CHARACTERIZER_CONTROL_OPERATIONS_H

#include "characterizer/base/core.h"

struct operations {
	uint64_t kept;
	uint64_t left_out; /* these count only if the thread never reports inside a window */
	uint64_t in_pause; /* reported since the last window closed */
	uint64_t pause_reports;
	uint32_t generation; /* the board's, at the last report */
	bool reports_inside;
	bool reports_after_opening;
};

/* `generation` is 0 until the first window opens. */
void operations_add(struct operations *own, uint64_t count, bool is_inside, uint32_t generation);
/* For when all that came so far turns out to lie before the first window. */
void operations_make_warm_up(struct operations *own);
uint64_t operations_counted(struct operations *own);

#endif
