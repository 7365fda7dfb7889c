/* Whether a program will load the preloaded library. The agent and the launcher both ask. */
#ifndef PRELOAD_PROGRAM_H
#define PRELOAD_PROGRAM_H

#include <elf.h>
#include <fcntl.h>
#include <linux/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "preload/syscall.h"

enum program_kind {
	PROGRAM_MISSING, /* it cannot be run */
	PROGRAM_DYNAMIC,
	PROGRAM_STATIC,
	PROGRAM_CUT_OFF, /* dynamic, but the library or the channel is out of its reach */
	PROGRAM_SET_ID,	 /* it gains a user, a group or capabilities */
	PROGRAM_FOREIGN, /* for another machine, or in no format that we know */
};

enum {
	/*
	 * MESSAGE_EXECUTING's argument: the kind above these bits, the program's descriptor in
	 * them.
	 */
	PROGRAM_KIND_SHIFT = 32,
	/*
	 * The argument of the getpid with which a thread says that its exec or spawn has returned.
	 */
	EXEC_HAS_RETURNED = 0x5e0ec0de,
	DEEPEST_INTERPRETER = 4,
};

struct program {
	enum program_kind kind;
	int fd; /* of the executable, which for a script is its interpreter; negative if missing */
};

union program_start {
	Elf64_Ehdr header;
	char text[1024];
};

#define PROGRAM_SYSCALL(name, a, b, c, d)                                                          \
	OWN_SYSCALL(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), 0, 0)

static inline bool program_gains_privileges(int fd, const struct stat *file)
{
	const unsigned set_group = S_ISGID | S_IXGRP;
	long user = PROGRAM_SYSCALL(getuid, 0, 0, 0, 0);
	bool would = ((file->st_mode & S_ISUID) && file->st_uid != user) ||
		     ((file->st_mode & set_group) == set_group &&
		      file->st_gid != PROGRAM_SYSCALL(getgid, 0, 0, 0, 0)) ||
		     (user != 0 && PROGRAM_SYSCALL(fgetxattr, fd, "security.capability", 0, 0) > 0);
	struct statfs mount = { 0 };
	return would && PROGRAM_SYSCALL(prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0) != 1 &&
	       PROGRAM_SYSCALL(fstatfs, fd, &mount, 0, 0) == 0 && !(mount.f_flags & ST_NOSUID);
}

/* Without this flag, a shared object that needs no loader is the loader itself. */
static inline bool program_is_marked_pie(int fd, uint64_t dynamic_offset)
{
	Elf64_Dyn entries[48];
	long size = PROGRAM_SYSCALL(pread64, fd, entries, sizeof entries, dynamic_offset);
	// NOLINTNEXTLINE(clang-analyzer-core.*): the kernel has filled them
	for (long i = 0; i < size / (long)sizeof *entries && entries[i].d_tag != DT_NULL; i++) {
		if (entries[i].d_tag == DT_FLAGS_1)
			return entries[i].d_un.d_val & DF_1_PIE;
	}
	return false;
}

static inline enum program_kind program_linkage(int fd, const union program_start *start)
{
#ifdef __x86_64__
	const int our_machine = EM_X86_64;
#else
	const int our_machine = EM_AARCH64;
#endif
	const Elf64_Ehdr *header = &start->header;
	if (__builtin_memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return PROGRAM_DYNAMIC; /* unreadable, or a script for the shell */
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != our_machine)
		return PROGRAM_FOREIGN;
	uint64_t dynamic_offset = 0;
	for (unsigned i = 0; i < header->e_phnum; i++) {
		Elf64_Phdr segment = { 0 };
		uint64_t offset = header->e_phoff + i * sizeof segment;
		if (offset <= sizeof *start - sizeof segment)
			__builtin_memcpy(&segment, start->text + offset, sizeof segment);
		else
			PROGRAM_SYSCALL(pread64, fd, &segment, sizeof segment, offset);
		if (segment.p_type == PT_INTERP)
			return PROGRAM_DYNAMIC;
		if (segment.p_type == PT_DYNAMIC)
			dynamic_offset = segment.p_offset;
	}
	return header->e_type == ET_EXEC || program_is_marked_pie(fd, dynamic_offset)
		       ? PROGRAM_STATIC
		       : PROGRAM_DYNAMIC;
}

/* The path after "#!", ended in place. */
static inline const char *program_interpreter(char *line)
{
	char *path = line + 2, *end;
	while (*path == ' ' || *path == '\t')
		path++;
	for (end = path; *end && *end != ' ' && *end != '\t' && *end != '\n'; end++)
		;
	*end = '\0';
	return path;
}

/* Opens what an exec of `path` would run. It calls no library and leaves errno alone. */
static inline struct program program_open(int folder, const char *path)
{
	union program_start start = { 0 };
	for (int depth = 0; depth <= DEEPEST_INTERPRETER; depth++) {
		struct stat file = { 0 };
		if (PROGRAM_SYSCALL(newfstatat, folder, path, &file, 0) != 0 ||
		    !S_ISREG(file.st_mode) || !(file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
			break;
		int fd = (int)PROGRAM_SYSCALL(openat, folder, path, O_RDONLY | O_CLOEXEC, 0);
		if (fd < 0)
			fd = (int)PROGRAM_SYSCALL(openat, folder, path, O_PATH | O_CLOEXEC, 0);
		long size = PROGRAM_SYSCALL(pread64, fd, start.text, sizeof start - 1, 0);
		size = size < 0 ? 0 : size;
		__builtin_memset(start.text + size, 0, sizeof start - size);
		if (start.text[0] != '#' || start.text[1] != '!')
			return (struct program){ program_gains_privileges(fd, &file)
							 ? PROGRAM_SET_ID
							 : program_linkage(fd, &start),
						 fd };
		PROGRAM_SYSCALL(close, fd, 0, 0, 0);
		folder = AT_FDCWD;
		path = program_interpreter(start.text);
	}
	return (struct program){ PROGRAM_MISSING, -1 };
}

#endif
