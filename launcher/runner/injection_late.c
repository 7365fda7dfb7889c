#include "runner/injection_late.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "preload/program.h"
#include "target/trace/inject.h"

enum {
	LOOK_MS = 20,
	/* Looking takes at most this share of one CPU. */
	LOOK_SHARE = 200,
	START_OF_CODE_FIELD = 26, /* of /proc/PID/stat */
};

/* Hashes the addresses of the code and the stack, which every exec changes. 0 during an exec. */
static guint hash_of_program(const struct process *process)
{
	char text[1024];
	unsigned long code = 0, stack = 0;
	const char *fields = proc_read(process->pid, process->pid, "stat", text, sizeof text)
				     ? strrchr(text, ')')
				     : NULL;
	for (int field = 2; fields && field < START_OF_CODE_FIELD; field++)
		fields = strchr(fields + 1, ' ');
	if (!fields || sscanf(fields, "%lu %*u %lu", &code, &stack) != 2 || !code || !stack)
		return 0;
	return g_int64_hash(&(gint64){ (gint64)(code * 31 + stack) }) | 1;
}

static bool was_given_our_variables(pid_t pid)
{
	static const char entry[] = SHARED_VARIABLE "=";
	g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid), *variables = NULL;
	gsize size;
	return !g_file_get_contents(path, &variables, &size, NULL) ||
	       memmem(variables, size, entry, strlen(entry));
}

/*
 * Neither test is enough alone: the loader may not have mapped our library yet, and a running
 * program may have overwritten its environment.
 */
static bool is_preloaded(const struct process *process, const char *program, const GArray *mappings)
{
	if (inject_finds_preloaded_agent(mappings))
		return true;
	struct program file = program_open(AT_FDCWD, program);
	if (file.fd >= 0)
		close(file.fd);
	return file.kind != PROGRAM_STATIC && file.kind != PROGRAM_FOREIGN &&
	       was_given_our_variables(process->pid);
}

/* Until the ptrace stop, the process could exec another program, which might be preloaded. */
static bool start_agent_if_unchanged(void *context, struct process *process,
				     struct ptrace_stop *stopped, GError **error)
{
	struct injection *injection = context;
	void *examined = g_hash_table_lookup(injection->programs, GINT_TO_POINTER(process->pid));
	return hash_of_program(process) != GPOINTER_TO_UINT(examined) ||
	       injection_start_agent(injection, process, stopped, error);
}

static void warn_of_unfollowed(struct inferior *inferior, const char *program, const GError *cause)
{
	g_autofree char *name = injection_name_of(program);
	warnings_add(&inferior->session->run->warnings, WARNING_NOT_FOLLOWED,
		     "the markers and functions of %s were not followed: %s", name, cause->message);
}

static void adopt(struct injection *injection, struct process *process, const char *program)
{
	struct inferior *inferior = injection->inferior;
	bool attached = injection->channel_fd >= 0;
	bool matters = attached || injection_defines_window(inferior, program);
	g_autofree char *name = injection_name_of(program);
	g_autoptr(GError) error = NULL;
	injection_stop_process(injection, process, start_agent_if_unchanged, injection, &error);
	if (matters && error && proc_is_running(process->pid))
		warn_of_unfollowed(inferior, program, error);
	else if (matters && !attached)
		warnings_add(&inferior->session->run->warnings, WARNING_NOT_FOLLOWED,
			     "%s was noticed only after it had started, as happens when a static "
			     "program starts it, so its first windows may be missing; run it "
			     "directly, or through a shell",
			     name);
}

static void examine(struct injection *injection, struct process *process)
{
	struct inferior *inferior = injection->inferior;
	bool attached = injection->channel_fd >= 0, wanted = false;
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", process->pid);
	g_autoptr(GArray) mappings = proc_mappings(process->pid);
	/* No agent tells of this one's new program, and its library may lie idle there. */
	if (process->withdrawal && !meters_use_perf(inferior->meters))
		code_reread(inferior->code, process, inferior->window->now);
	if (!mappings || !mappings->len || (!attached && is_preloaded(process, program, mappings)))
		return;
	injection_start_sampler(injection);
	if (process->agent_table && inject_finds_agent(mappings))
		return;
	process->agent_table = 0;
	process->takes_snapshot_signal = false;
	g_autoptr(GError) error = NULL;
	if (!attached)
		wanted = probes_need_agent(inferior->probes, program);
	if (attached && !injection_is_wanted(inferior, process, &wanted, &error))
		warn_of_unfollowed(inferior, program, error);
	else if (wanted)
		adopt(injection, process, program);
}

void injection_look(struct injection *injection)
{
	struct inferior *inferior = injection->inferior;
	g_autoptr(GHashTable) before = injection->programs;
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	uint64_t start = clock_now();
	injection->programs = g_hash_table_new(NULL, NULL);
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		struct process *process = thread->process;
		void *pid = GINT_TO_POINTER(process->pid);
		/* We are among the children when the user attaches to the shell that started us. */
		if (thread->ended || process->pid == getpid() ||
		    g_hash_table_contains(injection->programs, pid))
			continue;
		void *hash = GUINT_TO_POINTER(hash_of_program(process));
		g_hash_table_insert(injection->programs, pid, hash);
		if (hash && hash != g_hash_table_lookup(before, pid))
			g_ptr_array_add(changed, process);
	}
	uint64_t rest = MAX(clock_ticks(LOOK_MS / 1e3), (clock_now() - start) * LOOK_SHARE);
	injection->next_look = start + MIN(rest, clock_ticks(1));
	for (guint i = 0; i < changed->len; i++)
		examine(injection, changed->pdata[i]);
}
