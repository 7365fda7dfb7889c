/* An address space with this process's own code. */
#ifndef TESTS_OWN_SPACE_H
#define TESTS_OWN_SPACE_H

#include <fcntl.h>
#include <unistd.h>

#include "symbolizer/symbolizer.h"
#include "target/proc.h"

static inline struct address_space *own_space_new(struct symbolizer *symbolizer)
{
	struct address_space *space = address_space_new(symbolizer);
	g_autoptr(GArray) mappings = proc_mappings(getpid());
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		int fd = mapping->executable ? open(mapping->path, O_RDONLY | O_CLOEXEC) : -1;
		if (fd >= 0)
			address_space_map(space, mapping->start, mapping->end, mapping->offset,
					  symbolizer_open_file(symbolizer, fd, mapping->path, -1));
	}
	return space;
}

#endif
