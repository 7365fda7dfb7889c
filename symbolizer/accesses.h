/* The memory that a sampled thread was using, from its registers and the code around its pc. */
#ifndef SYMBOLIZER_ACCESSES_H
#define SYMBOLIZER_ACCESSES_H

#include "symbolizer.h"

struct memory_access {
	uint64_t address;
	unsigned size;
	bool reads, writes; /* a load that has just run also writes if its store follows at once */
	bool atomic;	    /* an atomic read-modify-write, or half of an exclusive pair */
};

enum {
	ACCESSES_PER_INSTRUCTION = 2
};

struct instruction_accesses {
	uint64_t pc;
	unsigned count;
	struct memory_access items[ACCESSES_PER_INSTRUCTION];
};

/*
 * An operand is left out if it is addressed through the stack pointer or is thread-local, or if the
 * registers no longer give its address. Generated code has none, since its bytes are not at hand.
 */
struct sample_accesses {
	/* An interrupt waits for a slow instruction to finish, so `previous` is the likelier cost.
	 */
	struct instruction_accesses previous, next;
	/* The thread has just paused, or is in a short loop that pauses or awaits a word. */
	bool spins;
	struct memory_access awaited; /* that word; its size is 0 if it is not known */
};

/* Keeps the decoded instructions of the most recently sampled addresses. */
struct access_decoder;

struct access_decoder *access_decoder_new(void);
void access_decoder_free(struct access_decoder *decoder);
void access_decoder_read(struct access_decoder *decoder, struct address_space *space,
			 const struct snapshot *snapshot, struct sample_accesses *accesses);

#endif
