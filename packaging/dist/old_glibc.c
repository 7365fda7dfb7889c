/* What the archive's programs, and the libraries linked into them, need and glibc 2.28 lacks. */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Hidden, so that a library that is loaded later gets the system's own. */
#define OURS __attribute__((visibility("hidden")))

typedef void initializer(int argc, char **argv, char **environment);
extern initializer *__init_array_start[], *__init_array_end[];

int __libc_start_main(void *main, int argc, char **argv, initializer *init, void *fini,
		      void *loader_fini, void *stack_end);

static void run_constructors(int argc, char **argv, char **environment)
{
	for (initializer **next = __init_array_start; next != __init_array_end; next++)
		(*next)(argc, argv, environment);
}

/* From 2.34 the start-up code passes no `init`, without which an older glibc runs no constructor.
 */
OURS int __wrap___libc_start_main(void *main, int argc, char **argv, initializer *init, void *fini,
				  void *loader_fini, void *stack_end)
{
	return __libc_start_main(main, argc, argv, init ? init : run_constructors, fini,
				 loader_fini, stack_end);
}

/* On x86-64 and arm64, `struct stat` and `struct stat64` are both the kernel's. */
#define STAT_FUNCTIONS(suffix)                                                                     \
	OURS int fstatat##suffix(int fd, const char *file, struct stat##suffix *buf, int flag)     \
	{                                                                                          \
		return (int)syscall(SYS_newfstatat, fd, file, buf, flag);                          \
	}                                                                                          \
	OURS int fstat##suffix(int fd, struct stat##suffix *buf)                                   \
	{                                                                                          \
		return (int)syscall(SYS_fstat, fd, buf);                                           \
	}                                                                                          \
	OURS int stat##suffix(const char *file, struct stat##suffix *buf)                          \
	{                                                                                          \
		return fstatat##suffix(AT_FDCWD, file, buf, 0);                                    \
	}                                                                                          \
	OURS int lstat##suffix(const char *file, struct stat##suffix *buf)                         \
	{                                                                                          \
		return fstatat##suffix(AT_FDCWD, file, buf, AT_SYMLINK_NOFOLLOW);                  \
	}

STAT_FUNCTIONS()
STAT_FUNCTIONS(64)

OURS pid_t gettid(void)
{
	return (pid_t)syscall(SYS_gettid);
}

OURS int tgkill(pid_t tgid, pid_t tid, int signal)
{
	return (int)syscall(SYS_tgkill, tgid, tid, signal);
}

OURS int close_range(unsigned int fd, unsigned int max_fd, int flags)
{
	return (int)syscall(SYS_close_range, fd, max_fd, flags);
}

/* Linux has close_range from 5.9. */
OURS void closefrom(int lowfd)
{
	struct rlimit limit;
	if (close_range(lowfd, ~0U, 0) == 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	for (rlim_t fd = lowfd; fd < limit.rlim_cur; fd++)
		close((int)fd);
}

OURS uint32_t arc4random(void)
{
	uint32_t value;
	if (getentropy(&value, sizeof value) != 0)
		abort();
	return value;
}

OURS size_t strlcpy(char *dest, const char *src, size_t n)
{
	if (n)
		*(char *)mempcpy(dest, src, strnlen(src, n - 1)) = '\0';
	return strlen(src);
}

OURS size_t strlcat(char *dest, const char *src, size_t n)
{
	size_t used = strnlen(dest, n);
	return used + strlcpy(dest + used, src, n - used);
}

/* The C++ runtime leaves out atomic instructions where this is true. */
OURS char __libc_single_threaded;

#if __GLIBC_PREREQ(2, 35)
struct object_search {
	uintptr_t address;
	struct dl_find_object *result;
};

static int describe_if_found(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	const struct object_search *search = context;
	struct dl_find_object found = { 0 };
	int holds_address = 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_EH_FRAME)
			found.dlfo_eh_frame = (void *)start; // NOLINT(performance-no-int-to-ptr)
		holds_address |=
			segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
	}
	*search->result = found;
	return holds_address;
}

/* For libgcc's unwinder, which reads only `dlfo_eh_frame`. */
OURS int _dl_find_object(void *address, struct dl_find_object *result)
{
	struct object_search search = { (uintptr_t)address, result };
	return dl_iterate_phdr(describe_if_found, &search) ? 0 : -1;
}
#endif
