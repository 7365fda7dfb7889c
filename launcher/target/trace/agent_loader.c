#include "target/trace/agent_loader.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "target/trace/agent_image.h"

enum {
	STACK_SIZE = 64 << 10,
	LARGEST_ERROR_NUMBER = 4095,
};

struct layout {
	const char *file;
	size_t file_size;
	const Elf64_Phdr *code, *data, *dynamic;
	uint64_t entry;
	size_t size; /* with the stack, which comes last */
};

static struct layout read_layout(void)
{
	struct layout layout = { 0 };
	const Elf64_Ehdr *header = agent_image(&layout.file_size);
	layout.file = (const char *)header;
	layout.entry = header->e_entry;
	const Elf64_Phdr *segments = (const Elf64_Phdr *)(layout.file + header->e_phoff);
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum;
	     segment++) {
		if (segment->p_type == PT_DYNAMIC)
			layout.dynamic = segment;
		else if (segment->p_type == PT_LOAD)
			*(segment->p_flags & PF_W ? &layout.data : &layout.code) = segment;
	}
	g_assert(layout.code && layout.code->p_offset == 0 && layout.data && layout.dynamic);
	layout.size = (layout.data->p_vaddr + layout.data->p_memsz + 2 * STACK_SIZE) & -STACK_SIZE;
	return layout;
}

static uint64_t dynamic_value(const struct layout *layout, long tag)
{
	const Elf64_Dyn *entry = (const Elf64_Dyn *)(layout->file + layout->dynamic->p_offset);
	while (entry->d_tag != tag && entry->d_tag != DT_NULL)
		entry++;
	return entry->d_un.d_val;
}

static bool write_data(struct ptrace_stop *stopped, const struct layout *layout, uint64_t base)
{
	const Elf64_Phdr *segment = layout->data;
	g_autofree char *data = g_memdup2(layout->file + segment->p_offset, segment->p_filesz);
	const Elf64_Rela *relocations =
		(const Elf64_Rela *)(layout->file + dynamic_value(layout, DT_RELA));
	for (size_t i = 0; i < dynamic_value(layout, DT_RELASZ) / sizeof *relocations; i++) {
		uint64_t value = base + relocations[i].r_addend;
		g_assert(ELF64_R_SYM(relocations[i].r_info) == 0);
		memcpy(data + (relocations[i].r_offset - segment->p_vaddr), &value, sizeof value);
	}
	return ptrace_stop_write(stopped, base + segment->p_vaddr, data, segment->p_filesz);
}

bool remote_failed(long result, const char *attempt, GError **error)
{
	if (result >= 0 || result < -LARGEST_ERROR_NUMBER)
		return false;
	if (result == -ESRCH)
		return !FAIL(error,
			     "it ended, or none of its threads could be made to run our code");
	return !FAIL(error, "it cannot %s: %s", attempt, g_strerror((int)-result));
}

static bool has_locked_memory(const struct ptrace_stop *stopped)
{
	char status[8192] = "";
	uint64_t locked = 0;
	proc_read(ptrace_stop_tid(stopped), 0, "status", status, sizeof status);
	return text_labelled_number(status, "VmLck:", &locked) && locked > 0;
}

/* mremap keeps a mapping's flags, so one page is mapped, munlocked and then grown. */
long remote_map(struct ptrace_stop *stopped, size_t size, int protection, long fd)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
	size_t page = getpagesize();
	long address = ptrace_stop_syscall(stopped, SYS_mmap, 0, page, protection, flags, fd, 0);
	if (address < 0)
		return address;
	if (has_locked_memory(stopped))
		ptrace_stop_syscall(stopped, SYS_munlock, address, page, 0, 0, 0, 0);
	long grown =
		ptrace_stop_syscall(stopped, SYS_mremap, address, page, size, MREMAP_MAYMOVE, 0, 0);
	if (grown < 0)
		ptrace_stop_syscall(stopped, SYS_munmap, address, page, 0, 0, 0, 0);
	return grown;
}

const struct mapping *agent_code_among(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->executable && agent_image_is(mapping->path))
			return mapping;
	}
	return NULL;
}

static bool fill_remote_file(const struct ptrace_stop *stopped, long fd,
			     const struct layout *layout)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%ld", ptrace_stop_tid(stopped), fd);
	int ours = open(path, O_WRONLY | O_CLOEXEC);
	if (ours < 0)
		return false;
	bool filled = write(ours, layout->file, layout->file_size) == (ssize_t)layout->file_size;
	close(ours);
	return filled;
}

static bool map_code(struct ptrace_stop *stopped, const struct layout *layout, uint64_t base,
		     GError **error)
{
	long fd = ptrace_stop_syscall(stopped, SYS_memfd_create,
				      ptrace_stop_text(stopped, agent_image_name()), MFD_CLOEXEC, 0,
				      0, 0, 0);
	if (remote_failed(fd, "make a file in memory", error))
		return false;
	long result =
		fill_remote_file(stopped, fd, layout)
			? ptrace_stop_syscall(stopped, SYS_mmap, base, layout->code->p_memsz,
					      PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0)
			: -EIO;
	ptrace_stop_syscall(stopped, SYS_close, fd, 0, 0, 0, 0, 0);
	return !remote_failed(result, "map the agent's code", error);
}

/* The code comes last: a later attach takes it as the sign that the whole image is there. */
uint64_t agent_load(struct ptrace_stop *stopped, GError **error)
{
	const struct layout layout = read_layout();
	long base = remote_map(stopped, layout.size, PROT_READ | PROT_WRITE, -1);
	if (remote_failed(base, "map memory for the agent", error))
		return 0;
	if (!write_data(stopped, &layout, base))
		(void)FAIL(error, "cannot write to its memory: %s", g_strerror(errno));
	else if (map_code(stopped, &layout, base, error))
		return base;
	ptrace_stop_syscall(stopped, SYS_munmap, base, layout.size, 0, 0, 0, 0);
	return 0;
}

/* The lowest word of the agent's stack stays zero: no call goes that deep. */
uint64_t agent_zero_word(uint64_t base)
{
	return base + read_layout().size - STACK_SIZE;
}

uint64_t agent_scratch(uint64_t base)
{
	return agent_zero_word(base) + 64;
}

long agent_call(struct ptrace_stop *stopped, uint64_t base, const struct inject_request *request)
{
	const struct layout layout = read_layout();
	uint64_t stack_top = base + layout.size - sizeof *request;
	if (!ptrace_stop_write(stopped, stack_top, request, sizeof *request))
		return -ESRCH;
	return ptrace_stop_call(stopped, base + layout.entry, stack_top);
}
