#include "characterizer/control/threads.h"

#include <pub_tool_clientstate.h>

#include "characterizer/base/channel.h"
#include "characterizer/model/trace.h"

struct thread *running;

static struct thread **threads;
static ThreadId highest_id;

struct thread *thread_numbered(ThreadId id)
{
	if (!threads)
		threads = NEW(struct thread *, VG_N_THREADS);
	if (!threads[id]) {
		threads[id] = NEW(struct thread, 1);
		threads[id]->id = id;
		stack_start(&threads[id]->stack);
		highest_id = VG_MAX(highest_id, id);
	}
	return threads[id];
}

struct thread *thread_next(const struct thread *previous)
{
	for (ThreadId id = previous ? previous->id + 1 : 1; id <= highest_id; id++)
		if (threads[id])
			return threads[id];
	return NULL;
}

struct count_set *thread_count_set(struct thread *thread)
{
	if (!thread->count_set) {
		thread->count_set = count_set_new();
		thread->count_set->generation = board_generation(board, settings.slot);
	}
	return thread->count_set;
}

void thread_drop_count_set(struct thread *thread)
{
	if (!thread->count_set)
		return;
	trace_release();
	count_set_drop(thread->count_set);
	thread->count_set = NULL;
}

void thread_identify(const struct thread *thread)
{
	if (!thread->count_set)
		return;
	char path[64], *name = thread->count_set->totals.name;
	size_t room = sizeof thread->count_set->totals.name;
	thread->count_set->totals.tid = thread->tid;
	VG_(sprintf)(path, "/proc/self/task/%u/comm", thread->tid);
	int fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);
	int length = VG_(read)(fd, name, room);
	VG_(close)(fd);
	name[VG_MAX(length, 1) - 1] = '\0';
	/* Until a thread names itself, it has the name of the tool's executable. */
	if (length <= 0 || VG_(strncmp)(name, TOOL_FILE_NAME, room - 1) == 0)
		VG_(strncpy)(name, VG_(basename)(VG_(args_the_exename)), room - 1);
}

void thread_free(struct thread *thread)
{
	while (thread->regions) {
		struct open_region *region = thread->regions;
		thread->regions = region->outer;
		VG_(free)(region);
	}
	if (running == thread)
		running = NULL;
	threads[thread->id] = NULL;
	VG_(free)(thread->stack.calls);
	VG_(free)(thread);
}
