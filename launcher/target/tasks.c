#include "target/tasks.h"

#include <signal.h>

#include "base/clock.h"

enum {
	DEEPEST_ANCESTRY = 64
};

struct tasks *tasks_new(struct symbolizer *symbolizer, pid_t root_pid,
			const struct tasks_listener *listener)
{
	struct tasks *tasks = g_new0(struct tasks, 1);
	tasks->symbolizer = symbolizer;
	tasks->listener = *listener;
	tasks->threads_by_id = g_hash_table_new(NULL, NULL);
	tasks->processes = g_hash_table_new(NULL, NULL);
	tasks->root_pid = root_pid;
	return tasks;
}

struct thread *tasks_find(const struct tasks *tasks, pid_t tid)
{
	return g_hash_table_lookup(tasks->threads_by_id, GINT_TO_POINTER(tid));
}

struct process *tasks_find_process(const struct tasks *tasks, pid_t pid)
{
	return g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));
}

pid_t process_live_id(const struct process *process)
{
	pid_t id = process->pid;
	FOR_EACH_THREAD(thread, &process->threads) {
		if (!thread->ended)
			return thread->tid;
		id = thread->gone ? id : thread->tid;
	}
	return id;
}

static void release_process(struct process *process)
{
	while (process && --process->references == 0) {
		struct process *parent = process->parent;
		task_parts_clear(&process->parts);
		address_space_free(process->space);
		g_free(process);
		process = parent;
	}
}

static void drop_thread(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;
	g_queue_unlink(&tasks->threads, &thread->link);
	g_queue_unlink(&process->threads, &thread->process_link);
	g_hash_table_remove(tasks->threads_by_id, GINT_TO_POINTER(thread->tid));
	if (g_queue_is_empty(&process->threads))
		g_hash_table_remove(tasks->processes, GINT_TO_POINTER(process->pid));
	task_parts_clear(&thread->parts);
	g_free(thread);
	release_process(process);
}

void tasks_free(struct tasks *tasks)
{
	while (tasks->threads.head)
		drop_thread(tasks, tasks->threads.head->data);
	g_hash_table_unref(tasks->threads_by_id);
	g_hash_table_unref(tasks->processes);
	g_free(tasks);
}

/* The nearest known ancestor: a wrapper that has no agent may lie in between. */
static struct process *find_ancestor(const struct tasks *tasks, pid_t pid)
{
	for (int level = 0; pid > 1 && level < DEEPEST_ANCESTRY; level++, pid = proc_parent(pid)) {
		struct process *known = tasks_find_process(tasks, pid);
		if (known)
			return known;
	}
	return NULL;
}

static void inherit_code(struct process *process, const struct process *parent)
{
	address_space_free(process->space);
	process->space = address_space_fork(parent->space);
	process->jit = parent->jit;
	process->agent_table = parent->agent_table;
	process->agent_module = parent->agent_module;
	process->takes_snapshot_signal = parent->takes_snapshot_signal;
	process->withdrawal = parent->withdrawal;
}

static struct process *add_process(struct tasks *tasks, pid_t pid, pid_t parent_pid)
{
	struct process *process = g_new0(struct process, 1);
	process->pid = pid;
	if (pid != tasks->root_pid)
		process->parent = find_ancestor(tasks, parent_pid ? parent_pid : proc_parent(pid));
	if (!process->parent && pid != tasks->root_pid)
		process->parent = tasks_find_process(tasks, tasks->root_pid);

	if (process->parent) {
		process->parent->references++;
		inherit_code(process, process->parent);
	} else {
		process->space = address_space_new(tasks->symbolizer);
	}
	g_hash_table_insert(tasks->processes, GINT_TO_POINTER(pid), process);
	return process;
}

