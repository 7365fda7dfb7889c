/*
 * mlockall refuses if the whole address space is above the limit on locked memory, and each slot
 * adds megabytes to that. So once there is one, the program's mappings are locked one by one.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "preload/core/parts.h"
#include "preload/heap/heap.h"
#include "preload/libc/interpose.h"

enum {
	LOCK_ON_FAULT = 4 /* MCL_ONFAULT, which older headers lack */
};

/* A line of /proc/self/maps, taken a letter at a time. It starts "START-END ", in hexadecimal. */
struct maps_line {
	uintptr_t range[2];
	unsigned field;
	bool accessible;
};

static bool lock_range(const struct maps_line *line, int flags)
{
	uintptr_t start = line->range[0], size = line->range[1] - start;
	if (!line->accessible || (intptr_t)start < 0 || parts_include(start) ||
	    (heap_records_start_at && heap_records_start_at(start)))
		return true;
	/* The kernel's own mappings, such as [vvar], are passed over without an error. */
	return SYSCALL(SYS_mlock2, start, size, (flags & LOCK_ON_FAULT) != 0) == 0;
}

static bool take_letter(struct maps_line *line, char letter, int flags)
{
	if (letter == '\n') {
		bool locked = lock_range(line, flags);
		*line = (struct maps_line){ .field = 0 };
		return locked;
	}
	if (letter == ' ' || (letter == '-' && line->field == 0))
		line->field++;
	else if (line->field < 2)
		line->range[line->field] = line->range[line->field] * 16 +
					   (letter <= '9' ? letter - '0' : letter - 'a' + 10);
	else if (line->field == 2)
		line->accessible |= letter == 'r';
	return true;
}

static bool lock_programs_mappings(int flags)
{
	char text[256];
	struct maps_line line = { .field = 0 };
	long fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), size;
	bool locked = fd >= 0;
	while (locked && (size = SYSCALL(SYS_read, fd, text, sizeof text)) > 0) {
		for (long i = 0; locked && i < size; i++)
			locked =
				take_letter(&line, text[i], flags); // NOLINT(clang-analyzer-core.*)
	}
	SYSCALL(SYS_close, fd);
	return locked;
}

EXPORTED int mlockall(int flags)
{
	int saved_errno = errno;
	/* Later, a segment would be locked whole as it is attached. */
	if (agent.shared)
		parts_anchor_all();
	/* The heap's records are mapped whole, and must not be made real either. */
	bool defers = heap_records_start_at && flags & MCL_CURRENT && agent.shared;
	int result = NEXT(mlockall)(defers ? flags | LOCK_ON_FAULT : flags);
	if (result == 0 ? !defers : errno != ENOMEM || !agent.shared)
		return result;
	if (!lock_programs_mappings(flags) && result != 0) {
		SYSCALL(SYS_munlockall);
		return result;
	}
	errno = saved_errno;
	return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}
