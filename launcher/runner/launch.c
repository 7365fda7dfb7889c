#include "runner/launch.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "plan/installed.h"
#include "plan/program.h"
#include "preload/program.h"
#include "preload/variables.h"
#include "runner/injection_exec.h"
#include "runner/native.h"
#include "runner/survivors.h"
#include "target/interrupts.h"

static GStrv prepend_to_list(GStrv environment, const struct list_item *item)
{
	const char *rest = g_environ_getenv(environment, item->variable);
	g_autofree char *text = g_strndup(item->text, item->length);
	g_autofree char *list = g_strjoin(":", text, rest && *rest ? rest : NULL, NULL);
	return g_environ_setenv(environment, item->variable, list, true);
}

static bool add_agent(GStrv *environment, const struct channel *channel, GError **error)
{
	static const char *const names[] = {
		[HEAP_UNWATCHED] = PRELOAD_LIBRARY ".so",
		[HEAP_ORIGINS] = PRELOAD_LIBRARY "-origins.so",
		[HEAP_SAMPLES] = PRELOAD_LIBRARY "-heap.so",
	};
	g_autofree char *library = installed_file(names[channel->shared->heap.watch], error);
	if (!library)
		return false;
	bool has_space = strchr(library, ' ');
	if (strpbrk(library, has_space ? ":;" : ":"))
		return FAIL(error,
			    "LD_PRELOAD cannot name %s: install shumai-exec under a path with no "
			    "colon or semicolon",
			    library);
	struct list_item items[MOST_LISTS];
	for (size_t i = 0, count = preload_items(library, items); i < count; i++)
		*environment = prepend_to_list(*environment, &items[i]);
	g_autofree char *address = channel_address(channel);
	*environment = g_environ_setenv(*environment, SHARED_VARIABLE, address, true);
	return true;
}

/* The loader of a 32-bit program would complain of the agent, on the target's stderr. */
static bool is_foreign(const char *program)
{
	struct program file = program_open(AT_FDCWD, program);
	if (file.fd >= 0)
		close(file.fd);
	return file.kind == PROGRAM_FOREIGN;
}

static enum heap_watch heap_watch_for(const struct session *session)
{
	if (session->request->origins)
		return HEAP_ORIGINS;
	return session->settings->heap && session->settings->frequency ? HEAP_SAMPLES
								       : HEAP_UNWATCHED;
}

static bool start(void *state, struct session *session, GError **error)
{
	struct native *native = state;
	struct inferior *inferior = &native->inferior;
	const struct configuration *configuration = session->request->configuration;
	native_init(native, session, -1);
	g_auto(GStrv) arguments = configuration_command(configuration, session->threads);
	g_auto(GStrv) environment = configuration_environment(configuration, session->threads);
	g_autofree char *program = program_find(configuration, session->threads, error);
	bool has_markers = false;
	if (!program || !probes_inspect(inferior->probes, program, &has_markers, error) ||
	    !(inferior->channel = channel_new(error)))
		return false;
	inferior->channel->shared->heap.watch = heap_watch_for(session);
	inferior->channel->shared->wants_runtime_names =
		session->settings->frequency && !session->settings->no_runtime_names;
	if (!inferior_is_bare(inferior) && !is_foreign(program) &&
	    !add_agent(&environment, inferior->channel, error))
		return false;
	inferior->placement.shared = inferior->channel->shared;
	struct spawn_request request = { program, arguments, environment, configuration->cwd,
					 .cpus = placement_choose(&inferior->placement,
								  session->threads, NULL) };
	g_autoptr(Spawn) spawn =
		session_spawn(session, &request, lines_watch(session->settings), -1, error);
	if (!spawn)
		return false;
	inferior->pid = inferior->channel->shared->root_pid = spawn_pid(spawn);
	inferior->waits_for_us = 1; /* before its exec */
	return inferior_prepare(inferior, native->cache->events, error) &&
	       inferior_start(inferior, has_markers, error) &&
	       (inferior_is_bare(inferior)
			? spawn_release(spawn, error)
			: injection_release(&native->injection, spawn, program, error));
}

static void signal_all(void *state, int signal_number)
{
	tasks_signal(((struct native *)state)->inferior.tasks, signal_number);
}

static bool is_over(void *state)
{
	return spawn_has_ended(((struct native *)state)->inferior.pid);
}

static void deal_with_survivors(const struct inferior *inferior)
{
	if (limits_kill_survivors(&inferior->session->limits)) {
		tasks_signal(inferior->tasks, SIGKILL);
		return;
	}
	GArray *survivors = inferior->session->runner->survivors;
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		pid_t pid = thread->process->pid;
		if (thread_stands_for_process(thread) && pid != inferior->pid &&
		    proc_is_running(pid))
			g_array_append_val(survivors, pid);
	}
	if (survivors->len)
		warnings_add(&inferior->session->run->warnings, WARNING_PROCESSES_LEFT,
			     "the target left processes running, which were measured only until "
			     "it ended");
}

static struct whole_life reap(const struct inferior *inferior)
{
	struct whole_life life = { .waits_for_us = inferior->waits_for_us };
	struct rusage usage = { .ru_maxrss = 0 };
	proc_process_io(inferior->pid, &life.usage);
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		if (thread->process->pid == inferior->pid)
			tasks_end(inferior->tasks, thread, inferior->window->now);
	}
	wait4(inferior->pid, &inferior->session->wait_status, 0, &usage);
	usage_from_rusage(&life.usage, &usage);
	life.peak_memory = (uint64_t)usage.ru_maxrss * 1024;
	return life;
}

static void finish(void *state)
{
	struct native *native = state;
	struct whole_life life = reap(&native->inferior);
	deal_with_survivors(&native->inferior);
	injection_finish(&native->injection);
	rounds_end(native->rounds, &native->inferior, &life);
}

static void release(void *state)
{
	native_clear(state);
}

int launch_run(struct runner *runner, const struct session_request *request, GError **error)
{
	static const struct backend backend = {
		.start = start,
		.set_wakeups = native_set_wakeups,
		.is_over = is_over,
		.poll = native_poll,
		.signal = signal_all,
		.finish = finish,
		.release = release,
	};
	if (!survivors_wait(runner->survivors, request->configuration->settings.timeout, error))
		return -1;
	if (interrupts_seen())
		return 0;
	return native_run(&backend, &(struct native){ 0 }, runner, request, error);
}
