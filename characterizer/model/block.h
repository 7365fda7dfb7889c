/*
 * What is known of a block of code before it runs. Each time it runs, it appends to the trace the
 * path by which it left, the addresses that it accessed on the way and, after a call or a return,
 * the stack pointer.
 */
#ifndef CHARACTERIZER_MODEL_BLOCK_H
#define CHARACTERIZER_MODEL_BLOCK_H

#include "characterizer/base/core.h"

enum {
	MAX_INSTRUCTIONS = 100, /* in a block; VEX's limit */
	MAX_SOURCES = 7,
};

/* A slot holds the cycle at which a value is ready: a word of the registers, or a result. */
enum {
	REGISTER_SLOTS = sizeof(VexGuestArchState) / 8,
	CONSTANT_SLOT = REGISTER_SLOTS,
	FIRST_RESULT_SLOT,
	SLOTS = FIRST_RESULT_SLOT + MAX_INSTRUCTIONS,
};

struct access {
	uint64_t bytes; /* a bit for each, from the lowest */
	/* Added to the address, gives the last byte. LINE_BYTES sends an access the slow way. */
	uint64_t reach;
	Addr constant; /* the address if it is always the same, and so not in the trace; or 0 */
	uint16_t size;
	uint16_t offset; /* of its instruction in the block */
	uint8_t is_write;
	bool is_streaming;
};

struct instruction {
	uint16_t sources[MAX_SOURCES];
	uint8_t source_count;
	uint8_t type; /* enum ilp_type */
	uint16_t access_count;
	uint16_t offset;
};

struct register_write {
	uint16_t target;
	uint16_t source;
};

struct branch {
	Addr address;
	uint32_t history; /* the latest outcome is the top one of HISTORY_BITS */
};

enum flow {
	FLOW_PLAIN,
	FLOW_CALL,
	FLOW_RETURN,
};

/* The block from its start to one of its exits. */
struct path {
	uint32_t runs; /* not yet in the thread's counts */
	uint16_t instruction_count;
	uint8_t flow;
	bool taken;
	const struct access *traced;
	const struct access *traced_end;
	const struct block *block;
	struct branch *branch; /* the conditional one that ends it, or NULL */
	uint16_t access_count;
	uint16_t write_count;
	uint16_t counts[COUNTS];
	struct register_write *writes;
};

struct block {
	struct block *next; /* with `key`, what the core's hash table needs */
	Addr key;	    /* where the target jumped, which a wrapper may have redirected */
	Addr address;
	Addr end;
	unsigned path_count;
	struct path *paths;
	struct instruction *instructions;
	struct access *accesses;
	struct access *traced; /* those of them that are not constant */
};

#endif
