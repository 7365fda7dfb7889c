#include "symbol_table.h"

#include <string.h>

#include "debug_files.h"
#include "go_table.h"
#include "range_index.h"
#include "unwind_ranges.h"

/* One ELF symbol section. */
struct source {
	struct elf_file *file;
	Elf_Data *symbols;
	size_t names;
	bool has_locals;
};

struct symbol_table {
	GArray *sources;
	/* Each value is a source's number in the upper half and a symbol's in the lower. */
	struct range_index sized, labels, variables;
};

void symbol_table_free(struct symbol_table *table)
{
	g_array_unref(table->sources);
	range_index_clear(&table->sized);
	range_index_clear(&table->labels);
	range_index_clear(&table->variables);
	g_free(table);
}

static const struct source *source_of(const struct symbol_table *table, const struct range *range)
{
	return &g_array_index(table->sources, struct source, range->value >> 32);
}

/* Without a name, the symbol is of no use; arm64's "$x" only marks code. */
static bool describe(const struct symbol_table *table, const struct range *range,
		     struct function *function, GElf_Sym *symbol)
{
	const struct source *source = source_of(table, range);
	gelf_getsym(source->symbols, (int)(uint32_t)range->value, symbol);
	const char *name = elf_strptr(source->file->elf, source->names, symbol->st_name);
	*function = (struct function){ name, symbol->st_value, symbol->st_size,
				       GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC };
	return name && *name && *name != '$';
}

/* The end of the section of code that a symbol lies in, or 0. */
static uint64_t end_of_code(const struct source *source, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	if (!gelf_getshdr(elf_getscn(source->file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return section.sh_addr + section.sh_size;
}

static void add_symbols(struct symbol_table *table, const struct source *source)
{
	uint64_t number = (uint64_t)table->sources->len << 32;
	g_array_append_vals(table->sources, source, 1);
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(source->symbols, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		if (type == STT_OBJECT && symbol.st_shndx != SHN_UNDEF && symbol.st_size)
			range_index_add(&table->variables, symbol.st_value,
					symbol.st_value + symbol.st_size, number | i);
		if (symbol.st_shndx == SHN_UNDEF || (!is_function && type != STT_NOTYPE))
			continue;
		uint64_t end = is_function && symbol.st_size ? 1 : end_of_code(source, &symbol);
		if (end && symbol.st_size)
			range_index_add(&table->sized, symbol.st_value,
					symbol.st_value + symbol.st_size, number | i);
		else if (end)
			range_index_add(&table->labels, symbol.st_value, end, number | i);
	}
}

static bool add_section(struct symbol_table *table, struct elf_file *file, GElf_Word type)
{
	GElf_Shdr header;
	const char *name;
	Elf_Scn *section = NULL;
	while (file && (section = elf_file_next_section(file, section, &header, &name))) {
		Elf_Data *symbols = header.sh_type == type ? elf_getdata(section, NULL) : NULL;
		if (symbols) {
			add_symbols(table, &(struct source){ file, symbols, header.sh_link,
							     type == SHT_SYMTAB });
			return true;
		}
	}
	return false;
}

static struct symbol_table *table_of(struct module *module)
{
	if (module->symbol_table)
		return module->symbol_table;
	struct symbol_table *table = module->symbol_table = g_new0(struct symbol_table, 1);
	table->sources = g_array_new(false, false, sizeof(struct source));
	/* A full table holds the dynamic one. MiniDebugInfo holds just what that lacks. */
	if (!add_section(table, debug_files_separate(module), SHT_SYMTAB) &&
	    !add_section(table, module->file, SHT_SYMTAB)) {
		add_section(table, module->file, SHT_DYNSYM);
		add_section(table, debug_files_mini(module), SHT_SYMTAB);
	}
	return table;
}

/* Of aliases, people know the exported one with the fewest underscores; then the shortest. */
static uint64_t obscurity(const char *name, const GElf_Sym *symbol)
{
	const char *version = strchr(name, '@');
	uint64_t is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	uint64_t is_old_version = version && version[1] != '@';
	uint64_t underscores = MIN(strspn(name, "_"), 7);
	/* The vdso's plain names would make it look as if libc's function called itself. */
	if (g_str_has_prefix(name, "__vdso_"))
		return 0;
	return is_local << 40 | is_old_version << 39 | underscores << 32 | strcspn(name, "@");
}

/* The best alias among the ranges that start where the innermost named one does. */
static const struct range *best_alias(const struct symbol_table *table, struct range_index *index,
				      uint64_t address, struct function *function)
{
	const struct range *best = NULL;
	uint64_t least = UINT64_MAX;
	for (const struct range *range = range_index_find(index, address);
	     range && (!best || range->start == best->start);
	     range = range_index_next(index, address, range)) {
		struct function alias;
		GElf_Sym symbol;
		if (!describe(table, range, &alias, &symbol))
			continue;
		uint64_t score = obscurity(alias.linkage_name, &symbol);
		if (score <= least) {
			least = score;
			best = range;
			*function = alias;
		}
	}
	return best;
}

/*
 * Assembly often gives no size. Its label then names the code up to the next function, provided
 * that the next function would show: as a symbol, or as an unwind range.
 */
static bool find_label(struct module *module, struct symbol_table *table, uint64_t address,
		       struct function *function)
{
	const struct range *label = best_alias(table, &table->labels, address, function);
	const struct range *sized = range_index_floor(&table->sized, address);
	if (!label || (sized && sized->furthest > label->start))
		return false;
	const struct range *range = unwind_range_at(module, address);
	if (range)
		return range->start <= label->start;
	return source_of(table, label)->has_locals || address == label->start;
}

bool symbol_table_find(struct module *module, uint64_t address, struct function *function)
{
	struct symbol_table *table = table_of(module);
	return best_alias(table, &table->sized, address, function) ||
	       go_table_function(module, address, function) ||
	       find_label(module, table, address, function);
}

bool symbol_table_find_variable(struct module *module, uint64_t address, struct function *variable)
{
	struct symbol_table *table = table_of(module);
	return best_alias(table, &table->variables, address, variable);
}

bool module_function_at(struct module *module, uint64_t address, struct function *function)
{
	if (!module_is_readable(module))
		return false;
	bool named = symbol_table_find(module, address, function);
	if (named && function->size)
		return true;
	const struct range *range = unwind_range_at(module, address);
	if (range && named)
		function->size = range->end - function->address;
	else if (range)
		*function = (struct function){ NULL, range->start, range->end - range->start };
	return named || range;
}

void module_each_function(struct module *module,
			  void (*visit)(void *context, const struct function *function),
			  void *context)
{
	if (!module_is_readable(module))
		return;
	struct symbol_table *table = table_of(module);
	struct range_index *indexes[] = { &table->sized, &table->labels };
	for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++) {
		/* A search from `visit` would otherwise sort the index under the loop. */
		range_index_floor(indexes[i], 0);
		for (size_t j = 0; j < indexes[i]->count; j++) {
			struct function function;
			GElf_Sym symbol;
			if (describe(table, &indexes[i]->ranges[j], &function, &symbol) &&
			    (GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE ||
			     GELF_ST_BIND(symbol.st_info) != STB_LOCAL))
				visit(context, &function);
		}
	}
}
