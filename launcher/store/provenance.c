#include "store/provenance.h"

#include "base/json.h"
#include "base/pattern.h"
#include "store/environment.h"
#include "store/model_json.h"

static void add_words(struct text_list *texts, GStrv words)
{
	for (char **word = words; word && *word; word++)
		texts_add(texts, *word);
}

static void add_variable(struct text_list *texts, const char *name)
{
	const char *value = g_getenv(name);
	if (!value || !*value)
		return;
	g_autofree char *setting = g_strconcat(name, "=", value, NULL);
	texts_add(texts, setting);
}

static double if_given(double value)
{
	return value > 0 ? value : NAN;
}

/* Such as "ms", "seconds" or "ns/op". A simulation's "ns/day" is a speed. */
static bool is_time(const char *unit)
{
	return unit &&
	       pattern_matches("^((n|u|µ|m)?s|(?i:(n|u|µ|m)?secs?|(nano|micro|milli)?seconds?|"
			       "min(ute)?s?))(/|$)",
			       unit) &&
	       !pattern_matches(
		       "(?i)^(n|u|µ|nano|micro)\\w+/ *(s|sec(ond)?|min(ute)?|h|hr|hour|d|day)$",
		       unit);
}

static void describe_measure(struct stored_plan *into, const struct plan *plan,
			     const struct configuration *configuration)
{
	const struct settings *settings = &configuration->settings;
	text_set(&into->score, settings->score);
	text_set(&into->unit, settings->unit);
	into->work = if_given(settings->work);
	into->work_per_thread = if_given(settings->work_per_thread);
	into->lower_is_better =
		settings->lower_is_better || (settings->score && is_time(settings->unit));
	into->uses_time = configuration->uses_time;
	into->characterize = plan->characterize;
	text_set(&into->load, settings->load);
	into->counts_clients = settings->clients->len;
}

static void describe_part(struct stored_plan *into, const struct plan *plan, guint index)
{
	const struct configuration *configuration = plan->configurations->pdata[index];
	into->index = (int)index;
	into->configurations = (int)plan->configurations->len;
	for (guint i = 0; i < configuration->thread_counts->len; i++)
		numbers_add(&into->threads,
			    if_given(g_array_index(configuration->thread_counts, int, i)));
	into->repeat = configuration->settings.repeat;
	into->precision = if_given(configuration->settings.precision);
	into->rank = MAX(plan->rank, -1);
	into->rank_count = plan->rank < 0 ? 0 : MAX(plan->rank_count, 0);
	into->shard = MAX(plan->shard, -1);
	into->shard_count = plan->shard < 0 ? 0 : MAX(plan->shard_count, 0);
}

/* A long config has many benchmarks, and a copy for each would grow with their square. */
static bool keeps_config(const struct plan *plan, guint index)
{
	const size_t most = 8192;
	return plan->config_text && (index == 0 || strnlen(plan->config_text, most + 1) <= most);
}

struct result *provenance_new_result(const struct plan *plan, guint index)
{
	const struct configuration *configuration = plan->configurations->pdata[index];
	struct result *result = model_new(result);
	result->format = RESULT_FORMAT;
	result->config = cJSON_Duplicate(configuration->description, true);
	json_set_text(result->config, "name", configuration->name);

	struct stored_plan *stored = &result->plan;
	g_autofree char *directory = g_get_current_dir();
	text_set(&stored->file_name, configuration->file_name);
	add_words(&stored->command, configuration->command);
	add_words(&stored->arguments, plan->arguments);
	add_variable(&stored->selection, "SHUMAI_FILTER");
	add_variable(&stored->selection, "SHUMAI_THREAD");
	text_set(&stored->directory, directory);
	text_set(&stored->config_path, plan->config_path);
	text_set(&stored->config_sha256, plan->config_sha256);
	text_set(&stored->config_text, keeps_config(plan, index) ? plan->config_text : NULL);
	describe_measure(stored, plan, configuration);
	describe_part(stored, plan, index);

	g_autoptr(Environment) env = environment_describe(plan, configuration);
	model_assign(environment, &result->env, env);
	return result;
}

