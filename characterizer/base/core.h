/* Valgrind's core, which is all the C library that a tool has. */
#ifndef CHARACTERIZER_BASE_CORE_H
#define CHARACTERIZER_BASE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

#include "characterizer/protocol.h"

/* The core has these, but installs no header for them. */
SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Bool VG_(clo_trace_children);
Int VG_(safe_fd)(Int fd);
SysRes VG_(am_mmap_anon_float_client)(SizeT length, Int protection);
SysRes VG_(am_mmap_anon_float_valgrind)(SizeT length);
SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT length, UInt protection, Int fd, Off64T);
void VG_(discard_translations)(Addr start, ULong length, const HChar *who);

/*
 * The address of a new mapping; the tool ends if there is none. The core's own am_shadow_alloc and
 * out_of_memory_NORETURN have different types before and after Valgrind 3.21.
 */
static inline void *mapped_or_exit(SysRes mapping)
{
	if (sr_isError(mapping)) {
		VG_(fmsg)("out of memory: mmap failed with error %lu\n", sr_Err(mapping));
		VG_(exit)(1);
	}
	return (void *)sr_Res(mapping);
}

/* Zeroed pages that the target does not see. */
static inline void *map_tool_memory(size_t size)
{
	return mapped_or_exit(VG_(am_mmap_anon_float_valgrind)(VG_PGROUNDUP(size)));
}

#define NEW(type, count) ((type *)VG_(calloc)("shumai", VG_MAX((size_t)(count), 1), sizeof(type)))
#define RENEW(array, count) VG_(realloc)("shumai", (array), (count) * sizeof *(array))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Multiplying by it spreads neighbouring numbers evenly over the top bits. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

#endif
