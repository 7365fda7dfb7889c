/* Section 6.2 of the DWARF 5 standard has the format, and its earlier versions the older headers.
 */
#include "source_lines.h"

#include <dwarf.h>
#include <string.h>

#include "range_index.h"

enum {
	ROWS_BETWEEN_MARKS = 128
};

/* A read past the end gives 0, and sets `failed`. */
struct reader {
	const uint8_t *at, *end;
	bool failed;
};

struct row {
	uint64_t address;
	uint32_t file, line;
	bool ends_sequence;
};

/* The line program just after it has made a row. */
struct machine {
	struct reader program;
	struct row row;
};

/* A folder or a file, as the header lists it. */
struct listed_path {
	const char *name;
	uint64_t folder;
	const char *whole; /* once it has been asked for */
};

struct source_lines {
	struct module *module;
	const struct dwarf_image *image;
	const char *unit_folder;
	unsigned offset_size;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;
	GArray *folders, *files; /* of struct listed_path */
	GArray *marks;		 /* of struct machine */
	struct range_index mark_ranges;
};

static const uint8_t *take(struct reader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->at;
	reader->failed |= size > (size_t)(reader->end - bytes);
	reader->at = reader->failed ? reader->end : bytes + size;
	return reader->failed ? NULL : bytes;
}

static inline uint8_t take_byte(struct reader *reader)
{
	const uint8_t *byte = take(reader, 1);
	return byte ? *byte : 0;
}

static uint64_t take_number(struct reader *reader, uint64_t size)
{
	uint64_t number = 0;
	const uint8_t *bytes = take(reader, size);
	if (bytes)
		memcpy(&number, bytes, MIN(size, sizeof number));
	return number;
}

static inline uint64_t take_leb128(struct reader *reader, bool is_signed)
{
	uint64_t number = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(reader);
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && byte >= 0x40 ? number | ~UINT64_C(0x7f) << shift
							 : number;
	}
	reader->failed = true;
	return 0;
}

static const char *take_text(struct reader *reader)
{
	const char *text = (const char *)reader->at;
	return (const char *)take(reader, strnlen(text, reader->end - reader->at) + 1);
}

static struct reader section_from(const struct source_lines *table, int section, uint64_t offset)
{
	GBytes *bytes = table->image->sections[section];
	size_t size = 0;
	const uint8_t *data = (bytes ? g_bytes_get_data(bytes, &size) : NULL) ?: (const void *)"";
	struct reader reader = { data, data + size };
	take(&reader, offset);
	return reader;
}

/* A value of a version 5 header: a number, which is returned, or a text. */
static uint64_t take_value(const struct source_lines *table, struct reader *header, uint64_t form,
			   const char **text)
{
	struct reader strings;
	switch (form) {
	case DW_FORM_string:
		*text = take_text(header);
		return 0;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		strings = section_from(table, form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR,
				       take_number(header, table->offset_size));
		*text = take_text(&strings);
		return 0;
	case DW_FORM_udata:
		return take_leb128(header, false);
	case DW_FORM_data1:
		return take_byte(header);
	case DW_FORM_data2:
		return take_number(header, 2);
	case DW_FORM_data4:
		return take_number(header, 4);
	case DW_FORM_data8:
		return take_number(header, 8);
	case DW_FORM_data16:
		return take_number(header, 16);
	case DW_FORM_block:
		return take_number(header, take_leb128(header, false));
	default:
		header->failed = true;
		return 0;
	}
}

static void read_described_paths(const struct source_lines *table, struct reader *header,
				 GArray *paths)
{
	unsigned columns = take_byte(header);
	const struct reader description = *header;
	for (unsigned i = 0; i < 2 * columns; i++)
		take_leb128(header, false);
	for (uint64_t left = take_leb128(header, false); left && columns && !header->failed;
	     left--) {
		struct listed_path path = { 0 };
		struct reader column = description;
		for (unsigned i = 0; i < columns; i++) {
			uint64_t content = take_leb128(&column, false);
			const char *text = NULL;
			uint64_t number =
				take_value(table, header, take_leb128(&column, false), &text);
			path.name = content == DW_LNCT_path ? text : path.name;
			path.folder = content == DW_LNCT_directory_index ? number : path.folder;
		}
		g_array_append_val(paths, path);
	}
}

/* Before version 5, folder 0 is the unit's, there is no file 0, and an empty name ends each list.
 */
static void read_plain_paths(struct source_lines *table, struct reader *header)
{
	struct listed_path path = { table->unit_folder };
	do
		g_array_append_val(table->folders, path);
	while ((path.name = take_text(header)) && *path.name);
	g_array_set_size(table->files, 1);
	while ((path.name = take_text(header)) && *path.name) {
		path.folder = take_leb128(header, false);
		take_leb128(header, false); /* the file's time */
		take_leb128(header, false); /* and size */
		g_array_append_val(table->files, path);
	}
}

