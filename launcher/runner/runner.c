#include "runner/runner.h"

#include "base/clock.h"
#include "runner/progress.h"
#include "target/cpus.h"
#include "target/interrupts.h"
#include "target/spawn.h"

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
				   g_hash_table_new_full(NULL, NULL, NULL, free_cache),
				   .survivors = g_array_new(false, false, sizeof(pid_t)) };
	return runner;
}

void runner_free(struct runner *runner)
{
	g_hash_table_unref(runner->caches);
	g_array_unref(runner->survivors);
	symbolizer_free(runner->symbolizer);
	g_free(runner);
}

const struct configuration_cache *
runner_cache(struct runner *runner, const struct configuration *configuration, GError **error)
{
	/* Two caches are in use at once when commands are compared. */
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
