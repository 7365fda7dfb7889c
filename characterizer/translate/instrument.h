/* Adds to the target's code what writes the trace and calls the hooks. */
#ifndef CHARACTERIZER_TRANSLATE_INSTRUMENT_H
#define CHARACTERIZER_TRANSLATE_INSTRUMENT_H

#include "characterizer/base/core.h"

/* What the added code keeps in a thread's shadow registers, where one instruction reaches it. */
struct shadow_registers {
	uint64_t *trace_end;
	/* The watched frame is left once the stack is above the one, or the code at the other. */
	Addr frame_stack_pointer;
	Addr frame_return;
};

enum {
	/* The core keeps its event counter in the first 16 bytes. */
	SHADOW_REGISTERS_OFFSET = 16
};

struct instrumentation {
	bool traces;
	bool watches_frames;
	bool precise_faults;
	bool (*is_hooked)(Addr address);

	/* These are called between blocks, when all registers are up to date. */
	void (*on_full_trace)(void);
	void (*on_frame_left)(void);
	void (*on_undecoded)(Addr address);
	/* Nonzero sends the thread to the scheduler, and then to the same address again. */
	UWord (*on_hook)(Addr address);
};

/* Sets VEX up to give the IR that `instrument` needs. */
void instrument_configure_vex(void);
IRSB *instrument(const struct instrumentation *how, IRSB *code, Addr jumped_to, Addr address);

#endif
