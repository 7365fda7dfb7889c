#include "runner/client_usage.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "meters/usage/totals.h"
#include "target/family.h"

static const double LOOK_SECONDS = 0.1;

/* Returns the most CPU time that a thread has used since the last call. */
static double read_threads(struct client_usage *usage)
{
	g_autoptr(GHashTable) before = usage->thread_cpu;
	usage->thread_cpu = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	double most = 0;
	g_autoptr(GArray) tree = proc_tree(usage->pid);
	for (guint i = 0; i < tree->len; i++) {
		pid_t pid = g_array_index(tree, pid_t, i);
		g_autoptr(GArray) tids = proc_threads(pid);
		for (guint t = 0; t < tids->len; t++) {
			pid_t tid = g_array_index(tids, pid_t, t);
			struct usage now = { 0 };
			char name[TASK_NAME_SIZE];
			if (!proc_thread_usage(pid, tid, &now, name))
				continue;
			double cpu = (double)now.values[USAGE_CPU_NS] / 1e9;
			const double *last =
				before ? g_hash_table_lookup(before, GINT_TO_POINTER(tid)) : NULL;
			most = fmax(most, cpu - (last ? *last : 0));
			g_hash_table_insert(usage->thread_cpu, GINT_TO_POINTER(tid),
					    g_memdup2(&cpu, sizeof cpu));
		}
	}
	return most;
}

static void look(struct client_usage *usage, uint64_t now)
{
	uint64_t from = MAX(usage->last_look, usage->opened);
	if (now < from + clock_ticks(LOOK_SECONDS))
		return;
	usage->busiest += read_threads(usage);
	usage->looked_at += clock_seconds((double)(now - from));
	usage->last_look = now;
}

static double cpu_so_far(const struct client_usage *usage)
{
	return (double)family_usage(usage->pid).values[USAGE_CPU_NS] / 1e9;
}

static void close_span(struct client_usage *usage, uint64_t now, double cpu)
{
	usage->cpu += fmax(cpu - usage->cpu_at_opening, 0);
	usage->seconds += clock_seconds((double)(now - usage->opened));
	usage->opened = 0;
}

void client_usage_poll(struct client_usage *usage, const struct window *window, bool is_profiled)
{
	/* The server's markers and functions say nothing of the client's phases. */
	bool counts = window->source || window_is_open(window);
	if (counts && !usage->opened) {
		usage->opened = window->now;
		usage->cpu_at_opening = cpu_so_far(usage);
		if (is_profiled)
			read_threads(usage);
	}
	if (usage->opened && is_profiled)
		look(usage, window->now);
	if (usage->opened && !counts)
		close_span(usage, window->now, cpu_so_far(usage));
}

int client_usage_reap(struct client_usage *usage, const struct window *window,
		      struct client_metrics *metrics)
{
	struct rusage rusage = { .ru_maxrss = 0 };
	struct usage total = { 0 };
	int status = 0;
	wait4(usage->pid, &status, 0, &rusage);
	usage_from_rusage(&total, &rusage);
	if (usage->opened)
		close_span(usage, window->now, (double)total.values[USAGE_CPU_NS] / 1e9);
	if (usage->seconds > 0) {
		metrics->cpu = usage->cpu;
		metrics->cpus = usage->cpu / usage->seconds;
	}
	if (usage->looked_at > 0)
		metrics->busiest = fmin(1, usage->busiest / usage->looked_at);
	return status;
}

void client_usage_clear(struct client_usage *usage)
{
	g_clear_pointer(&usage->thread_cpu, g_hash_table_unref);
}
