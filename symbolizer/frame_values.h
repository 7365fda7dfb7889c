/* What frame_values_capture keeps. */
#ifndef SYMBOLIZER_FRAME_VALUES_H
#define SYMBOLIZER_FRAME_VALUES_H

#include "cursor.h"
#include "data_names.h"
#include "module.h"

enum {
	MOST_KEPT_FRAMES = 16
};

struct kept_frame {
	struct place *place;
	struct registers registers;
	uint64_t cfa; /* 0 if the unwinder got no further */
};

struct frame_values {
	struct snapshot snapshot;		    /* it owns its one piece */
	struct kept_frame frames[MOST_KEPT_FRAMES]; /* innermost first */
	size_t count;
};

#endif
