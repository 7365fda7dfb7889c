#include "rule.h"

#include <stdlib.h>

#include "cfi.h"
#include "code_walk.h"
#include "go_table.h"
#include "module.h"
#include "plt.h"
#include "root_frames.h"

/* A linker's stub only jumps, so the return address is where the call left it. */
static const struct rule stub_rule = {
	.kind = RULE_OFFSETS,
	.inferred = true,
	.cfa_register = MACHINE_SP,
	.cfa_offset = MACHINE_CALL_PUSH,
	.return_register = MACHINE_HAS_LINK_REGISTER ? MACHINE_RETURN : RETURN_ON_STACK,
	.return_offset = -MACHINE_CALL_PUSH,
	.kept = MACHINE_CALLEE_SAVED,
};

static struct rule rule_without_tables(const struct place *place)
{
	static const struct rule root = { .kind = RULE_ROOT };
	if (root_frame_is_root(place))
		return root;
	if (plt_holds(place->module, place->address))
		return stub_rule;
	struct rule rule = code_walk_rule(place);
	return rule.kind != RULE_OFFSETS && root_frame_passes_result_to_exit(place) ? root : rule;
}

void rule_find(struct place *place)
{
	struct module *module = place->module;
	struct rule *rule = &place->rule;
	uint64_t address = place->address;
	if (!module_is_readable(module))
		rule->kind = module->kind == MODULE_JIT ? RULE_FRAME_POINTER : RULE_NONE;
	else if (module->file->header.e_machine != MACHINE_ELF)
		rule->kind = RULE_NONE;
	else if (machine_is_signal_return(module->file, address))
		rule->kind = RULE_SIGNAL_RETURN;
	else if (!go_table_rule(module, address, rule) && !cfi_rule(module, address, rule))
		*rule = rule_without_tables(place);
}

void rule_find_for_caller(struct place *place, const struct place *callee)
{
	struct function function = { 0 };
	rule_find(place);
	/* On arm64 the trampoline has an ordinary frame record. */
	if (!MACHINE_HAS_LINK_REGISTER && place->module->kind == MODULE_JIT && place->is_call &&
	    module_is_readable(callee->module) &&
	    module_function_at(callee->module, callee->address, &function) &&
	    function.linkage_name &&
	    g_str_has_prefix(function.linkage_name, "_PyEval_EvalFrameDefault"))
		place->rule.kind = RULE_PYTHON_TRAMPOLINE;
}

bool rule_correct(struct place *place)
{
	struct rule *rule = &place->rule;
	if (rule->doubted || rule->inferred || rule->kind != RULE_OFFSETS ||
	    rule->cfa_register != MACHINE_SP)
		return false;
	rule->doubted = true;
	if (!module_is_readable(place->module))
		return false;
	struct rule derived = code_walk_rule(place);
	if (derived.kind != RULE_OFFSETS || derived.cfa_register != MACHINE_SP ||
	    derived.cfa_offset == rule->cfa_offset)
		return false;
	*rule = derived;
	return true;
}

void rule_clear(struct rule *rule)
{
	free(rule->expressions);
}
