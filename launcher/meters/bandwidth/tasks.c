#include "meters/bandwidth/tasks.h"

GArray *target_tasks(const struct meter_context *context)
{
	GArray *tasks = g_array_new(false, false, sizeof(pid_t));
	g_autofree char *path = g_strdup_printf("/proc/%d/task", context->pid);
	g_autoptr(GDir) folder = context->attached ? g_dir_open(path, 0, NULL) : NULL;
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		pid_t task = (pid_t)g_ascii_strtoll(name, NULL, 10);
		g_array_append_val(tasks, task);
	}
	return tasks->len ? tasks : g_array_append_val(tasks, context->pid);
}
