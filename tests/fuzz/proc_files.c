/*
 * The readers of this process's files in /proc. The input is a file's name, a newline and the text
 * that the file is to have. mk/fuzz.mk sends the launcher's calls to the two functions that wrap.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "meters/locks/polls.h"
#include "target/family.h"
#include "target/trace/syscall_state.h"

static const char *const replaceable[] = { "/syscall", "/schedstat", "/fdinfo/0",
					   "/net/tcp", "/net/unix",  "/stat",
					   "/status",  "/io",	     "/maps" };

static const char *replaced;
static int replacement = -1;

static char *path_to_open(const char *path)
{
	bool is_replaced = g_str_has_prefix(path, "/proc/") && g_str_has_suffix(path, replaced);
	return is_replaced ? g_strdup_printf("/proc/self/fd/%d", replacement) : g_strdup(path);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
gboolean __real_g_file_get_contents(const char *path, char **text, gsize *size, GError **error);

gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *size, GError **error)
{
	g_autofree char *opened = path_to_open(path);
	return __real_g_file_get_contents(opened, text, size, error);
}

int __wrap_open(const char *path, int flags)
{
	g_autofree char *opened = path_to_open(path);
	return openat(AT_FDCWD, opened, flags, 0);
}
// NOLINTEND(bugprone-reserved-identifier)

static void read_thread(pid_t pid)
{
	struct thread thread = { .tid = pid, .process = &(struct process){ .pid = pid } };
	thread_schedstat(&thread, &(struct schedstat){ 0 });
	thread_sleeping_at(&thread, &(struct system_call){ 0 });
	task_parts_clear(&thread.parts);
	thread_syscall_state(pid, pid, &(struct system_call){ 0 });
	polls_only_wake_ups(pid, &(struct system_call){ SYS_epoll_pwait });
	char name[TASK_NAME_SIZE] = "";
	proc_thread_usage(pid, pid, &(struct usage){ 0 }, name);
	g_assert_cmpuint(strnlen(name, sizeof name), <, sizeof name);
}

static void read_process(pid_t pid)
{
	family_usage(pid);
	family_discards_usage(pid);
	if (g_str_has_prefix(replaced, "/net/"))
		family_listens(pid);
	proc_memory(pid, &(struct resident){ 0 });
	GArray *mappings = g_str_equal(replaced, "/maps") ? proc_mappings(pid) : NULL;
	g_clear_pointer(&mappings, g_array_unref);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(replaceable); i++) {
		replaced = replaceable[i];
		size_t start = strlen(replaced) + 1;
		if (size < start || data[start - 1] != '\n' ||
		    memcmp(data, replaced, start - 1) != 0)
			continue;
		replacement = memfd_create("text", MFD_CLOEXEC);
		g_assert_cmpint(write(replacement, data + start, size - start), ==, size - start);
		read_thread(getpid());
		read_process(getpid());
		close(replacement);
	}
	return 0;
}
