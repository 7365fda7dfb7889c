#include "spin_loop.h"

enum {
	LONGEST_LOOP = 16,
	MOST_DECODED = 48,
};

/* A depth-first search for the paths that lead from `start` back to it. */
struct search {
	const struct elf_file *file;
	uint64_t start;
	unsigned decoded;
	struct data_instruction path[LONGEST_LOOP];
	uint64_t addresses[LONGEST_LOOP];
	bool spins;
	struct memory_operand awaited;
};

static uint32_t outputs_of(const struct data_instruction *path, unsigned from, unsigned to)
{
	uint32_t outputs = 0;
	for (unsigned i = from; i < to; i++)
		outputs |= path[i].outputs;
	return outputs;
}

/*
 * Whether a round builds on the one before, as a counter does, or stores a value that it computed
 * from a load, as the update of a word by compare-and-swap does.
 */
static bool makes_progress(const struct data_instruction *loop, unsigned length)
{
	uint32_t carried = outputs_of(loop, 0, length), loaded = 0;
	for (unsigned i = 0; i < 3 * length; i++) {
		const struct data_instruction *step = &loop[i % length];
		bool uses_loaded = step->inputs & loaded;
		if (step->operand_count && step->operands[0].writes &&
		    (step->inputs & loaded & ~operand_registers(&step->operands[0])))
			return true;
		carried =
			step->inputs & carried ? carried | step->outputs : carried & ~step->outputs;
		loaded = uses_loaded || step->operand_count ? loaded | step->outputs
							    : loaded & ~step->outputs;
	}
	return carried;
}

/* The loop's atomic operand, or else its last read, among those whose address is at hand. */
static struct memory_operand find_awaited(const struct data_instruction *loop, unsigned length)
{
	struct memory_operand awaited = { 0 };
	for (unsigned i = 0; i < length && !awaited.atomic; i++) {
		const struct memory_operand *operand = &loop[i].operands[0];
		uint32_t needed = operand_registers(operand);
		if (loop[i].operand_count && operand->reads &&
		    (!(needed & outputs_of(loop, 0, i)) || !(needed & outputs_of(loop, i, length))))
			awaited = *operand;
	}
	return awaited;
}

static void judge_loop(struct search *search, unsigned length)
{
	bool pauses = false;
	for (unsigned i = 0; i < length; i++)
		pauses |= search->path[i].pauses;
	struct memory_operand awaited = find_awaited(search->path, length);
	if (pauses || (awaited.size && !makes_progress(search->path, length))) {
		search->spins = true;
		search->awaited = awaited;
	}
}

static bool does_work(const struct data_instruction *step)
{
	for (unsigned i = 0; i < step->operand_count; i++) {
		if (step->operands[i].writes && !(step->operands[i].atomic && step->exchanges))
			return true;
	}
	return false;
}

static void follow(struct search *search, uint64_t address, unsigned length)
{
	if (length && address == search->start) {
		judge_loop(search, length);
		return;
	}
	for (unsigned i = 0; i < length; i++) {
		if (search->addresses[i] == address)
			return;
	}
	struct data_instruction *step = &search->path[length];
	if (length == LONGEST_LOOP || search->awaited.size || search->decoded++ >= MOST_DECODED ||
	    !operands_decode(search->file, address, step) || does_work(step))
		return;
	search->addresses[length] = address;
	/* A backward branch is the shorter way round, so it is tried first. */
	bool branches = step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP;
	if (branches && step->target <= address)
		follow(search, step->target, length + 1);
	if (step->flow == FLOW_NEXT || step->flow == FLOW_PADDING || step->flow == FLOW_BRANCH)
		follow(search, address + step->length, length + 1);
	if (branches && step->target > address)
		follow(search, step->target, length + 1);
}

bool spin_loop_at(const struct elf_file *file, uint64_t address, struct memory_operand *awaited)
{
	struct search search = { .file = file, .start = address };
	follow(&search, address, 0);
	*awaited = search.awaited;
	return search.spins;
}
