#include "meters/heap_origin.h"

bool heap_origin_find(struct process *process G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
		      uint64_t time G_GNUC_UNUSED, struct heap_origin *origin G_GNUC_UNUSED)
{
	return false;
}
