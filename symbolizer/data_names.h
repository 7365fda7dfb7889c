/*
 * The names of data: `table_lock`, `stats.hits[1]`, `DBImpl::mutex_`. Locating and capturing are
 * cheap, and need the process's address space. Naming reads DWARF, and works after its end.
 */
#ifndef SYMBOLIZER_DATA_NAMES_H
#define SYMBOLIZER_DATA_NAMES_H

#include "symbolizer.h"

/* A place in some module's data, valid for the symbolizer's life. Equal in every process. */
struct data_location {
	struct module *module;
	uint64_t address; /* the file's own */
};

/* False if the address is in no module: on the heap, on a stack or in another mapping. */
bool address_space_locate_data(const struct address_space *space, uint64_t address,
			       struct data_location *location);

enum data_kind {
	DATA_PLAIN,
	DATA_LOCK, /* the name stops at a class that only wraps the lock */
};

/* The texts live as long as the symbolizer. */
struct data_name {
	/*
	 * With the innermost field or element that holds all the bytes, but without the insides of
	 * library types. Without DWARF it is `symbol+offset`, or `symbol` at offset 0.
	 */
	const char *text;
	const char *variable; /* the variable alone; for an object behind a pointer, its type */
	uint64_t offset;      /* of the address in that variable */
	const char *file;     /* where the variable is defined, or NULL */
	uint32_t line;
};

/* Names `size` bytes. False if no symbol covers the address. */
bool data_name_at(struct data_location location, size_t size, enum data_kind kind,
		  struct data_name *name);

/* The registers and stack of a snapshot's innermost frames, kept for naming later. */
struct frame_values;

struct frame_values *frame_values_capture(struct address_space *space,
					  const struct snapshot *snapshot);
void frame_values_free(struct frame_values *values);

/*
 * Names the process's `address` as a field, `Type::field`, of an object that one of the frames'
 * variables points to, or as a local variable, `function::variable`. False if DWARF shows none.
 */
bool data_name_in_frames(const struct frame_values *values, uint64_t address, size_t size,
			 enum data_kind kind, struct data_name *name);

#endif
