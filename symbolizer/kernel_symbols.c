/*
 * The kernel takes tens of milliseconds to print its list. The core's part comes first and in
 * order, so reading can stop at the address wanted; modules and BPF programs follow in any order.
 */
#include "kernel_symbols.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "range_index.h"

enum {
	/* The list has no sizes. Past this distance, code belongs to something unlisted. */
	LARGEST_FUNCTION = 1 << 17,
	LINES_PER_TURN = 256,
	SYMBOLS_PER_RUN = 64,
};

struct kernel_symbols {
	const char *path;
	GThread *reader;
	gint reader_must_stop;

	/* Only the reading thread may use the members below, until it is joined. */
	FILE *list;
	char *line;
	size_t line_size;
	bool past_core, ended;
	uint64_t first, last;
	/*
	 * Each symbol is its distance from the one before, in 16 bits, and its name with a NUL. The
	 * name is empty for data, which ends a function. The index leads to runs of symbols in
	 * rising order: a value is an offset in `packed` in its upper half, and a count in its
	 * lower.
	 */
	GByteArray *packed;
	struct range_index index;
	uint64_t previous;
	bool run_is_open; /* the index has not been sorted since its last range was added */
};

struct kernel_symbols *kernel_symbols_new(const char *path)
{
	struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);
	symbols->path = path;
	symbols->packed = g_byte_array_new();
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (symbols->list)
		fclose(symbols->list);
	free(symbols->line);
	range_index_clear(&symbols->index);
	g_byte_array_unref(symbols->packed);
	g_free(symbols);
}

static void add_symbol(struct kernel_symbols *symbols, uint64_t address, const char *name)
{
	struct range_index *index = &symbols->index;
	/* The runs of modules would interleave. */
	bool continues = symbols->run_is_open && !symbols->past_core &&
			 address - symbols->previous <= UINT16_MAX &&
			 (uint32_t)index->ranges[index->count - 1].value < SYMBOLS_PER_RUN;
	if (!continues)
		range_index_add(index, address, address, (uint64_t)symbols->packed->len << 32);
	index->ranges[index->count - 1].value++;
	uint16_t distance = continues ? address - symbols->previous : 0;
	g_byte_array_append(symbols->packed, (const guint8 *)&distance, sizeof distance);
	g_byte_array_append(symbols->packed, (const guint8 *)name, strlen(name) + 1);
	symbols->previous = address;
	symbols->run_is_open = true;
}

/* ADDRESS TYPE NAME, then a tab and [MODULE] outside the core. */
static void add_line(struct kernel_symbols *symbols, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;
	bool is_code = strchr("tTwW", rest[1]);
	char *name = rest + 3;
	size_t length = strcspn(name, "\t\n");
	bool in_module = name[length] == '\t';
	name[length] = '\0';
	symbols->ended = is_code && address == 0; /* kptr_restrict hides them all */
	if (symbols->ended || g_str_has_prefix(name, "__pfx_") || (!is_code && !symbols->first))
		return;

	bool ends_core = strcmp(name, "_etext") == 0;
	symbols->past_core |= ends_core || in_module;
	if (!symbols->first)
		symbols->first = address;
	if (!symbols->past_core || ends_core)
		symbols->last = address;
	add_symbol(symbols, address, is_code && !ends_core ? name : "");
}

static void read_some(struct kernel_symbols *symbols)
{
	if (!symbols->list)
		symbols->list = fopen(symbols->path, "re");
	for (int i = 0; i < LINES_PER_TURN && !symbols->ended; i++) {
		if (symbols->list &&
		    getline(&symbols->line, &symbols->line_size, symbols->list) > 0)
			add_line(symbols, symbols->line);
		else
			symbols->ended = true;
	}
}

static void *read_core(void *data)
{
	struct kernel_symbols *symbols = data;
	while (!symbols->ended && !symbols->past_core &&
	       !g_atomic_int_get(&symbols->reader_must_stop))
		read_some(symbols);
	return NULL;
}

void kernel_symbols_start_prefetch(struct kernel_symbols *symbols)
{
	if (symbols->ended || symbols->past_core)
		return;
	symbols->reader_must_stop = false;
	/* The thread inherits the mask, and must not take the signals that its caller waits for. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	symbols->reader = g_thread_try_new("kallsyms", read_core, symbols, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void kernel_symbols_stop_prefetch(struct kernel_symbols *symbols)
{
	g_atomic_int_set(&symbols->reader_must_stop, true);
	g_clear_pointer(&symbols->reader, g_thread_join);
}

static const char *find_in_run(const struct kernel_symbols *symbols, const struct range *run,
			       uint64_t address)
{
	const char *at = (const char *)symbols->packed->data + (run->value >> 32), *name = "";
	uint64_t start = run->start;
	for (uint32_t left = run->value; left > 0; left--) {
		uint16_t distance;
		memcpy(&distance, at, sizeof distance);
		if (start + distance > address)
			break;
		start += distance;
		name = at + sizeof distance;
		at = name + strlen(name) + 1;
	}
	return *name && address - start < LARGEST_FUNCTION ? name : NULL;
}

const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
	while (!symbols->ended && !(symbols->first <= address && address < symbols->last))
		read_some(symbols);
	symbols->run_is_open = false;
	const struct range *run = range_index_floor(&symbols->index, address);
	return run ? find_in_run(symbols, run, address) : NULL;
}
