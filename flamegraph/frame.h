/* One frame of a stack, as source code and as machine code. */
#ifndef FLAMEGRAPH_FRAME_H
#define FLAMEGRAPH_FRAME_H

#include <stdint.h>

enum frame_kind {
	FRAME_NATIVE,
	FRAME_INLINED,
	FRAME_KERNEL,
	FRAME_JIT,
};

/* The name is any bytes, without a suffix for the kind; each format escapes it in its own way. */
struct frame {
	const char *name;
	const char *file; /* or NULL */
	uint32_t line;	  /* being executed in this frame, or 0 */
	enum frame_kind kind;
};

/*
 * One machine-level frame of a stack. Its function and those inlined into it are the tree's nodes
 * from `node` up to, but without, the parent's `node`.
 */
struct address_node {
	/*
	 * As objdump shows it; a file offset if the file could not be read; absolute in generated
	 * code. It is 0 in the kernel, so that a shared result does not reveal the kernel's layout.
	 */
	uint64_t address;
	uint32_t parent;  /* a lower number; 0 for the outermost frame */
	uint32_t node;	  /* in the call tree */
	uint32_t mapping; /* 0 for a frame that is no code, such as "[truncated]" */
	uint32_t is_call; /* the address is a call's last byte, not an instruction's first */
};

#endif
