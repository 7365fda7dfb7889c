#include "store/environment.h"

#include "base/json.h"
#include "plan/program.h"
#include "store/environment_binary.h"
#include "store/environment_git.h"
#include "store/environment_machine.h"

#include <stdlib.h>
#include <string.h>

/*
 * The only variables that are recorded. They are named in full, and those that hold a runtime's
 * free-form options (JAVA_TOOL_OPTIONS, NODE_OPTIONS) are left out: passwords live there too.
 */
static const char *const performance_variables[] = {
	"LD_PRELOAD",
	"LD_LIBRARY_PATH",
	"LD_BIND_NOW",
	"GLIBC_TUNABLES",
	"LANG",
	"LC_ALL",
	"MALLOC_ARENA_MAX",
	"MALLOC_CONF",
	"MALLOC_MMAP_THRESHOLD_",
	"MALLOC_TRIM_THRESHOLD_",
	"MALLOC_TOP_PAD_",
	"MALLOC_PERTURB_",
	"TCMALLOC_RELEASE_RATE",
	"TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES",
	"OMP_NUM_THREADS",
	"OMP_PROC_BIND",
	"OMP_PLACES",
	"OMP_SCHEDULE",
	"OMP_DYNAMIC",
	"OMP_WAIT_POLICY",
	"OMP_STACKSIZE",
	"OMP_THREAD_LIMIT",
	"OMP_MAX_ACTIVE_LEVELS",
	"GOMP_CPU_AFFINITY",
	"GOMP_SPINCOUNT",
	"KMP_AFFINITY",
	"KMP_BLOCKTIME",
	"KMP_HW_SUBSET",
	"MKL_NUM_THREADS",
	"MKL_DYNAMIC",
	"MKL_ENABLE_INSTRUCTIONS",
	"OPENBLAS_NUM_THREADS",
	"OPENBLAS_CORETYPE",
	"BLIS_NUM_THREADS",
	"RAYON_NUM_THREADS",
	"TOKIO_WORKER_THREADS",
	"JULIA_NUM_THREADS",
	"UV_THREADPOOL_SIZE",
	"GOMAXPROCS",
	"GOGC",
	"GOMEMLIMIT",
	"GODEBUG",
	"PYTHONHASHSEED",
	"PYTHONMALLOC",
	"PYTHONOPTIMIZE",
	"PYTHON_GIL",
	"CUDA_VISIBLE_DEVICES",
	"OMPI_MCA_btl",
	"OMPI_MCA_pml",
	"UCX_TLS",
};

const struct environment *environment_machine(void)
{
	static struct environment *machine;
	if (!machine)
		machine = environment_read_machine("", "self");
	return machine;
}

static void add_variables(struct environment *env, GStrv variables)
{
	for (size_t i = 0; i < G_N_ELEMENTS(performance_variables); i++) {
		const char *value = g_environ_getenv(variables, performance_variables[i]);
		if (value)
			text_set(&map_item(named_text, &env->variables, performance_variables[i])
					  ->text,
				 value);
	}
}

static GStrv variables_of_process(const char *pid)
{
	g_autofree char *path = g_strconcat("/proc/", pid, "/environ", NULL);
	g_autofree char *all = NULL;
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
	gsize size = 0;
	g_file_get_contents(path, &all, &size, NULL);
	for (size_t at = 0; at < size; at += strlen(all + at) + 1)
		g_strv_builder_add(variables, all + at);
	return g_strv_builder_end(variables);
}

/* The repository that the target runs in; its binary's is noted too where that is another. */
static void add_repositories(struct environment *env, const struct plan *plan, const char *folder)
{
	g_autofree char *home = env->binary.path ? g_path_get_dirname(env->binary.path) : NULL;
	g_autofree char *working = realpath(folder, NULL);
	const struct repository *here = working ? environment_git(working, plan->rank <= 0) : NULL;
	const struct repository *there = home ? environment_git(home, plan->rank <= 0) : NULL;
	if (here || there)
		model_assign(repository, &env->git, here ? here : there);
	if (here && there && here != there)
		model_assign(repository, &env->binary.git, there);
}

/* An attached process's arguments are left out: the user did not give them, so may be secret. */
static struct environment *describe_attached(const struct plan *plan)
{
	g_autofree char *pid = g_strdup_printf("%d", plan->pid);
	g_autofree char *link = g_strconcat("/proc/", pid, "/exe", NULL);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *folder = g_strconcat("/proc/", pid, "/cwd", NULL);
	g_auto(GStrv) variables = variables_of_process(pid);
	static struct environment *machine;
	if (!machine)
		machine = environment_read_machine("", pid);
	struct environment *env = model_copy(environment, machine);
	add_variables(env, variables);
	environment_add_binary(env, link, path);
	add_repositories(env, plan, folder);
	return env;
}

static void add_binary(struct environment *env, const struct configuration *configuration,
		       int threads)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *first = program_find(configuration, threads, &error);
	if (!first) {
		reason_set(&env->unavailable, "binary", REASON_FAILED, error->message);
		return;
	}
	g_autofree char *wrapped = program_behind_wrapper(configuration, threads);
	const char *path = wrapped ? wrapped : first;
	g_autofree char *real = realpath(path, NULL);
	environment_add_binary(env, path, real ? real : path);
}

struct environment *environment_describe(const struct plan *plan,
					 const struct configuration *configuration)
{
	if (plan->pid)
		return describe_attached(plan);

	/* The first thread count of the whole sweep, so that every shard describes one binary. */
	const GArray *counts = configuration->settings.threads;
	int threads = counts->len ? g_array_index(counts, int, 0) : 0;
	g_auto(GStrv) variables =
		configuration_environment(configuration, threads ? EACH_THREAD_COUNT : 0);
	struct environment *env = model_copy(environment, environment_machine());
	add_variables(env, variables);
	env->command = cJSON_Duplicate(json_get(configuration->description, "command"), true);
	add_binary(env, configuration, threads);
	add_repositories(env, plan, configuration->cwd ? configuration->cwd : ".");
	return env;
}
