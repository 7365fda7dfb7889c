#include "preload/libc/loader.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <unistd.h>

/* glibc has the first, and musl the second. */
#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr __attribute__((weak));

enum {
	/* In a symbol's version index: it is not the default version. */
	VERSION_HIDDEN = 0x8000
};

struct gnu_hash_header {
	uint32_t bucket_count;
	uint32_t first_symbol;
	uint32_t bloom_size;
	uint32_t bloom_shift;
	Elf64_Xword bloom[];
};

struct symbol_table {
	const Elf64_Sym *symbols;
	const char *names;
	const Elf64_Versym *versions;
};

char **loader_environment(char **passed)
{
	return &_dl_debug_addr ? environ : passed;
}

static const struct link_map *first_map(void)
{
	const struct r_debug *debug = &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
	return debug ? debug->r_map : NULL;
}

static const struct link_map *our_map(void)
{
	const struct link_map *map = first_map();
	while (map && map->l_ld != _DYNAMIC)
		map = map->l_next;
	return map;
}

const char *loader_our_path(void)
{
	const struct link_map *map = our_map();
	return map ? map->l_name : NULL;
}

/* glibc adds the load address to the entries of a writable dynamic section; musl never does. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		Elf64_Addr address = entry->d_un.d_ptr;
		if (entry->d_tag == tag) // NOLINTNEXTLINE(performance-no-int-to-ptr)
			return (void *)(address < map->l_addr ? map->l_addr + address : address);
	}
	return NULL;
}

/* It calls no strcmp, which a sanitizer that is still starting may have replaced. */
static bool defines(const struct symbol_table *table, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &table->symbols[index];
	int type = ELF64_ST_TYPE(symbol->st_info);
	if (symbol->st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC) ||
	    (table->versions && table->versions[index] & VERSION_HIDDEN))
		return false;
	const char *its_name = table->names + symbol->st_name;
	while (*name && *name == *its_name)
		name++, its_name++;
	return *name == *its_name;
}

static uint32_t find_by_gnu_hash(const struct symbol_table *table,
				 const struct gnu_hash_header *header, const char *name)
{
	uint32_t hash = 5381;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	const uint32_t *buckets = (const uint32_t *)&header->bloom[header->bloom_size];
	const uint32_t *chains = buckets + header->bucket_count;
	uint32_t index = header->bucket_count ? buckets[hash % header->bucket_count] : STN_UNDEF;
	while (index != STN_UNDEF && !defines(table, index, name)) {
		bool ends_chain = chains[index - header->first_symbol] & 1;
		index = ends_chain ? STN_UNDEF : index + 1;
	}
	return index;
}

/* The second word of a System V hash table is the number of symbols. */
static uint32_t find_by_scan(const struct symbol_table *table, const uint32_t *hash_table,
			     const char *name)
{
	for (uint32_t index = 1; hash_table && index < hash_table[1]; index++) {
		if (defines(table, index, name))
			return index;
	}
	return STN_UNDEF;
}

static void *function_in(const struct link_map *map, const char *name)
{
	struct symbol_table table = { dynamic_table(map, DT_SYMTAB), dynamic_table(map, DT_STRTAB),
				      dynamic_table(map, DT_VERSYM) };
	if (!table.symbols || !table.names)
		return NULL;
	const struct gnu_hash_header *header = dynamic_table(map, DT_GNU_HASH);
	uint32_t index = header ? find_by_gnu_hash(&table, header, name)
				: find_by_scan(&table, dynamic_table(map, DT_HASH), name);
	if (index == STN_UNDEF)
		return NULL;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	void *function = (void *)(map->l_addr + table.symbols[index].st_value);
	if (ELF64_ST_TYPE(table.symbols[index].st_info) == STT_GNU_IFUNC)
		return ((void *(*)(unsigned long))function)(getauxval(AT_HWCAP));
	return function;
}

static void *function_from(const struct link_map *map, const char *name)
{
	void *function = NULL;
	for (; !function && map; map = map->l_next)
		function = function_in(map, name);
	return function;
}

void *loader_next_function(const char *name)
{
	const struct link_map *map = our_map();
	return map ? function_from(map->l_next, name) : NULL;
}

const char *loader_next_library(const char *name)
{
	for (const struct link_map *map = our_map(); map && (map = map->l_next);) {
		if (function_in(map, name))
			return map->l_name;
	}
	return NULL;
}

void *loader_function(const char *name)
{
	return function_from(first_map(), name);
}

bool loader_is_overridden(const char *name)
{
	return loader_function(name) != function_from(our_map(), name);
}
