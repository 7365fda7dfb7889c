/* The layout is that of Go 1.18 and later; older programs rely on their symbols and DWARF. */
#include "go_table.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

struct go_header {
	uint32_t magic;
	uint8_t unused[2], instruction_size, pointer_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, programs, functions; /* offsets of the tables */
};

struct go_entry {
	uint32_t start; /* from `text` */
	uint32_t record;
};

enum {
	RECORD_NAME = 4,
	RECORD_STACK_PROGRAM = 16,
	RECORD_FLAGS_1_18 = 37,
	RECORD_FLAGS_1_20 = 41,
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
};

struct go_table {
	struct bytes bytes; /* none if the module is not Go */
	struct go_header header;
};

static uint32_t word_at(const struct go_table *table, uint64_t offset)
{
	uint32_t word = 0;
	if (offset < table->bytes.size && table->bytes.size - offset >= sizeof word)
		memcpy(&word, table->bytes.data + offset, sizeof word);
	return word;
}

static struct go_entry entry_number(const struct go_table *table, uint64_t number)
{
	uint64_t offset = table->header.functions + number * sizeof(struct go_entry);
	return (struct go_entry){ word_at(table, offset), word_at(table, offset + 4) };
}

static void note_text_symbol(void *text, const struct function *function)
{
	if (strcmp(function->linkage_name, "runtime.text") == 0)
		*(uint64_t *)text = function->address;
}

/* Where the header leaves it to a relocation. Without C code, Go's fills the text section. */
static uint64_t find_text(struct module *module, const struct go_table *table)
{
	uint64_t text = 0, size = entry_number(table, table->header.function_count).start;
	GElf_Shdr section;
	if (elf_file_section(module->file, ".text", &section) && section.sh_size - size < 64)
		return section.sh_addr;
	module_each_function(module, note_text_symbol, &text);
	return text;
}

static const struct go_table *table_of(struct module *module)
{
	if (module->go_table)
		return module->go_table;
	struct go_table *table = module->go_table = g_new0(struct go_table, 1);
	GElf_Shdr section;
	if ((!elf_file_section(module->file, ".gopclntab", &section) &&
	     !elf_file_section(module->file, ".data.rel.ro.gopclntab", &section)) ||
	    section.sh_size < sizeof table->header)
		return table;
	table->bytes = elf_file_section_bytes(module->file, &section);
	struct go_header *header = memcpy(&table->header, table->bytes.data, sizeof *header);
	bool understood = (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
			  header->pointer_size == 8 && header->function_count < table->bytes.size;
	if (understood && !header->text)
		header->text = find_text(module, table);
	if (!understood || !header->text)
		*table = (struct go_table){ 0 };
	return table;
}

/* Gives the offset of the function's record too. */
static bool find(const struct go_table *table, uint64_t address, struct function *function,
		 uint64_t *record)
{
	uint64_t offset = address - table->header.text, low = 0,
		 high = table->header.function_count;
	if (!high || offset < entry_number(table, 0).start ||
	    offset >= entry_number(table, high).start)
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		*(entry_number(table, middle).start <= offset ? &low : &high) = middle;
	}
	struct go_entry entry = entry_number(table, low);
	*record = table->header.functions + entry.record;
	uint64_t name = table->header.names + word_at(table, *record + RECORD_NAME);
	if (name >= table->bytes.size || !table->bytes.data[name] ||
	    !memchr(table->bytes.data + name, 0, table->bytes.size - name))
		return false;
	*function = (struct function){ (const char *)table->bytes.data + name,
				       table->header.text + entry.start,
				       entry_number(table, high).start - entry.start };
	return true;
}

bool go_table_function(struct module *module, uint64_t address, struct function *function)
{
	uint64_t record;
	return find(table_of(module), address, function, &record);
}

static uint32_t read_varint(const struct go_table *table, uint64_t *offset)
{
	uint32_t value = 0;
	for (int shift = 0; shift < 32 && *offset < table->bytes.size; shift += 7) {
		uint8_t byte = table->bytes.data[(*offset)++];
		value |= (uint32_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* The frame's size at a distance into its function, or -1: the table has steps of value and pc. */
static int64_t frame_size(const struct go_table *table, uint64_t record, uint64_t distance)
{
	uint32_t program = word_at(table, record + RECORD_STACK_PROGRAM), change;
	uint64_t offset = table->header.programs + program, covered = 0;
	int64_t size = -1;
	while (program && (change = read_varint(table, &offset))) {
		size += change & 1 ? -(int64_t)(change >> 1) - 1 : change >> 1;
		covered += (uint64_t)read_varint(table, &offset) * table->header.instruction_size;
		if (distance < covered)
			return size < INT32_MAX / 2 ? size : -1;
	}
	return -1;
}

static struct rule rule_for_size(int32_t size)
{
	struct rule rule = { .kind = RULE_OFFSETS,
			     .cfa_register = MACHINE_SP,
			     .cfa_offset = size + MACHINE_CALL_PUSH,
			     .return_register = RETURN_ON_STACK,
			     .return_offset =
				     MACHINE_HAS_LINK_REGISTER ? -size : -MACHINE_CALL_PUSH };
	if (size == 0) {
		rule.kept = REGISTER_BIT(MACHINE_FP);
		if (MACHINE_HAS_LINK_REGISTER)
			rule.return_register = MACHINE_RETURN;
	}
	return rule;
}

bool go_table_rule(struct module *module, uint64_t address, struct rule *rule)
{
	/* These functions switch to the thread's system stack, so they are its outermost frames. */
	static const char *const switches[] = { "runtime.asmcgocall", "runtime.clone",
						"runtime.mcall",      "runtime.morestack",
						"runtime.nanotime1",  "runtime.systemstack",
						"runtime.walltime",   NULL };
	/* A signal handler makes it look as if the interrupted instruction had called these
	 * functions. */
	static const char *const injected[] = { "runtime.asyncPreempt", "runtime.sigpanic", NULL };

	const struct go_table *table = table_of(module);
	struct function function;
	uint64_t record;
	if (!find(table, address, &function, &record))
		return false;
	uint8_t flags =
		word_at(table, record + (table->header.magic == MAGIC_1_18 ? RECORD_FLAGS_1_18
									   : RECORD_FLAGS_1_20));
	int64_t size = frame_size(table, record, address - function.address);
	bool is_injected = g_strv_contains(injected, function.linkage_name);
	if ((flags & FLAG_TOP_FRAME) || g_strv_contains(switches, function.linkage_name)) {
		rule->kind = RULE_ROOT;
	} else if (size < 0) {
		return false;
	} else if ((flags & FLAG_WRITES_SP) || (is_injected && MACHINE_HAS_LINK_REGISTER)) {
		rule->kind = RULE_NONE;
	} else {
		*rule = rule_for_size((int32_t)size);
		rule->interrupts = is_injected;
	}
	return true;
}
