#include "root_frames.h"

#include "cfi.h"
#include "go_table.h"
#include "symbol_table.h"
#include "unwind_ranges.h"

enum {
	/* Entry code and its like is a few instructions in a straight line. */
	STRAIGHT_LINE_LIMIT = 32
};

/*
 * Go plants an address in goexit, makecontext a function's first byte, and libraries in assembly a
 * label that has no unwind rules.
 */
static bool is_planted(struct module *module, uint64_t address)
{
	struct rule rule = { 0 };
	if (go_table_rule(module, address, &rule))
		return rule.kind == RULE_ROOT;
	const struct range *range = unwind_range_at(module, address);
	return range ? range->start == address : !cfi_covers(module, address);
}

enum arrival root_frame_arrival(struct module *module, uint64_t address, bool *was_called)
{
	*was_called = true;
	if (!module_is_readable(module))
		return ARRIVAL_UNREADABLE;
	bool ends_signal = machine_is_signal_return(module->file, address);
	*was_called = !ends_signal && machine_call_before(module->file, address) != CALL_NONE;
	if (ends_signal || *was_called)
		return ARRIVAL_CALL;
	return is_planted(module, address) ? ARRIVAL_PLANTED : ARRIVAL_NONE;
}

static bool decode_at(struct module *module, uint64_t address, struct instruction *instruction)
{
	return machine_decode(elf_file_code_at(module->file, address), address, instruction);
}

/* The dynamic loader's entry and musl's have no unwind rules, and the loader's has no symbol. */
static bool is_entry_code(struct module *module, uint64_t address)
{
	uint64_t at = module->file->header.e_entry;
	struct instruction instruction;
	for (int i = 0; i < STRAIGHT_LINE_LIMIT && at && at <= address; i++) {
		if (!decode_at(module, at, &instruction) || cfi_covers(module, at))
			return false;
		at += instruction.length;
		if (address < at)
			return true;
		/* musl's entry calls the function that follows it, and never comes back. */
		if ((instruction.flow != FLOW_NEXT && instruction.flow != FLOW_CALL &&
		     instruction.flow != FLOW_PADDING) ||
		    instruction.target - at < 16)
			return false;
	}
	return false;
}

bool root_frame_is_root(const struct place *place)
{
	static const char *const clones[] = { "clone", "__clone", "clone3", "__clone3", NULL };
	struct function function;
	/* The only call in clone is the child's. */
	return is_entry_code(place->module, place->address) ||
	       (place->is_call && symbol_table_find(place->module, place->address, &function) &&
		g_strv_contains(clones, function.linkage_name));
}

static bool may_be_exit(struct module *module, uint64_t address)
{
	static const char *const exits[] = { "exit", "pthread_exit", "__pthread_exit", NULL };
	struct function function;
	if (symbol_table_find(module, address, &function))
		return g_strv_contains(exits, function.linkage_name);
	return !elf_file_section(module->file, ".interp", NULL);
}

bool root_frame_passes_result_to_exit(const struct place *place)
{
	struct module *module = place->module;
	uint64_t at = place->address + 1;
	if (!place->is_call || machine_call_before(module->file, at) != CALL_INDIRECT)
		return false;
	struct instruction instruction;
	for (int i = 0; i < 2 && decode_at(module, at, &instruction); i++) {
		if (instruction.flow != FLOW_NEXT)
			return instruction.flow == FLOW_CALL && instruction.target &&
			       may_be_exit(module, instruction.target);
		at += instruction.length;
	}
	return false;
}
