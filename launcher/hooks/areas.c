/* Executable memory within a jump's reach of the code. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "hooks/memory.h"
#include "hooks/trampolines.h"
#include "target/trace/ptrace_stop.h"

enum {
	TRAMPOLINES_PER_AREA = HOOK_AREA_SIZE / sizeof(struct hook_trampoline),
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

static bool write_state(struct trampolines *trampolines, const void *member, size_t size,
			GError **error)
{
	uint64_t address =
		trampolines->state_address + ((const char *)member - (char *)&trampolines->state);
	return memory_write(trampolines->memory, address, member, size, error);
}

static bool map_by_tracer(struct trampolines *trampolines, struct ptrace_stop *stopped,
			  uint64_t place, GError **error)
{
	struct hook_state *state = &trampolines->state;
	long address =
		ptrace_stop_syscall(stopped, SYS_mmap, place, HOOK_AREA_SIZE, PROT_READ | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (address < 0)
		return FAIL(error, "the target cannot map memory for hooks: %s",
			    g_strerror(-address));
	struct hook_area *area = &state->areas[state->area_count++];
	*area = (struct hook_area){ address };
	return write_state(trampolines, area, sizeof *area, error) &&
	       write_state(trampolines, &state->area_count, sizeof state->area_count, error);
}

static bool add_area(struct trampolines *trampolines, uint64_t near, GError **error)
{
	struct ptrace_stop *stopped = process_stop(trampolines->process);
	g_autoptr(GArray) mappings =
		proc_mappings(stopped ? ptrace_stop_tid(stopped) : trampolines->process->pid);
	uint64_t place = choose_place(mappings, near);
	if (trampolines->state.area_count == HOOK_AREAS)
		return FAIL(error, "too many functions to hook; at most %d fit",
			    HOOK_AREAS * TRAMPOLINES_PER_AREA);
	if (!place || trampolines->failed_areas++ == MOST_FAILURES)
		return FAIL(error, "the target cannot map memory for hooks near its code");
	if (stopped)
		return map_by_tracer(trampolines, stopped, place, error);
	trampolines->state.wanted_area = place;
	return write_state(trampolines, &trampolines->state.wanted_area, sizeof place, error);
}

uint64_t areas_take_trampoline(struct trampolines *trampolines, uint64_t near, GError **error)
{
	struct hook_state *state = &trampolines->state;
	do {
		for (struct hook_area *area = state->areas; area < state->areas + state->area_count;
		     area++) {
			if (area->trampolines_used >= TRAMPOLINES_PER_AREA ||
			    distance(area->address, near) >= patch_reach)
				continue;
			trampolines->failed_areas = 0;
			uint64_t trampoline =
				area->address +
				area->trampolines_used++ * sizeof(struct hook_trampoline);
			return write_state(trampolines, area, sizeof *area, error) ? trampoline : 0;
		}
	} while (add_area(trampolines, near, error) && !state->wanted_area);
	return 0;
}
