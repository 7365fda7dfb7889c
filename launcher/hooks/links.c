#include "hooks/links.h"

#include "hooks/memory.h"

static uint64_t address_in_agent(const struct trampolines *trampolines, enum marker marker)
{
	uint64_t address = trampolines->process->agent_table;
	if (marker == MARKER_NOTE)
		return (uintptr_t)trampolines->state.note;
	if (marker != MARKER_TABLE)
		memory_read(trampolines->memory, address + marker * sizeof address, &address,
			    sizeof address);
	return address;
}

/*
 * The dynamic linker may not have relocated the file yet, or may bind the call only when it is
 * made. Either way it then finds the symbol defined, by the file itself, at the agent's address.
 */
static bool fill_import(struct trampolines *trampolines, const struct loaded *loaded,
			const struct marker_import *import, GError **error)
{
	uint64_t address = address_in_agent(trampolines, import->marker);
	Elf64_Sym symbol = { .st_name = import->name,
			     .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
			     .st_other = STV_HIDDEN,
			     .st_shndx = 1,
			     .st_value = address - loaded->bias };
	return memory_write(trampolines->memory, import->symbol + loaded->bias, &symbol,
			    sizeof symbol, error) &&
	       memory_fill(trampolines->memory, import->slot + loaded->bias, address, error);
}

bool links_fill(struct trampolines *trampolines, const struct loaded *loaded,
		bool agent_is_injected, GError **error)
{
	const struct markers *markers = &loaded->binary->markers;
	guint count = agent_is_injected ? markers->imports->len : 0;
	if ((count || markers->link) && !trampolines_stop_threads(trampolines, error))
		return false;
	/* What calls go through is ready before any test lets them happen. */
	for (int only_called = true; only_called >= false; only_called--)
		for (guint i = 0; i < count; i++) {
			const struct marker_import *import =
				&g_array_index(markers->imports, struct marker_import, i);
			if (import->only_called == only_called &&
			    !fill_import(trampolines, loaded, import, error))
				return false;
		}
	return !markers->link || memory_fill(trampolines->memory, markers->link + loaded->bias,
					     trampolines->process->agent_table, error);
}

void links_clear(struct trampolines *trampolines, const struct loaded *loaded)
{
	uint64_t link = loaded->binary->markers.link, present;
	if (link &&
	    memory_read(trampolines->memory, link + loaded->bias, &present, sizeof present) &&
	    present == trampolines->process->agent_table)
		memory_write(trampolines->memory, link + loaded->bias, &(uint64_t){ 0 },
			     sizeof link, NULL);
}
