/* How to lead a function's entries to a trampoline without changing what the function does. */
#ifndef HOOKS_PATCH_H
#define HOOKS_PATCH_H

#include "hooks/binary.h"
#include "preload/core/hook.h"

enum {
	LARGEST_EDIT = 5
};

enum edit_kind {
	EDIT_JUMP,	 /* a jump to the trampoline */
	EDIT_SHORT_JUMP, /* a jump to the previous edit, which lies in padding */
	EDIT_BRANCH,	 /* the distance in a call of the function becomes that of the trampoline */
};

/* Addresses are the file's own. */
struct edit {
	enum edit_kind kind;
	uint64_t address;
	unsigned size;
};

struct patch {
	uint64_t function;
	unsigned moved; /* the trampoline stands in for this many of its first bytes */
	GArray *edits;	/* in the order to make them */
	const char *obstacle;
	bool misses_entries; /* only those calls are led that name the function directly */
};

/*
 * The patch for the function that starts at an address. It belongs to the binary, and has an
 * `obstacle`, a clause that says why, if there is no safe one.
 */
const struct patch *patch_for(struct binary *binary, uint64_t address);
/* Whether a patch that was made earlier changes or moves any of these bytes. */
bool patch_is_in_the_way(const struct binary *binary, uint64_t address, uint64_t size);

/* Code on its way into a trampoline. */
struct writer {
	struct hook_trampoline *trampoline;
	uint64_t address; /* of the code's start */
	unsigned size;
	uint8_t home; /* the place in the function that the next bytes stand for */
	bool out_of_reach;
};

/* Where a trampoline has room for one constant. */
enum {
	LITERAL = HOOK_CODE_SIZE - sizeof(uint64_t)
};

void writer_put(struct writer *writer, const void *bytes, size_t size);

/* The rest is in patch_arch_*.c. */

extern const uint64_t patch_reach; /* how far from its function a trampoline may lie */
/* From this offset on, a stub has the true return address where a function has it on entry. */
extern const unsigned patch_stub_has_return_address;
/* Whether LLVM's unwinder can follow the unwind rules of the agent's stubs. */
extern const bool patch_suits_llvm_unwinder;

/* Fills in `moved` and `edits`, or `obstacle`. */
void patch_plan(struct binary *binary, const struct function *function, struct patch *patch);
/* Fills in the trampoline's code, `homes` and `resume`. Fails if something is out of reach. */
bool patch_write_trampoline(const struct loaded *loaded, const struct patch *patch,
			    uint64_t trampoline_address, struct hook_trampoline *trampoline);
/* The new bytes of an edit. `target` is the file's address for the trampoline's code. */
void patch_write_edit(const struct edit *edit, uint64_t target, uint8_t bytes[LARGEST_EDIT]);

/* Collects, as uint64_t, the addresses that some code forms and those that it branches to. */
void patch_scan_code(struct bytes code, uint64_t address, GArray *formed, GArray *branches);

#endif