/* The first key of `a` that `b` lacks or has otherwise. */
static const char *first_difference(const cJSON *a, const cJSON *b, const char *const *ignored)
{
	const cJSON *member;
	cJSON_ArrayForEach(member, a) {
		if (!g_strv_contains(ignored, member->string) && !json_same(a, b, member->string))
			return member->string;
	}
	return NULL;
}

static bool same_texts(const struct text_list *a, const struct text_list *b)
{
	bool same = a->len == b->len;
	for (unsigned i = 0; same && i < a->len; i++)
		same = g_strcmp0(a->items[i], b->items[i]) == 0;
	return same;
}

char *provenance_mismatch(const struct result *a, const struct result *b)
{
	/* Under one config, the command line may ask for more runs: they measure the same thing. */
	static const char *const extent[] = { "repeat", "profile_runs", "precision", "budget",
					      NULL };
	static const char *const nothing[] = { NULL };
	const char *const *ignored =
		g_strcmp0(a->plan.config_sha256, b->plan.config_sha256) == 0 ? extent : nothing;
	const char *key = first_difference(a->config, b->config, ignored)
				  ?: first_difference(b->config, a->config, ignored);
	if (key)
		return g_strdup_printf("the config differs in \"%s\"", key);
	if (!same_texts(&a->plan.command, &b->plan.command) ||
	    a->plan.characterize != b->plan.characterize)
		return g_strdup("the command differs");
	if (g_strcmp0(a->env.binary.sha256, b->env.binary.sha256) != 0)
		return g_strdup("the binary differs (by its SHA-256)");
	return NULL;
}

/* These differ between any two runs, or are told under another key. */
static bool is_ignored(const char *key)
{
	static const char *const keys[] = { "env.load",
					    "env.unavailable",
					    "env.cpu_speed",
					    "env.memory_available",
					    "env.command",
					    "config.name",
					    NULL };
	return g_strv_contains(keys, key) || g_str_has_suffix(key, ".unavailable_codes");
}

static void add_difference(struct differing_fact_list *list, const char *key, const cJSON *base,
			   const cJSON *changed)
{
	FOR_EACH(known, *list) {
		if (g_str_equal(known->key, key))
			return;
	}
	*model_append(differing_fact, list) =
		(struct differing_fact){ g_strdup(key), cJSON_Duplicate(base, true),
					 cJSON_Duplicate(changed, true) };
}

static void compare_objects(struct differing_fact_list *list, const char *path, const cJSON *base,
			    const cJSON *changed)
{
	const cJSON *const sides[] = { base, changed };
	for (int side = 0; side < 2; side++) {
		const cJSON *member;
		cJSON_ArrayForEach(member, sides[side]) {
			const char *name = member->string;
			const cJSON *a = json_get(base, name), *b = json_get(changed, name);
			g_autofree char *key = g_strconcat(path, ".", name, NULL);
			if (member != (a ?: b) || is_ignored(key))
				continue;
			if (cJSON_IsObject(a) && cJSON_IsObject(b))
				compare_objects(list, key, a, b);
			else if (!json_same(base, changed, name))
				add_difference(list, key, a, b);
		}
	}
}

void provenance_differences(struct differing_fact_list *list, const struct result *base,
			    const struct result *changed)
{
	g_autoptr(cJSON) before = model_to_json(environment, &base->env);
	g_autoptr(cJSON) after = model_to_json(environment, &changed->env);
	compare_objects(list, "env", before, after);
	compare_objects(list, "config", base->config, changed->config);
}

cJSON *provenance_own_facts(const struct environment *env, const struct environment *other)
{
	g_autoptr(cJSON) own = model_to_json(environment, env);
	g_autoptr(cJSON) others = model_to_json(environment, other);
	cJSON *differing = cJSON_CreateObject();
	const cJSON *fact;
	cJSON_ArrayForEach(fact, own) {
		if (!json_same(own, others, fact->string))
			json_set(differing, fact->string, cJSON_Duplicate(fact, true));
	}
	return differing;
}

char *provenance_hardware(const struct environment *env)
{
	return g_strdup_printf("%s, %.0f CPUs", env->cpu_model ?: "unknown CPU",
			       fmax(env->cpu_num, 0));
}
