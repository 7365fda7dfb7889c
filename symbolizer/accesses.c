#include "accesses.h"

#include "address_space.h"
#include "spin_loop.h"

enum {
	SITE_BITS = 12,
	FARTHEST_STORE = 6, /* in instructions before a fence, or after a load */
};

struct operand_list {
	unsigned count;
	struct memory_operand items[ACCESSES_PER_INSTRUCTION];
};

/* What the code says about one sampled address. */
struct site {
	const struct place *place;
	struct operand_list previous, next;
	unsigned previous_distance;
	bool spins;
	struct memory_operand awaited;
};

struct access_decoder {
	struct site sites[1 << SITE_BITS];
};

struct access_decoder *access_decoder_new(void)
{
	return g_new0(struct access_decoder, 1);
}

void access_decoder_free(struct access_decoder *decoder)
{
	g_free(decoder);
}

static struct operand_list operands_without(const struct data_instruction *instruction,
					    uint32_t overwritten)
{
	struct operand_list list = { 0 };
	for (unsigned i = 0; i < instruction->operand_count; i++) {
		if (!(operand_registers(&instruction->operands[i]) & overwritten))
			list.items[list.count++] = instruction->operands[i];
	}
	return list;
}

/* A fence takes as long as the stores before it, so the nearest store stands in for it. */
static void decode_previous(const struct elf_file *file, struct site *site)
{
	uint64_t address = site->place->address;
	uint32_t overwritten = 0;
	for (int step = 0; step <= FARTHEST_STORE; step++) {
		struct data_instruction instruction;
		address = operands_previous_address(file, address);
		if (!address || !operands_decode(file, address, &instruction) ||
		    !(instruction.flow == FLOW_NEXT || (step && instruction.flow == FLOW_BRANCH)))
			return;
		overwritten |= instruction.outputs;
		site->spins |= !step && instruction.pauses;
		if (step ? instruction.operands[0].writes : !instruction.fences) {
			site->previous = operands_without(&instruction, overwritten);
			site->previous_distance = site->place->address - address;
			return;
		}
	}
}

static bool is_same_address(const struct memory_operand *a, const struct memory_operand *b)
{
	return a->displacement == b->displacement && a->base == b->base && a->index == b->index &&
	       a->shift == b->shift && a->index_width == b->index_width;
}

/*
 * Whether the code from `address` on stores to the operand before any branch. In `x += y` the load
 * may take nearly all samples, and so must stand in for the store too.
 */
static bool is_stored_next(const struct elf_file *file, uint64_t address,
			   const struct memory_operand *loaded)
{
	struct data_instruction instruction;
	for (int step = 0; step < FARTHEST_STORE; step++, address += instruction.length) {
		if (!operands_decode(file, address, &instruction) || instruction.flow != FLOW_NEXT)
			return false;
		if (instruction.operand_count && instruction.operands[0].writes &&
		    is_same_address(&instruction.operands[0], loaded))
			return true;
		if (instruction.outputs & operand_registers(loaded))
			return false;
	}
	return false;
}

static struct site decode_site(const struct place *place)
{
	struct site site = { place };
	struct data_instruction instruction;
	const struct elf_file *file = place->module->file;
	if (place->module->kind != MODULE_ELF || !module_is_readable(place->module) ||
	    !operands_decode(file, place->address, &instruction))
		return site;
	site.next = operands_without(&instruction, 0);
	decode_previous(file, &site);
	struct memory_operand *loaded = &site.previous.items[0];
	if (site.previous.count && !loaded->writes)
		loaded->writes = is_stored_next(file, place->address, loaded);
	site.spins |= spin_loop_at(file, place->address, &site.awaited);
	return site;
}

/* The size is 0 if the snapshot lacks a register. */
static struct memory_access evaluate(const struct memory_operand *operand,
				     const struct snapshot *snapshot, uint64_t load_bias)
{
	if (!operand->size || (operand_registers(operand) & ~snapshot->known_registers))
		return (struct memory_access){ 0 };
	uint64_t base = operand->base == OPERAND_LOAD_BIAS ? load_bias : 0;
	if (operand->base >= 0)
		base = snapshot->registers[operand->base];
	uint64_t index = operand->index >= 0 ? snapshot->registers[operand->index] : 0;
	if (operand->index_width == INDEX_UNSIGNED_32)
		index = (uint32_t)index;
	else if (operand->index_width == INDEX_SIGNED_32)
		index = (uint64_t)(int64_t)(int32_t)index;
	return (struct memory_access){ base + (index << operand->shift) + operand->displacement,
				       operand->size, operand->reads, operand->writes,
				       operand->atomic };
}

static void evaluate_all(const struct operand_list *operands, const struct snapshot *snapshot,
			 uint64_t load_bias, struct instruction_accesses *accesses)
{
	for (unsigned i = 0; i < operands->count; i++) {
		accesses->items[accesses->count] =
			evaluate(&operands->items[i], snapshot, load_bias);
		accesses->count += accesses->items[accesses->count].size != 0;
	}
}

void access_decoder_read(struct access_decoder *decoder, struct address_space *space,
			 const struct snapshot *snapshot, struct sample_accesses *accesses)
{
	*accesses = (struct sample_accesses){ .next.pc = snapshot->pc };
	/* The registers in a trampoline need not be those of the instruction that it stands for. */
	if (space->translate && space->translate(space->context, snapshot->pc, false))
		return;
	const struct place *place = address_space_find(space, snapshot->pc, false)->place;
	struct site *site =
		&decoder->sites[(uintptr_t)place * 0x9e3779b97f4a7c15U >> (64 - SITE_BITS)];
	if (site->place != place)
		*site = decode_site(place);
	uint64_t load_bias = snapshot->pc - place->address;
	accesses->previous.pc = snapshot->pc - site->previous_distance;
	evaluate_all(&site->previous, snapshot, load_bias, &accesses->previous);
	evaluate_all(&site->next, snapshot, load_bias, &accesses->next);
	accesses->spins = site->spins;
	accesses->awaited = evaluate(&site->awaited, snapshot, load_bias);
}