struct thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid, uint64_t time)
{
	struct thread *thread = tasks_find(tasks, tid);
	if (thread)
		return thread;
	struct process *process = tasks_find_process(tasks, pid);
	thread = g_new0(struct thread, 1);
	thread->tid = tid;
	thread->born = time;
	thread->pinned_cpu = thread->pin_place = -1;
	thread->process = process ? process : add_process(tasks, pid, parent_pid);
	thread->process->references++;
	thread->link.data = thread->process_link.data = thread;
	g_queue_push_tail_link(&tasks->threads, &thread->link);
	g_queue_push_tail_link(&thread->process->threads, &thread->process_link);
	g_hash_table_insert(tasks->threads_by_id, GINT_TO_POINTER(tid), thread);
	tasks->listener.started(tasks->listener.context, thread);
	return thread;
}

static struct thread *find_in_other_namespace(struct tasks *tasks, pid_t pid, pid_t tid)
{
	FOR_EACH_THREAD(thread, &tasks->threads) {
		char status[4096];
		if (proc_read(thread->process->pid, thread->tid, "status", status, sizeof status) &&
		    proc_innermost_id(status, "\nNStgid:") == pid &&
		    proc_innermost_id(status, "\nNSpid:") == tid)
			return thread;
	}
	return NULL;
}

struct thread *tasks_add_claimed(struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
	if (pid <= 0 || tid <= 0)
		return NULL;
	struct thread *thread = tasks_find(tasks, tid);
	if (thread)
		return thread->process->pid == pid ? thread : NULL;
	if (find_ancestor(tasks, pid))
		return tasks_add(tasks, pid, tid, 0, time);
	tasks_scan(tasks, time);
	return find_in_other_namespace(tasks, pid, tid);
}

void tasks_note_fork(struct tasks *tasks, struct thread *thread, pid_t parent_pid, pid_t parent_tid,
		     uint64_t time)
{
	struct process *process = thread->process;
	const struct process *parent = tasks_find_process(tasks, parent_pid);
	const struct thread *creator = tasks_find(tasks, parent_tid);
	if (creator && !thread->name[0])
		memcpy(thread->name, creator->name, sizeof thread->name);
	/* Its parent's mappings were not all read yet when it was added. */
	if (parent && parent != process && thread->born > time)
		inherit_code(process, parent);
}

void tasks_end(struct tasks *tasks, struct thread *thread, uint64_t time)
{
	if (thread->ended)
		return;
	thread->ended = MAX(time, thread->born + 1);
	tasks->listener.ended(tasks->listener.context, thread);
}

/* Threads that are added meanwhile join the end of the queue, and so are visited too. */
void tasks_scan(struct tasks *tasks, uint64_t now)
{
	uint64_t born = tasks->last_scan ? tasks->last_scan : now;
	tasks->last_scan = now;
	FOR_EACH_THREAD(thread, &tasks->threads) {
		pid_t pid = thread->process->pid;
		if (thread->gone)
			continue;
		if (thread_stands_for_process(thread)) {
			g_autoptr(GArray) tids = proc_threads(pid);
			for (guint i = 0; i < tids->len; i++)
				tasks_add(tasks, pid, g_array_index(tids, pid_t, i), 0, born);
		}
		if (!proc_thread_exists(pid, thread->tid)) {
			tasks_end(tasks, thread, now);
			continue;
		}
		g_autoptr(GArray) children = proc_children(pid, thread->tid);
		for (guint i = 0; i < children->len; i++) {
			pid_t child = g_array_index(children, pid_t, i);
			tasks_add(tasks, child, child, pid, born);
		}
	}
}

void tasks_retire(struct tasks *tasks)
{
	for (GList *link = tasks->threads.head, *next; link; link = next) {
		struct thread *thread = link->data;
		next = link->next;
		if (thread->gone) {
			tasks->listener.retiring(tasks->listener.context, thread);
			drop_thread(tasks, thread);
		} else if (thread->ended) {
			thread->gone = !proc_thread_exists(thread->process->pid, thread->tid);
		}
	}
}

void tasks_signal(struct tasks *tasks, int signal_number)
{
	g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);
	tasks_scan(tasks, clock_now());
	FOR_EACH_THREAD(thread, &tasks->threads) {
		struct process *process = thread->process;
		if (!thread->ended && g_hash_table_add(signalled, process))
			kill(process->pid, signal_number);
	}
}
