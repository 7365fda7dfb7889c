#include "window/probes.h"

#include <fcntl.h>
#include <unistd.h>

#include "plan/error.h"
#include "window/hooks/markers.h"
#include "window/hooks/memory.h"

struct probes {
	const struct settings *settings;
};

struct probes *probes_new(const struct settings *settings, struct symbolizer *symbolizer)
{
	(void)symbolizer;
	struct probes *probes = g_new0(struct probes, 1);
	probes->settings = settings;
	return probes;
}

void probes_free(struct probes *probes)
{
	g_free(probes);
}

bool probes_inspect(struct probes *probes, const char *program, bool *has_markers, GError **error)
{
	const struct settings *settings = probes->settings;
	if (settings->function || settings->start_at || settings->stop_at)
		return FAIL(error, "functions cannot be hooked yet");
	g_autoptr(ElfFile) file = elf_file_open(open(program, O_RDONLY | O_CLOEXEC));
	struct markers markers = { 0 };
	if (file)
		markers_find(file, &markers);
	*has_markers = markers.open_windows;
	markers_clear(&markers);
	return true;
}

bool probes_install(struct probes *probes, struct code *code, struct process *process,
		    bool is_new_program, GError **error)
{
	(void)probes, (void)code;
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", process->pid);
	g_autoptr(ElfFile) file =
		is_new_program ? elf_file_open(open(path, O_RDONLY | O_CLOEXEC)) : NULL;
	if (!file || file->header.e_type != ET_EXEC)
		return true;
	struct markers markers;
	markers_find(file, &markers);
	markers_clear(&markers);
	if (!markers.link)
		return true;
	int memory = memory_open(process->pid, error);
	bool filled = memory >= 0 && memory_fill(memory, markers.link, process->agent_table, error);
	close(memory);
	return filled;
}

void probes_inherit(struct probes *probes, struct process *process)
{
	(void)probes, (void)process;
}

bool probes_explain_no_window(struct probes *probes, GError **error)
{
	(void)probes, (void)error;
	return false;
}
