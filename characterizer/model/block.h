/*
 * What is known of a block of code before it runs. Each time it runs, it appends to the trace the
 * path by which it left, an address for each cluster of accesses on the way and, after a call or a
 * return, the stack pointer.
 */
#ifndef CHARACTERIZER_MODEL_BLOCK_H
#define CHARACTERIZER_MODEL_BLOCK_H

#include "characterizer/model/lines.h"

enum {
	MAX_INSTRUCTIONS = 100, /* in a block; VEX's limit */
	MAX_SOURCES = 7,
	LOOP_PATIENCE = 32,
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

/*
 * Accesses of one kind at fixed distances from a word of the trace, such as a function's pushes.
 * They mostly fall into one line, and are then looked up as one.
 */
struct cluster {
	Addr noted;	/* the address last recorded, which is skipped until the path is settled; or
			   NOT_NOTED */
	uint64_t bytes; /* a bit for each, from the first */
	uint64_t inner; /* the bytes that are not the last of their access */
	int8_t low;	/* from the word to the first byte */
	uint8_t use;
	uint8_t straddles : 1; /* it has been seen to reach into a second line */
	uint8_t layers : 7;    /* how many of its accesses have each byte of `inner` */
	uint8_t needs;	/* the line's state, if there is to be no more to do than note the bytes */
	uint16_t span;	/* from the first byte to past the last */
	uint16_t first; /* the index of its first access */
};

#define NOT_NOTED (~(Addr)0)

/* All ones if a line's end splits accesses of a cluster that starts at this offset in the line. */
static inline uint64_t cluster_split_mask(const struct cluster *cluster, unsigned offset)
{
	return -(cluster->inner << offset >> (LINE_BYTES - 1));
}

/* How many of its accesses are split by a line that ends with this byte of the cluster. */
static inline unsigned cluster_splits(const struct cluster *cluster, unsigned last)
{
	return cluster->layers & cluster_split_mask(cluster, LINE_BYTES - 1 - last);
}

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
	FLOW_LOOP, /* to the start of the same block, as long as `patience` lasts */
};

/* The block from its start to one of its exits. */
struct path {
	/* The runs that are not yet in the thread's counts, less 1: the first one makes it 0. */
	int32_t reruns;
	uint16_t instruction_count;
	uint8_t flow;
	bool taken;
	struct cluster *clusters;
	const struct cluster *clusters_end;
	const struct block *block;
	struct branch *branch; /* the conditional one that ends it, or NULL */
	uint16_t access_count;
	uint16_t write_count;
	bool has_constant_access;
	bool loops;
	bool is_indirect; /* its destination is computed */
	uint8_t patience; /* how many more times loop_repeat may fail before it is no longer tried
			   */
	uint16_t counts[COUNTS];
	struct register_write *writes; /* those from other registers come first */
};

static inline void path_expect_loop(struct path *path)
{
	path->flow = FLOW_LOOP;
	path->patience = LOOP_PATIENCE;
}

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
