/* Executable memory within a jump's reach of the code. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "target/trace/ptrace_stop.h"
#include "hooks/trampolines.h"
#include "hooks/memory.h"

enum {
	CELLS_PER_AREA = HOOK_AREA_SIZE / sizeof(struct hook_cell),
	LOWEST_ADDRESS = 1 << 20,
	/* Another thread may map the same place first. */
	MOST_FAILURES = 8,
};

static uint64_t distance(uint64_t area, uint64_t address)
{
	return area < address ? address - area : area + HOOK_AREA_SIZE - address;
}

/*
 * The heap grows from the bottom of a gap and the stack from the top of one. So the place is the
 * top of the nearest gap that is not the stack's, and only failing that a bottom.
 */
static uint64_t choose_place(const GArray *mappings, uint64_t near)
{
	uint64_t best[2] = { 0, 0 }, gap_start = LOWEST_ADDRESS;
	bool above_heap = false;
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		uint64_t places[2] = {
			(mapping->start & -(uint64_t)HOOK_AREA_SIZE) - HOOK_AREA_SIZE,
			(gap_start + HOOK_AREA_SIZE - 1) & -(uint64_t)HOOK_AREA_SIZE
		};
		bool allowed[2] = { !g_str_equal(mapping->path, "[stack]"), !above_heap };
		bool has_room = mapping->start >= places[1] + HOOK_AREA_SIZE;
		for (int side = 0; has_room && side < 2; side++)
			if (allowed[side] && distance(places[side], near) < patch_reach &&
			    (!best[side] ||
			     distance(places[side], near) < distance(best[side], near)))
				best[side] = places[side];
		gap_start = MAX(gap_start, mapping->end);
		above_heap = g_str_equal(mapping->path, "[heap]");
	}
	return best[0] ? best[0] : best[1];
}

static bool write_state(struct cells *cells, const void *member, size_t size, GError **error)
{
	uint64_t address = cells->state_address + ((const char *)member - (char *)&cells->state);
	return memory_write(cells->memory, address, member, size, error);
}

static bool map_by_tracer(struct cells *cells, struct hold *hold, uint64_t place, GError **error)
{
	struct hook_state *state = &cells->state;
	long address = hold_syscall(hold, SYS_mmap, place, HOOK_AREA_SIZE, PROT_READ | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (address < 0)
		return FAIL(error, "the target cannot map memory for hooks: %s",
			    g_strerror(-address));
	struct hook_area *area = &state->areas[state->area_count++];
	*area = (struct hook_area){ address };
	return write_state(cells, area, sizeof *area, error) &&
	       write_state(cells, &state->area_count, sizeof state->area_count, error);
}

static bool add_area(struct cells *cells, uint64_t near, GError **error)
{
	struct hold *hold = process_hold(cells->process);
	g_autoptr(GArray) mappings = proc_mappings(hold ? hold_tid(hold) : cells->process->pid);
	uint64_t place = choose_place(mappings, near);
	if (cells->state.area_count == HOOK_AREAS)
		return FAIL(error, "too many functions to hook; at most %d fit",
			    HOOK_AREAS * CELLS_PER_AREA);
	if (!place || cells->failed_areas++ == MOST_FAILURES)
		return FAIL(error, "the target cannot map memory for hooks near its code");
	if (hold)
		return map_by_tracer(cells, hold, place, error);
	cells->state.wanted_area = place;
	return write_state(cells, &cells->state.wanted_area, sizeof place, error);
}

uint64_t areas_take_cell(struct cells *cells, uint64_t near, GError **error)
{
	struct hook_state *state = &cells->state;
	do {
		for (struct hook_area *area = state->areas; area < state->areas + state->area_count;
		     area++) {
			if (area->cells_used >= CELLS_PER_AREA ||
			    distance(area->address, near) >= patch_reach)
				continue;
			cells->failed_areas = 0;
			uint64_t cell =
				area->address + area->cells_used++ * sizeof(struct hook_cell);
			return write_state(cells, area, sizeof *area, error) ? cell : 0;
		}
	} while (add_area(cells, near, error) && !state->wanted_area);
	return 0;
}
