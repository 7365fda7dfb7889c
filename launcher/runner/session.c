#include <sys/resource.h>

#include "base/clock.h"
#include "base/error.h"
#include "hooks/probes_install.h"
#include "runner/parts.h"
#include "runner/progress.h"
#include "target/cpus.h"
#include "target/interrupts.h"
#include "target/spawn.h"

struct runner {
	struct symbolizer *symbolizer;
	GHashTable *caches; /* by configuration */
};

static void free_cache(void *pointer)
{
	struct configuration_cache *cache = pointer;
	g_clear_pointer(&cache->events, event_list_free);
	g_clear_pointer(&cache->probes, probes_free);
	g_clear_pointer(&cache->cpus, g_array_unref);
	g_free(cache);
}

struct runner *runner_new(void)
{
	spawn_prepare_launcher();
	interrupts_start();
	clock_now();
	struct runner *runner = g_new(struct runner, 1);
	*runner = (struct runner){ symbolizer_new(),
				   g_hash_table_new_full(NULL, NULL, NULL, free_cache) };
	return runner;
}

void runner_free(struct runner *runner)
{
	g_hash_table_unref(runner->caches);
	symbolizer_free(runner->symbolizer);
	g_free(runner);
}

struct symbolizer *runner_symbolizer(const struct runner *runner)
{
	return runner->symbolizer;
}

bool runner_check(const struct configuration *configuration, GError **error)
{
	const struct settings *settings = &configuration->settings;
	uint64_t period;
	g_autoptr(GArray) cpus = settings->pin ? cpus_in_order(settings->pin, error) : NULL;
	if (settings->pin && !cpus) {
		configuration_blame(configuration, "pin", error);
		return false;
	}
	g_autoptr(GArray) attrs =
		settings->sample_event
			? event_sampling_attrs(settings->sample_event, &period, error)
			: NULL;
	if (settings->sample_event && !attrs) {
		configuration_blame(configuration, "sample_event", error);
		return false;
	}
	return true;
}

static const struct configuration_cache *
runner_cache(struct runner *runner, const struct configuration *configuration, GError **error)
{
	/* Two are in use at once when commands are compared. */
	const guint most_kept = 4;
	const struct settings *settings = &configuration->settings;
	struct configuration_cache *cache = g_hash_table_lookup(runner->caches, configuration);
	if (cache)
		return cache;
	cache = g_new0(struct configuration_cache, 1);
	cache->events = event_list_parse_beside(settings->events, settings->sample_event, error);
	if (!cache->events || ((settings->pin || settings->limit_cpus) &&
			       !(cache->cpus = cpus_in_order(settings->pin, error)))) {
		free_cache(cache);
		return NULL;
	}
	cache->probes = probes_new(settings, runner->symbolizer, progress_announce);
	if (g_hash_table_size(runner->caches) >= most_kept)
		g_hash_table_remove_all(runner->caches);
	g_hash_table_insert(runner->caches, (void *)configuration, cache);
	return cache;
}

void run_profiles_clear(struct run_profiles *profiles)
{
	g_clear_pointer(&profiles->cpu, call_tree_free);
	g_clear_pointer(&profiles->wait, call_tree_free);
	g_clear_pointer(&profiles->idle, call_tree_free);
	g_clear_pointer(&profiles->regions, g_hash_table_unref);
	g_clear_pointer(&profiles->others, g_hash_table_unref);
}

void session_fail(struct session *session, GError *error)
{
	if (session->error)
		g_error_free(error);
	else
		session->error = error;
}

static void on_started(void *context, struct thread *thread)
{
	struct session *session = context;
	if (thread->process->threads.length == 1 && thread->process->agent_table)
		probes_inherit(session->cache->probes, thread->process);
	meters_thread_started(session->meters, thread);
}

static void on_ended(void *context, struct thread *thread)
{
	struct session *session = context;
	meters_thread_ended(session->meters, thread);
	session_unpin(session, thread);
}

static void on_retiring(void *context, struct thread *thread)
{
	meters_thread_retiring(((struct session *)context)->meters, thread);
}

static bool prepare_meters(struct session *session, GError **error)
{
	session->tasks =
		tasks_new(session->symbolizer, session->pid,
			  &(struct tasks_listener){ on_started, on_ended, on_retiring, session });
	session->code = code_new(session->symbolizer);
	session->window = window_new(session->settings, session->channel, session->tasks);
	struct meters_setup setup = { session->window, session->code, session->cache->events,
				      session->request->plan->pid != 0, session->threads };
	return (session->meters = meters_new(&setup, error));
}

bool session_begin(struct session *session, GError **error)
{
	window_choose(session->window, session->has_markers);
	if (!meters_start(session->meters, error))
		return false;
	session_start_run(session, session->window->started);
	return true;
}

static void deliver_notes(struct session *session)
{
	const struct session_request *request = session->request;
	for (size_t i = 0; request->deliver_notes && i < G_N_ELEMENTS(json_note_keys); i++) {
		GError *error = NULL;
		if (session->notes[i] &&
		    !request->deliver_notes(request->context, json_note_keys[i],
					    g_steal_pointer(&session->notes[i]), &error))
			session_fail(session, error);
	}
}

static void drive(struct session *session)
{
	const struct backend *backend = session->backend;
	if (!backend->create(session, &session->error) ||
	    !prepare_meters(session, &session->error) || !backend->start(session, &session->error))
		return;
	/*
	 * Among hundreds of busy threads a fair share would not do to empty the rings. Only now, so
	 * that the target does not inherit it; and it takes a privilege, without which we do
	 * without.
	 */
	int niceness = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	session_loop(session);
	setpriority(PRIO_PROCESS, 0, niceness);
	backend->leave(session);
	if (session->rounds != ROUNDS_OVER)
		session_finish_run(session, true);
	deliver_notes(session);
}

static void clear_session(struct session *session)
{
	session->backend->destroy(session);
	g_clear_pointer(&session->meters, meters_free);
	g_clear_pointer(&session->window, window_free);
	g_clear_pointer(&session->tasks, tasks_free);
	g_clear_pointer(&session->code, code_free);
	g_clear_pointer(&session->output, output_free);
	g_clear_pointer(&session->channel, channel_free);
	lines_free(session->lines);
	cJSON_Delete(session->run);
	cJSON_Delete(session->notes[0]);
	cJSON_Delete(session->notes[1]);
}

int session_run(struct runner *runner, const struct session_request *request, GError **error)
{
	const struct settings *settings = &request->configuration->settings;
	const struct configuration_cache *cache =
		runner_cache(runner, request->configuration, error);
	if (!cache || !session_run_step(request, "setup", settings->setup, error))
		return -1;
	symbolizer_allow_debuginfod(runner->symbolizer, settings->debuginfod);
	struct session session = { .request = request,
				   .settings = settings,
				   .cache = cache,
				   .symbolizer = runner->symbolizer,
				   .backend =
					   request->plan->pid ? &attach_backend : &launch_backend,
				   .threads = request->threads,
				   .lines = lines_new(settings),
				   .run = cJSON_CreateObject(),
				   .symbolizer_notes_before =
					   symbolizer_notes(runner->symbolizer)->len };
	drive(&session);
	clear_session(&session);
	session_run_step(request, "teardown", settings->teardown,
			 session.error ? NULL : &session.error);
	if (!session.error)
		return session.timed_out ? EXIT_TIMED_OUT : session.ending.status;
	g_propagate_error(error, session.error);
	return -1;
}
