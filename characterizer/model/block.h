/*
 * What is known of a block of code before it runs. Each time it runs, it appends to the trace the
 * path by which it left, an address for each cluster of accesses on the way and, after a call or a
 * return, the stack pointer.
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
	/* The address, less the word of the trace that it is derived from, if there is one. */
	Addr displacement;
	int16_t word; /* an index among the path's, or NO_WORD */
	uint16_t size;
	uint16_t offset; /* of its instruction in the block */
	uint16_t next;	 /* how far on the next access with that word is, or 0 */
	bool is_write;
	bool is_streaming;
};

enum {
	NO_WORD = -1
};

enum use {
	USE_READ,
	USE_WRITE,
};

/* Leads to no line that a program can have, which sends a cluster the slow way. */
#define NEVER_RECENT INT64_MIN

/*
 * Accesses of one kind at fixed distances from a word of the trace, such as a function's pushes.
 * They mostly fall into one line, and are then looked up as one.
 */
struct cluster {
	int64_t low;	/* from the word to the first byte, or NEVER_RECENT */
	uint64_t bytes; /* a bit for each, from that one */
	uint64_t inner; /* the bytes that are not the first of their access */
	uint16_t use;
	uint16_t first; /* the index of its first access */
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
	const struct cluster *clusters;
	const struct cluster *clusters_end;
	const struct block *block;
	struct branch *branch; /* the conditional one that ends it, or NULL */
	uint16_t access_count;
	uint16_t write_count;
	bool has_constant_access;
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
	struct cluster *clusters;
};

#endif
