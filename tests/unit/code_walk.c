/* What is derived from instructions must agree with the compiler's own unwind tables. */
#include <fcntl.h>
#include <link.h>

#include "symbolizer/cfi.h"
#include "symbolizer/code_walk.h"

struct outcomes {
	struct module *module;
	int functions, places, derived, denied;
};

static bool saves_frame_pointer_at(const struct rule *rule, int32_t *offset)
{
	for (int i = 0; i < rule->save_count; i++)
		if (rule->saved_register[i] == MACHINE_FP) {
			*offset = rule->saved_offset[i];
			return true;
		}
	return false;
}

/* Rules on different registers may both be right, and so may a register and its saved copy. */
static bool contradicts(const struct rule *derived, const struct rule *table)
{
	int32_t ours, theirs;
	return (derived->cfa_register == table->cfa_register &&
		derived->cfa_offset != table->cfa_offset) ||
	       (derived->return_register == RETURN_ON_STACK &&
		table->return_register == RETURN_ON_STACK &&
		derived->return_offset != table->return_offset) ||
	       (saves_frame_pointer_at(derived, &ours) && saves_frame_pointer_at(table, &theirs) &&
		ours != theirs);
}

static void check_place(struct outcomes *outcomes, const struct place *place, const char *name)
{
	struct rule table = { 0 };
	if (cfi_rule(outcomes->module, place->address, &table) && table.kind == RULE_OFFSETS) {
		struct rule derived = code_walk_rule(place);
		outcomes->places++;
		outcomes->derived += derived.kind == RULE_OFFSETS;
		if (derived.kind == RULE_OFFSETS && contradicts(&derived, &table)) {
			outcomes->denied++;
			g_test_message("%s at %#" G_GINT64_MODIFIER "x", name, place->address);
		}
	}
	rule_clear(&table);
}

static void check_function(void *context, const struct function *function)
{
	struct outcomes *outcomes = context;
	if (outcomes->functions++ % 7 || function->size > 2000)
		return;
	struct instruction instruction;
	for (uint64_t at = function->address, number = 0;
	     at < function->address + function->size &&
	     machine_decode(elf_file_code_at(outcomes->module->file, at), at, &instruction);
	     at += instruction.length, number++) {
		bool is_call = instruction.flow == FLOW_CALL;
		struct place place = { .address = is_call ? at + instruction.length - 1 : at,
				       .is_call = is_call,
				       .module = outcomes->module };
		if (is_call || (number % 5 == 0 && instruction.flow != FLOW_PADDING))
			check_place(outcomes, &place, function->linkage_name);
	}
}

static int find_library(struct dl_phdr_info *object, size_t size, void *name)
{
	(void)size;
	if (!strstr(object->dlpi_name, *(const char **)name))
		return 0;
	*(const char **)name = object->dlpi_name;
	return 1;
}

static void test_library(const void *name)
{
	const char *path = name;
	g_assert_true(dl_iterate_phdr(find_library, &path));
	struct symbolizer *symbolizer = symbolizer_new();
	struct outcomes outcomes = { symbolizer_open_file(symbolizer, open(path, O_RDONLY), path,
							  -1) };
	module_each_function(outcomes.module, check_function, &outcomes);
	g_test_message("%d places, %d derived, %d denied", outcomes.places, outcomes.derived,
		       outcomes.denied);
	g_assert_cmpint(outcomes.places, >, 1000);
	g_assert_cmpint(outcomes.derived, >, 0.9 * outcomes.places);
	/* The tables of hand-written assembly have mistakes of their own. */
	g_assert_cmpint(outcomes.denied, <=, 0.01 * outcomes.places);
	symbolizer_free(symbolizer);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/code-walk/libc", "/libc.so", test_library);
	g_test_add_data_func("/code-walk/glib", "/libglib-2.0.so", test_library);
	return g_test_run();
}