/* Narrows `unit` to the program that follows the header. */
static bool read_header(struct source_lines *table, struct reader *unit)
{
	uint64_t length = take_number(unit, 4);
	table->offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	if (table->offset_size == 8)
		length = take_number(unit, 8);
	const uint8_t *start = take(unit, length);
	if (!start)
		return false;
	*unit = (struct reader){ start, unit->at };
	uint64_t version = take_number(unit, 2);
	take(unit, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	length = take_number(unit, table->offset_size);
	struct reader header = *unit;
	take(unit, length);
	header.end = unit->at;

	table->instruction_size = take_byte(&header);
	take(&header, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	table->line_base = (int8_t)take_byte(&header);
	table->line_range = take_byte(&header);
	table->opcode_base = take_byte(&header);
	table->operand_counts = take(&header, table->opcode_base - UINT64_C(1));
	if (version == 5) {
		read_described_paths(table, &header, table->folders);
		read_described_paths(table, &header, table->files);
	} else if (version >= 2 && version < 5) {
		read_plain_paths(table, &header);
	}
	return table->files->len && table->line_range && !header.failed && !unit->failed;
}

/* True if the operation makes a row. */
static bool run_extended(struct machine *machine)
{
	uint64_t length = take_leb128(&machine->program, false);
	uint8_t opcode = take_byte(&machine->program);
	uint64_t operand = take_number(&machine->program, length - 1);
	if (opcode == DW_LNE_set_address)
		machine->row.address = operand;
	return machine->row.ends_sequence = opcode == DW_LNE_end_sequence;
}

static inline bool run_operation(const struct source_lines *table, struct machine *machine)
{
	struct reader *program = &machine->program;
	struct row *row = &machine->row;
	unsigned opcode = take_byte(program), special = opcode - table->opcode_base;
	if (opcode >= table->opcode_base) {
		row->address += (uint64_t)(special / table->line_range) * table->instruction_size;
		row->line += table->line_base + special % table->line_range;
		return true;
	}
	switch (opcode) {
	case 0:
		return run_extended(machine);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += take_leb128(program, false) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += take_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = take_leb128(program, false);
		break;
	case DW_LNS_const_add_pc:
		special = UINT8_MAX - table->opcode_base;
		row->address += (uint64_t)(special / table->line_range) * table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += take_number(program, 2);
		break;
	default:
		for (unsigned i = table->operand_counts[opcode - 1]; i > 0; i--)
			take_leb128(program, false);
	}
	return false;
}

/* False at the program's end. */
static bool next_row(const struct source_lines *table, struct machine *machine)
{
	if (machine->row.ends_sequence)
		machine->row = (struct row){ .file = 1, .line = 1 };
	while (machine->program.at < machine->program.end && !machine->program.failed)
		if (run_operation(table, machine))
			return !machine->program.failed;
	return false;
}

/* `machine` is at the sequence's first row. Each mark serves the addresses up to the next. */
static void mark_sequence(struct source_lines *table, struct machine *machine)
{
	bool kept = module_has_code_at(table->module, machine->row.address);
	struct machine mark = *machine;
	for (unsigned rows = 1; !machine->row.ends_sequence && next_row(table, machine); rows++) {
		if (!kept || (rows % ROWS_BETWEEN_MARKS && !machine->row.ends_sequence))
			continue;
		range_index_add(&table->mark_ranges, mark.row.address, machine->row.address,
				table->marks->len);
		g_array_append_val(table->marks, mark);
		mark = *machine;
	}
}

struct source_lines *source_lines_new(struct module *module, const struct dwarf_image *image,
				      Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	struct source_lines *table = g_new(struct source_lines, 1);
	*table = (struct source_lines){
		module,
		image,
		dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)),
		.folders = g_array_new(false, true, sizeof(struct listed_path)),
		.files = g_array_new(false, true, sizeof(struct listed_path)),
		.marks = g_array_new(false, false, sizeof(struct machine)),
	};
	Dwarf_Word offset;
	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return table;
	struct machine machine = { section_from(table, SECTION_LINE, offset),
				   { .ends_sequence = true } };
	if (read_header(table, &machine.program))
		while (next_row(table, &machine))
			mark_sequence(table, &machine);
	return table;
}

void source_lines_free(struct source_lines *table)
{
	g_array_unref(table->folders);
	g_array_unref(table->files);
	g_array_unref(table->marks);
	range_index_clear(&table->mark_ranges);
	g_free(table);
}

static struct listed_path *listed(GArray *paths, uint64_t number)
{
	return number < paths->len ? &g_array_index(paths, struct listed_path, number) : NULL;
}

const char *source_lines_path(struct source_lines *table, uint64_t number)
{
	struct listed_path *file = listed(table->files, number);
	if (!file || !file->name || file->whole)
		return file ? file->whole : NULL;
	const struct listed_path *folder = listed(table->folders, file->folder);
	bool is_in_folder = folder && folder->name && !g_path_is_absolute(file->name);
	g_autofree char *path =
		g_build_filename(is_in_folder ? folder->name : "", file->name, NULL);
	const char *base = table->unit_folder;
	g_autofree char *whole =
		base && g_path_is_absolute(base) ? g_canonicalize_filename(path, base) : NULL;
	return file->whole = module_keep_string(table->module, whole ?: path);
}

void source_lines_place(struct source_lines *table, uint64_t address, struct frame *frame)
{
	const struct range *range = range_index_find(&table->mark_ranges, address);
	if (!range)
		return;
	struct machine machine = g_array_index(table->marks, struct machine, range->value);
	struct row row = machine.row;
	while (next_row(table, &machine) && machine.row.address <= address)
		row = machine.row;
	frame->file = source_lines_path(table, row.file);
	frame->line = row.line;
}
