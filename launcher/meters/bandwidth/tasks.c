#include "meters/bandwidth/tasks.h"

#include "target/proc.h"

GArray *target_tasks(const struct meter_context *context)
{
	GArray *tasks = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GArray) processes = context->attached ? proc_tree(context->pid) : NULL;
	for (guint i = 0; processes && i < processes->len; i++) {
		g_autoptr(GArray) threads = proc_threads(g_array_index(processes, pid_t, i));
		g_array_append_vals(tasks, threads->data, threads->len);
	}
	return tasks->len ? tasks : g_array_append_val(tasks, context->pid);
}
