#include "target/thread_files.h"

#include <unistd.h>

enum {
	READS_BEFORE_KEEPING = 3,
};

struct thread_file {
	int fd; /* plus 1 */
	unsigned reads;
};

static void close_file(struct thread_file *file)
{
	if (file->fd)
		close(file->fd - 1);
	file->fd = 0;
}

static void free_file(void *file)
{
	close_file(file);
	g_free(file);
}

static const struct part_type schedstat_part = { sizeof(struct thread_file), free_file };
static const struct part_type syscall_part = { sizeof(struct thread_file), free_file };

static bool read_open_file(const struct thread_file *file, char *text, size_t size)
{
	ssize_t length = file->fd ? pread(file->fd - 1, text, size - 1, 0) : 0;
	text[MAX(length, 0)] = '\0';
	return length > 0;
}

/* A new descriptor is the lowest free one. Most of them are left to counters and samplers. */
static bool is_worth_keeping(const struct thread_file *file)
{
	return file->reads >= READS_BEFORE_KEEPING && file->fd < sysconf(_SC_OPEN_MAX) / 8;
}

/* A descriptor stays with its task, whose ID another thread can take by an exec. */
static bool read_file(struct thread *thread, const struct part_type *type, const char *name,
		      char *text, size_t size)
{
	struct thread_file *file = task_part(&thread->parts, type);
	if (read_open_file(file, text, size))
		return true;
	close_file(file);
	file->fd = 1 + proc_open(thread->process->pid, thread->tid, name);
	bool is_read = read_open_file(file, text, size);
	file->reads++;
	if (!is_read || !is_worth_keeping(file))
		close_file(file);
	return is_read;
}

bool thread_schedstat(struct thread *thread, struct schedstat *schedstat)
{
	char text[96];
	bool is_read = read_file(thread, &schedstat_part, "schedstat", text, sizeof text);
	*schedstat = schedstat_parse(text);
	return is_read;
}

bool thread_sleeping_at(struct thread *thread, struct system_call *call)
{
	char text[256];
	return read_file(thread, &syscall_part, "syscall", text, sizeof text) &&
	       system_call_parse(text, call) && call->pc;
}
