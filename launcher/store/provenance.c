#include "store/provenance.h"

#include <math.h>

#include "store/environment.h"
#include "store/model_json.h"
#include "store/result.h"

static void set_words(cJSON *parent, const char *key, GStrv words)
{
	cJSON *array = json_array(parent, key);
	for (char **word = words; word && *word; word++) {
		g_autofree char *valid = g_utf8_make_valid(*word, -1);
		cJSON_AddItemToArray(array, cJSON_CreateString(valid));
	}
}

static void set_if_given(cJSON *parent, const char *key, double value)
{
	json_set_number(parent, key, value > 0 ? value : NAN);
}

static void describe_rule(cJSON *into, const struct plan *plan,
			  const struct configuration *configuration)
{
	const struct settings *settings = &configuration->settings;
	json_set_text(into, "score", settings->score);
	json_set_text(into, "unit", settings->unit);
	set_if_given(into, "work", settings->work);
	set_if_given(into, "work_per_thread", settings->work_per_thread);
	cJSON_AddBoolToObject(into, "lower_is_better", settings->lower_is_better);
	cJSON_AddBoolToObject(into, "uses_time", configuration->uses_time);
	cJSON_AddBoolToObject(into, "characterize", plan->characterize);
}

static void describe_part(cJSON *into, const struct plan *plan, guint index)
{
	const struct configuration *configuration = plan->configurations->pdata[index];
	json_set_number(into, "index", index);
	json_set_number(into, "configurations", plan->configurations->len);
	cJSON *threads = json_array(into, "threads");
	for (guint i = 0; i < configuration->thread_counts->len; i++) {
		int count = g_array_index(configuration->thread_counts, int, i);
		cJSON_AddItemToArray(threads,
				     count ? cJSON_CreateNumber(count) : cJSON_CreateNull());
	}
	json_set_number(into, "repeat", configuration->settings.repeat);
	set_if_given(into, "precision", configuration->settings.precision);
	json_set_number(into, "rank", plan->rank < 0 ? NAN : (double)plan->rank);
	set_if_given(into, "rank_count", plan->rank < 0 ? 0 : plan->rank_count);
	json_set_number(into, "shard", plan->shard < 0 ? NAN : (double)plan->shard);
	set_if_given(into, "shard_count", plan->shard < 0 ? 0 : plan->shard_count);
}

/* A long config has many benchmarks, and a copy for each would grow with their square. */
static bool keeps_config(const struct plan *plan, guint index)
{
	const size_t most = 8192;
	return plan->config_text && (index == 0 || strnlen(plan->config_text, most + 1) <= most);
}

cJSON *provenance_new_result(const struct plan *plan, guint index)
{
	const struct configuration *configuration = plan->configurations->pdata[index];
	cJSON *result = cJSON_CreateObject();
	json_set_number(result, "format", RESULT_FORMAT);
	json_set(result, "config", cJSON_Duplicate(configuration->description, true));
	json_set_text(json_object(result, "config"), "name", configuration->name);

	cJSON *planned = json_object(result, "plan");
	g_autofree char *directory = g_get_current_dir();
	json_set_text(planned, "file_name", configuration->file_name);
	set_words(planned, "command", configuration->command);
	set_words(planned, "arguments", plan->arguments);
	json_set_text(planned, "directory", directory);
	json_set_text(planned, "config_path", plan->config_path);
	json_set_text(planned, "config_sha256", plan->config_sha256);
	json_set_text(planned, "config_text", keeps_config(plan, index) ? plan->config_text : NULL);
	describe_rule(planned, plan, configuration);
	describe_part(planned, plan, index);

	g_autoptr(Environment) env = environment_describe(plan, configuration);
	json_set(result, "env", model_to_json(environment, env));
	static const char *const later[] = { "load_results", "cleanup_results", "unit",
					     "measure",	     "warnings",	"scaling" };
	for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
		cJSON_AddNullToObject(result, later[i]);
	json_array(result, "bench_results");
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

static const cJSON *binary_of(const cJSON *result)
{
	return json_get(json_get(result, "env"), "binary");
}

char *provenance_mismatch(const cJSON *a, const cJSON *b)
{
	const cJSON *plan_a = json_get(a, "plan");
	const cJSON *plan_b = json_get(b, "plan");
	/* Under one config, the command line may ask for more runs: they measure the same thing. */
	static const char *const extent[] = { "repeat", "precision", "budget", NULL };
	static const char *const nothing[] = { NULL };
	const char *const *ignored = json_same(plan_a, plan_b, "config_sha256") ? extent : nothing;
	const char *key =
		first_difference(json_members(a, "config"), json_members(b, "config"), ignored);
	if (!key)
		key = first_difference(json_members(b, "config"), json_members(a, "config"),
				       ignored);
	if (key)
		return g_strdup_printf("the config differs in \"%s\"", key);
	if (!json_same(plan_a, plan_b, "command") || !json_same(plan_a, plan_b, "characterize"))
		return g_strdup("the command differs");
	if (!json_same(binary_of(a), binary_of(b), "sha256"))
		return g_strdup("the binary differs (by its SHA-256)");
	return NULL;
}

char *provenance_hardware(const cJSON *env)
{
	const char *model = json_text(env, "cpu_model");
	return g_strdup_printf("%s, %d CPUs", model ? model : "unknown CPU",
			       json_count(env, "cpu_num"));
}
