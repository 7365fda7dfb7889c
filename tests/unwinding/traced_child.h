/* Starts a program and takes snapshots of its main thread with ptrace, to feed the unwinder. */
#ifndef TESTS_TRACED_CHILD_H
#define TESTS_TRACED_CHILD_H

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbolizer/machine.h"
#include "symbolizer/symbolizer.h"

struct traced_child {
	pid_t pid;
	struct symbolizer *symbolizer;
	struct address_space *space;
	char *maps;
	const char *instead; /* a file to open for the first one mapped, which is the program */
	bool maps_changed;   /* at the last snapshot */
};

/* Leaves the child stopped just after its exec. False if it may not be traced, or did not start. */
static inline bool traced_child_start(struct traced_child *child, char **command)
{
	*child = (struct traced_child){ .pid = fork() };
	if (child->pid == 0) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		raise(SIGSTOP);
		execvp(command[0], command);
		_exit(127);
	}
	int status;
	waitpid(child->pid, &status, WUNTRACED);
	bool seized =
		ptrace(PTRACE_SEIZE, child->pid, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC) == 0;
	kill(child->pid, seized ? SIGCONT : SIGKILL);
	while (waitpid(child->pid, &status, 0) == child->pid && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_EXEC) {
			child->symbolizer = symbolizer_new();
			child->space = address_space_new(child->symbolizer);
			return true;
		}
		ptrace(PTRACE_CONT, child->pid, 0, 0);
	}
	return false;
}

static inline void traced_child_end(struct traced_child *child)
{
	if (child->pid) {
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	address_space_free(child->space);
	symbolizer_free(child->symbolizer);
	g_free(child->maps);
}

/* Up to `size` bytes, as many as are mapped. Free them with g_free. */
static inline struct stack_piece traced_child_read(const struct traced_child *child,
						   uint64_t address, size_t size)
{
	struct iovec to = { g_malloc(size), size }, from = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv(child->pid, &to, 1, &from, 1, 0);
	size = MAX(copied, 0);
	return (struct stack_piece){ address, size, g_realloc(to.iov_base, size) };
}

static inline void traced_child_map(struct traced_child *child, const char *line,
				    const char **instead)
{
	uint64_t start, end, offset;
	char access[5];
	int name_at = 0;
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &start, &end, access,
		   &offset, &name_at) < 4 ||
	    access[2] != 'x')
		return;
	const char *name = line + name_at;
	int fd = *name == '/'
			 ? open(*instead ? g_steal_pointer(instead) : name, O_RDONLY | O_CLOEXEC)
			 : -1;
	struct module *module;
	if (strcmp(name, "[vdso]") == 0) {
		struct stack_piece image = traced_child_read(child, start, end - start);
		module = symbolizer_open_image(child->symbolizer, name, image.bytes, image.size);
		g_free((void *)image.bytes);
	} else {
		module = fd < 0 ? symbolizer_open_jit(child->symbolizer)
				: symbolizer_open_file(child->symbolizer, fd, name, -1);
	}
	address_space_map(child->space, start, end, offset, module);
}

static inline void traced_child_read_maps(struct traced_child *child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", child->pid), *maps = NULL;
	g_assert_true(g_file_get_contents(path, &maps, NULL, NULL));
	child->maps_changed = g_strcmp0(maps, child->maps) != 0;
	if (!child->maps_changed)
		return;
	g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
	const char *instead = child->instead;
	for (char **line = lines; *line; line++)
		traced_child_map(child, *line, &instead);
	g_free(child->maps);
	child->maps = g_steal_pointer(&maps);
}

static inline void traced_child_read_registers(const struct traced_child *child,
					       struct snapshot *snapshot)
{
	struct user_regs_struct user;
	ptrace(PTRACE_GETREGSET, child->pid, NT_PRSTATUS, &(struct iovec){ &user, sizeof user });
#ifdef __x86_64__
	*snapshot = (struct snapshot){ user.rip,
				       { user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi,
					 user.rbp, user.rsp, user.r8, user.r9, user.r10, user.r11,
					 user.r12, user.r13, user.r14, user.r15 },
				       0xffff };
#else
	*snapshot = (struct snapshot){ user.pc, .known_registers = UINT32_MAX };
	memcpy(snapshot->registers, user.regs, sizeof user.regs);
	snapshot->registers[MACHINE_SP] = user.sp;
#endif
}

/* Waits for the next stop that we asked for, and passes signals on. False if the child ended. */
static inline bool traced_child_wait(struct traced_child *child)
{
	int status;
	while (waitpid(child->pid, &status, 0) == child->pid && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_STOP || WSTOPSIG(status) == SIGTRAP)
			return true;
		ptrace(PTRACE_INTERRUPT, child->pid, 0, 0);
		ptrace(PTRACE_CONT, child->pid, 0, WSTOPSIG(status));
	}
	child->pid = 0;
	return false;
}

/* The stopped child's state. Free the first piece's bytes with g_free. */
static inline void traced_child_snapshot(struct traced_child *child, struct snapshot *snapshot)
{
	traced_child_read_maps(child);
	traced_child_read_registers(child, snapshot);
	snapshot->pieces[0] = traced_child_read(child, snapshot->registers[MACHINE_SP], 1 << 20);
}

/* Lets the child run for a moment and stops it again. False if it ended. */
static inline bool traced_child_run(struct traced_child *child, unsigned microseconds)
{
	ptrace(PTRACE_CONT, child->pid, 0, 0);
	g_usleep(microseconds);
	ptrace(PTRACE_INTERRUPT, child->pid, 0, 0);
	return traced_child_wait(child);
}

/* The chain as a line of folded stacks would have it. Free it with g_free. */
static inline char *chain_text(struct symbolizer *symbolizer, const struct chain *chain,
			       enum unwind_end end)
{
	GString *text = g_string_new(end == UNWIND_ROOT ? "" : "[truncated]");
	for (guint i = chain->locations->len; i-- > 0;) {
		size_t count;
		const struct frame *frames = symbolizer_resolve(
			symbolizer, g_array_index(chain->locations, location_t, i), &count);
		for (size_t j = 0; j < count; j++)
			g_string_append_printf(text, "%s%s%s", text->len ? ";" : "", frames[j].name,
					       frames[j].kind == FRAME_INLINED ? "_[i]" : "");
	}
	return g_string_free(text, false);
}

#endif
