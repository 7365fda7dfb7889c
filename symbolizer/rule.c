#include "rule.h"

#include <stdlib.h>

#include "cfi.h"
#include "code_walk.h"
#include "go_table.h"
#include "landmarks.h"
#include "module.h"
#include "plt.h"

/* A linker's stub only jumps, so the return address is where the call left it. */
static const struct rule stub_rule = {
	.kind = RULE_OFFSETS,
	.inferred = true,
	.cfa_register = MACHINE_SP,
	.cfa_offset = MACHINE_CALL_PUSH,
	.return_register = MACHINE_CALL_PUSH ? RETURN_ON_STACK : MACHINE_RETURN,
	.return_offset = -MACHINE_CALL_PUSH,
	.kept = MACHINE_CALLEE_SAVED,
};

static void find_without_tables(struct place *place)
{
	if (landmark_is_root(place))
		place->rule.kind = RULE_ROOT;
	else if (plt_holds(place->module, place->address))
		place->rule = stub_rule;
	else if (!code_walk_rule(place))
		place->rule.kind = RULE_FRAME_POINTER;
}

void rule_find(struct place *place)
{
	struct module *module = place->module;
	struct rule *rule = &place->rule;
	uint64_t address = place->address;
	if (!module_is_readable(module))
		rule->kind = RULE_FRAME_POINTER;
	else if (module->file->header.e_machine != MACHINE_ELF)
		rule->kind = RULE_NONE;
	else if (machine_is_signal_return(module->file, address))
		rule->kind = RULE_SIGNAL_RETURN;
	else if (!go_table_rule(module, address, rule) && !cfi_rule(module, address, rule))
		find_without_tables(place);
}

void rule_clear(struct rule *rule)
{
	free(rule->expressions);
}
