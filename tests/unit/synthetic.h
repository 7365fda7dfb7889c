/* Made-up runs with known figures, and sweeps that store them in a scratch folder. */
#ifndef TESTS_SYNTHETIC_H
#define TESTS_SYNTHETIC_H

#include <ftw.h>
#include <math.h>
#include <unistd.h>

#include "analysis/point.h"
#include "base/json.h"
#include "store/migration.h"
#include "store/model_json.h"
#include "store/result.h"
#include "store/store.h"

#define assert_near(value, expected, tolerance)                                                    \
	g_assert_cmpfloat_with_epsilon(value, expected,                                            \
				       (tolerance)*fabs((double)(expected)) + 1e-12)

static inline double normal_value(GRand *random)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(random)));
	return radius * cos(2 * G_PI * g_rand_double(random));
}

/* JSON in which ' stands for ". */
G_GNUC_PRINTF(1, 2) static inline cJSON *json(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	cJSON *value = cJSON_Parse(g_strdelimit(text, "'", '"'));
	g_assert_nonnull(value);
	return value;
}

/* The value at a path such as "bench_results.0.summary". */
static inline const cJSON *at(const cJSON *value, const char *path)
{
	g_auto(GStrv) steps = g_strsplit(path, ".", -1);
	for (char **step = steps; *step; step++)
		value = cJSON_IsArray(value)
				? cJSON_GetArrayItem(value, (int)strtol(*step, NULL, 10))
				: json_get(value, *step);
	return value;
}

static inline double number_at(const cJSON *value, const char *path)
{
	return cJSON_GetNumberValue(at(value, path));
}

static inline const char *text_at(const cJSON *value, const char *path)
{
	return cJSON_GetStringValue(at(value, path));
}

static inline bool mentions(const cJSON *value, const char *words)
{
	g_autofree char *text = cJSON_PrintUnformatted(value);
	return text && strstr(text, words);
}

static inline char *printed_by(void (*print)(FILE *, const void *), const void *data)
{
	char *text = NULL;
	size_t size = 0;
	FILE *file = open_memstream(&text, &size);
	print(file, data);
	fclose(file);
	return text;
}

/* A successful run of that length; `more` adds or replaces members, and is taken. */
static inline struct run *run_of(double seconds, cJSON *more)
{
	g_autoptr(cJSON) members =
		json("{'status': 0, 'window': {'kind': 'markers', 'count': 1, 'seconds': %.17g}}",
		     seconds);
	const cJSON *member;
	cJSON_ArrayForEach(member, more)
		json_set(members, member->string, cJSON_Duplicate(member, true));
	cJSON_Delete(more);
	migrate_run(members);
	struct run *run = model_new(run);
	model_from_json(run, run, members);
	return run;
}

/* Adds a stack such as "main;work"; every frame is at line 7 of "source/program.c". */
static inline void add_stack(struct call_tree *tree, const char *stack, double weight)
{
	g_auto(GStrv) names = g_strsplit(stack, ";", -1);
	uint32_t node = CALL_TREE_ROOT;
	for (char **name = names; *name; name++)
		node = call_tree_child(
			tree, node,
			call_tree_frame(tree, &(struct frame){ *name, "source/program.c", 7 }));
	call_tree_add(tree, node, weight);
}

static inline struct call_tree *tree_of(const char *stack, double weight)
{
	struct call_tree *tree = call_tree_new();
	add_stack(tree, stack, weight);
	return tree;
}

typedef struct {
	struct plan *plan;
	struct store *store;
	cJSON *finished;
} Sweep;

static inline void sweep_close(Sweep *sweep)
{
	g_clear_pointer(&sweep->finished, cJSON_Delete);
	g_clear_pointer(&sweep->store, store_free);
	g_clear_pointer(&sweep->plan, plan_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_close)

/* Without a store if that is refused. */
static inline Sweep sweep_try(const char *arguments, GError **error)
{
	g_autofree char *line = g_strconcat("shumai-exec ", arguments, NULL);
	g_auto(GStrv) argv = NULL;
	int argc = 0;
	g_assert_true(g_shell_parse_argv(line, &argc, &argv, NULL));
	g_autoptr(GError) mistake = NULL;
	struct plan *plan = plan_from_arguments(argc, argv, false, &mistake);
	g_assert_no_error(mistake);
	return (Sweep){ plan, store_open(plan, error) };
}

G_GNUC_PRINTF(1, 2) static inline Sweep sweep_open(const char *format, ...)
{
	va_list list;
	va_start(list, format);
	g_autofree char *arguments = g_strdup_vprintf(format, list);
	va_end(list);
	g_autoptr(GError) error = NULL;
	Sweep sweep = sweep_try(arguments, &error);
	g_assert_no_error(error);
	return sweep;
}

static inline const struct configuration *configuration_of(const Sweep *sweep)
{
	return sweep->plan->configurations->pdata[0];
}

static inline struct result *result_of(const Sweep *sweep)
{
	return store_results(sweep->store)->items[0];
}

/* Takes the run and the trees. */
static inline void sweep_add(const Sweep *sweep, int threads, struct run *run,
			     struct call_tree *cpu, struct call_tree *wait)
{
	g_autoptr(GError) error = NULL;
	bool first = !store_results(sweep->store)->len;
	store_add_run(sweep->store, configuration_of(sweep), threads, run,
		      &(struct run_profiles){ cpu, wait }, &error);
	g_assert_no_error(error);
	/* What follows must not depend on the machine that runs the test. */
	if (first) {
		struct environment *env = &result_of(sweep)->env;
		env->usable_cpus = env->cores = NAN;
		text_set(&env->governor, NULL);
	}
	g_clear_pointer(&cpu, call_tree_free);
	g_clear_pointer(&wait, call_tree_free);
}

static inline void sweep_add_plain(const Sweep *sweep, int threads, double seconds, cJSON *more)
{
	sweep_add(sweep, threads, run_of(seconds, more), NULL, NULL);
}

/* The first result, as JSON that the sweep owns. */
static inline cJSON *sweep_finish(Sweep *sweep)
{
	g_autoptr(GError) error = NULL;
	store_finish(sweep->store, &error);
	g_assert_no_error(error);
	cJSON_Delete(sweep->finished);
	return sweep->finished = model_to_json(result, result_of(sweep));
}

static inline int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			       G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

static inline void run_in_scratch(const void *test)
{
	g_autofree char *scratch = g_dir_make_tmp("shumai-results-XXXXXX", NULL);
	g_assert_no_errno(chdir(scratch));
	((void (*)(void))test)();
	g_assert_no_errno(chdir("/"));
	g_assert_no_errno(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

/* The test starts in an empty folder. */
#define ADD_TEST(group, test) g_test_add_data_func("/" group "/" #test, test, run_in_scratch)

#endif
