#include "meters/sharing/spaces.h"

#include "flamegraph/id_table.h"

/*
 * The mappings are read at a process's 8th use, 16th, 32nd and so on, and then at every 4096th. So
 * brief processes cost nothing, and long ones little.
 */
enum {
	FIRST_READING = 8,
	LONGEST_GAP = 4096,
};

struct shared_mappings {
	GArray *mappings;
	uint64_t uses, next_reading;
};

static void free_shared_mappings(void *part)
{
	g_clear_pointer(&((struct shared_mappings *)part)->mappings, g_array_unref);
	g_free(part);
}

static void read_mappings(struct shared_mappings *part, const struct process *process)
{
	part->next_reading = part->uses + MIN(part->uses, LONGEST_GAP);
	GArray *mappings = proc_mappings(process_live_id(process));
	if (!mappings)
		return;
	for (guint i = mappings->len; i-- > 0;) {
		if (!g_array_index(mappings, struct mapping, i).shared)
			g_array_remove_index_fast(mappings, i);
	}
	g_clear_pointer(&part->mappings, g_array_unref);
	part->mappings = mappings;
}

void use_find_space(struct line_use *use, const struct tasks *tasks, struct process *process)
{
	static const struct part_type type = { sizeof(struct shared_mappings),
					       free_shared_mappings };
	use->space = process->pid;
	if (g_hash_table_size(tasks->processes) < 2)
		return;
	struct shared_mappings *part = task_part(&process->parts, &type);
	if (++part->uses >= MAX(part->next_reading, FIRST_READING))
		read_mappings(part, process);
	uint64_t address = use->access.address;
	for (guint i = 0; part->mappings && i < part->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(part->mappings, struct mapping, i);
		if (address < mapping->start || address >= mapping->end)
			continue;
		/* The top bit keeps it apart from every process ID. */
		use->space = hash_mix(g_str_hash(mapping->path), mapping->inode) | UINT64_C(1)
											   << 63;
		use->access.address += mapping->offset - mapping->start;
		return;
	}
}
