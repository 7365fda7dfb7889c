#include "store/environment.h"

#include "plan/program.h"
#include "store/environment_parts.h"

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

static cJSON *machine_of(const char *pid)
{
	static GHashTable *known;
	if (!known)
		known = g_hash_table_new(g_str_hash, g_str_equal);

	cJSON *env = g_hash_table_lookup(known, pid);
	if (!env) {
		env = cJSON_CreateObject();
		environment_add_system(env, "", pid);
		environment_add_cpu(env, "", pid);
		json_set_text(env, "shumai_version", SHUMAI_VERSION);
		g_hash_table_insert(known, g_strdup(pid), env);
	}
	return cJSON_Duplicate(env, true);
}

cJSON *environment_machine(void)
{
	return machine_of("self");
}

static void add_variables(cJSON *env, GStrv variables)
{
	cJSON *kept = json_object(env, "variables");
	for (size_t i = 0; i < G_N_ELEMENTS(performance_variables); i++) {
		const char *value = g_environ_getenv(variables, performance_variables[i]);
		if (value)
			json_set_text(kept, performance_variables[i], value);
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
static void add_repositories(cJSON *env, const struct plan *plan, const char *folder)
{
	cJSON *binary = json_get(env, "binary");
	const char *program = json_text(binary, "path");
	g_autofree char *home = program ? g_path_get_dirname(program) : NULL;
	g_autofree char *working = realpath(folder, NULL);
	cJSON *here = working ? environment_git(working, plan->rank <= 0) : NULL;
	g_autoptr(cJSON) there = home ? environment_git(home, plan->rank <= 0) : NULL;
	if (!here)
		here = g_steal_pointer(&there);
	if (there && !cJSON_Compare(here, there, true))
		json_set(binary, "git", g_steal_pointer(&there));
	json_set(env, "git", here ? here : cJSON_CreateNull());
}

/* Its arguments are left out: unlike a command that the user gave us, they may be secret. */
static cJSON *describe_attached(const struct plan *plan)
{
	g_autofree char *pid = g_strdup_printf("%d", plan->pid);
	g_autofree char *link = g_strconcat("/proc/", pid, "/exe", NULL);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *folder = g_strconcat("/proc/", pid, "/cwd", NULL);
	g_auto(GStrv) variables = variables_of_process(pid);
	cJSON *env = machine_of(pid);
	add_variables(env, variables);
	cJSON_AddNullToObject(env, "command");
	json_set(env, "binary", environment_binary(link, path));
	add_repositories(env, plan, folder);
	return env;
}

static void add_binary(cJSON *env, const struct configuration *configuration, int threads)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *first = program_find(configuration, threads, &error);
	if (!first) {
		fact_take_text(env, "binary", NULL, error->message);
		return;
	}
	g_autofree char *wrapped = program_behind_wrapper(configuration, threads);
	const char *path = wrapped ? wrapped : first;
	g_autofree char *real = realpath(path, NULL);
	json_set(env, "binary", environment_binary(path, real ? real : path));
}

cJSON *environment_describe(const struct plan *plan, const struct configuration *configuration)
{
	if (plan->pid)
		return describe_attached(plan);

	/* Not the first that runs here: every shard must describe the same binary. */
	const GArray *counts = configuration->settings.threads;
	int threads = counts->len ? g_array_index(counts, int, 0) : 0;
	g_auto(GStrv) variables =
		configuration_environment(configuration, threads ? EACH_THREAD_COUNT : 0);
	cJSON *env = environment_machine();
	add_variables(env, variables);
	json_set(env, "command",
		 cJSON_Duplicate(json_get(configuration->description, "command"), true));
	add_binary(env, configuration, threads);
	add_repositories(env, plan, configuration->cwd ? configuration->cwd : ".");
	return env;
}
