#include "plan/settings.h"

#include "plan/conflicts.h"

#include <string.h>

enum {
	REPEAT_IN_SWEEP = 3
};

static void *member_of(const struct settings *settings, const struct run_option *option)
{
	return (char *)settings + option->offset;
}

static bool holds_text(const struct run_option *option)
{
	return !option->whole_plan && option->kind >= OPTION_TEXT;
}

static bool apply(const struct assignment *assignment, void *owner, GError **error)
{
	g_autoptr(GError) problem = NULL;
	return option_set(assignment->option, owner, assignment->text, &problem) ||
	       origin_fail(assignment->origin, error, "%s", problem->message);
}

/* Overridden assignments are parsed too, so that a mistake in one is reported at once. */
static bool apply_all(const struct benchmark *benchmark, bool whole_plan, void *owner,
		      GError **error)
{
	for (size_t i = 0; i < benchmark->assignments->len; i++) {
		const struct assignment *assignment =
			&g_array_index(benchmark->assignments, struct assignment, i);
		if (assignment->option->whole_plan == whole_plan &&
		    !apply(assignment, owner, error))
			return false;
	}
	return true;
}

/* A characterization has no noise to average out, and a rank can join its MPI job only once. */
static bool runs_once(const struct settings *settings, const struct plan *plan)
{
	return plan->characterize || (plan->pid && !settings->load) ||
	       (plan->rank >= 0 && plan->rank_count != 1);
}

static int default_repeat(const struct settings *settings, const struct plan *plan)
{
	return !runs_once(settings, plan) && (plan->config_path || settings->threads->len)
		       ? REPEAT_IN_SWEEP
		       : 1;
}

static bool profiles_apart(const struct settings *settings, const struct plan *plan)
{
	if (runs_once(settings, plan) || settings->profile_runs == PROFILE_RUNS_ALL)
		return false;
	return plan->config_path || settings->threads->len || settings->repeat > 1 ||
	       settings->precision || settings->profile_runs != PROFILE_RUNS_AUTO;
}

bool settings_read(struct settings *settings, const struct benchmark *benchmark,
		   const struct plan *plan, GError **error)
{
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		if (option->kind == OPTION_NUMBERS)
			*(GArray **)member_of(settings, option) =
				g_array_new(false, false, sizeof(int));
		if (option->fallback)
			option_set(option, settings, option->fallback, NULL);
	}
	settings->profile_runs = PROFILE_RUNS_AUTO;
	if (!apply_all(benchmark, false, settings, error))
		return false;

	if (!settings->threads->len)
		g_array_append_vals(settings->threads, settings->clients->data,
				    settings->clients->len);
	if (!settings->repeat)
		settings->repeat = default_repeat(settings, plan);
	settings->profiles_apart = profiles_apart(settings, plan);
	if (!settings->pcm_url && strcmp(settings->bandwidth, "pcm") == 0)
		settings->pcm_url = g_strdup(DEFAULT_PCM_URL);
	if (!conflicts_check(settings, benchmark, plan, error))
		return false;
	/* The client's run is the window, whatever markers the server has. */
	if (settings->load && settings->window == WINDOW_AUTO)
		settings->window = WINDOW_WHOLE;
	return true;
}

int settings_least_profiled_runs(const struct settings *settings)
{
	if (!settings->profiles_apart)
		return 0;
	return settings->profile_runs == PROFILE_RUNS_AUTO ? 1 : settings->profile_runs;
}

const char *settings_count_name(const struct settings *settings)
{
	return settings->clients->len ? "clients" : "threads";
}

void settings_copy(struct settings *copy, const struct settings *settings)
{
	*copy = *settings;
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		void *member = member_of(copy, option);
		if (holds_text(option))
			*(char **)member = g_strdup(*(char **)member);
		else if (option->kind == OPTION_NUMBERS)
			g_array_ref(*(GArray **)member);
	}
}

void settings_clear(struct settings *settings)
{
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		void *member = member_of(settings, option);
		if (holds_text(option))
			g_clear_pointer((char **)member, g_free);
		else if (option->kind == OPTION_NUMBERS)
			g_clear_pointer((GArray **)member, g_array_unref);
	}
}

static cJSON *describe_member(const struct run_option *option, const void *member)
{
	switch (option->kind) {
	case OPTION_SWITCH:
		return cJSON_CreateBool(*(const bool *)member);
	case OPTION_COUNT:
		return cJSON_CreateNumber(*(const int *)member);
	case OPTION_COUNT_OR_ALL:
		return *(const int *)member == PROFILE_RUNS_ALL
			       ? cJSON_CreateString("all")
			       : cJSON_CreateNumber(*(const int *)member);
	case OPTION_SECONDS:
	case OPTION_AMOUNT:
	case OPTION_SHARE:
		return cJSON_CreateNumber(*(const double *)member);
	case OPTION_CHOICE: {
		g_auto(GStrv) choices = g_strsplit(option->flag.value, "|", -1);
		return cJSON_CreateString(choices[*(const int *)member]);
	}
	case OPTION_NUMBERS: {
		const GArray *counts = *(GArray *const *)member;
		return cJSON_CreateIntArray((const int *)counts->data, (int)counts->len);
	}
	default: {
		g_autofree char *valid = g_utf8_make_valid(*(char *const *)member, -1);
		return cJSON_CreateString(valid);
	}
	}
}

cJSON *settings_describe(const struct settings *settings, const struct benchmark *benchmark)
{
	cJSON *given = cJSON_CreateObject();
	for (const struct run_option *option = run_options; option->flag.name; option++) {
		if (option->whole_plan || !benchmark_assignment(benchmark, option->flag.name))
			continue;
		g_autofree char *key = option_key(option);
		cJSON_AddItemToObject(given, key,
				      describe_member(option, member_of(settings, option)));
	}
	return given;
}

static bool check_agreement(const struct run_option *option, const GPtrArray *benchmarks,
			    GError **error)
{
	const struct assignment *first =
		benchmark_assignment(benchmarks->pdata[0], option->flag.name);
	for (size_t i = 1; i < benchmarks->len; i++) {
		const struct assignment *other =
			benchmark_assignment(benchmarks->pdata[i], option->flag.name);
		if (first && other ? strcmp(first->text, other->text) != 0 : first != other)
			return origin_fail(
				(other ? other : first)->origin, error,
				"this option holds for the whole file; give it once, at the top, "
				"or put a parameter of this name under [params]");
	}
	return true;
}

bool settings_read_whole_plan(struct plan *plan, const GPtrArray *benchmarks, GError **error)
{
	for (const struct run_option *option = run_options; option->flag.name; option++)
		if (option->whole_plan && !check_agreement(option, benchmarks, error))
			return false;
	const struct benchmark *first = benchmarks->pdata[0];
	if (!apply_all(first, true, plan, error))
		return false;
	if (plan->resume && !plan->output)
		return origin_fail(benchmark_assignment(first, "resume")->origin, error,
				   "name the folder to resume with --output");
	return true;
}
