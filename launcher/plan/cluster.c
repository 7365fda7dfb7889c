#include "plan/cluster.h"

#include "base/error.h"

#include <limits.h>
#include <unistd.h>

#define DEFAULT_PARENT "shumai-results"

/* MPI launchers come before Slurm: inside an allocation they inherit its variables. */
static const struct launcher {
	const char *rank, *count;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" }, /* MPICH, Intel MPI, srun --mpi=pmi2 */
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
	{ "PMIX_RANK", "PMIX_SIZE" },
};

static int number_in(const char *variable, int fallback)
{
	const char *text = g_getenv(variable);
	gint64 number;
	bool valid = text && g_ascii_string_to_signed(text, 10, 0, INT_MAX, &number, NULL);
	return valid ? (int)number : fallback;
}

/* A batch script, and salloc's shell, are task 0 too, but of no ordinary step. */
static bool is_batch_script(void)
{
	return number_in("SLURM_PROCID", -1) == 0 && g_getenv("SLURM_JOB_ID") &&
	       number_in("SLURM_STEP_ID", -1) < 0;
}

static bool is_under_mpirun(void)
{
	return g_getenv("OMPI_COMM_WORLD_RANK") || g_getenv("MPI_LOCALRANKID");
}

/*
 * The shell of `srun --pty` is task 0 of a step, and what is typed into it is no rank. A step that
 * is started from there inherits SLURM_PTY_PORT, but its tasks have no terminal.
 */
static bool is_typed_in_slurm_shell(void)
{
	pid_t task = number_in("SLURM_TASK_PID", 0);
	if (!g_getenv("SLURM_PTY_PORT") || number_in("SLURM_PROCID", -1) != 0 || task == getpid() ||
	    is_under_mpirun() || g_getenv("MV2_COMM_WORLD_RANK"))
		return false;
	g_autofree char *link = g_strdup_printf("/proc/%d/fd/0", task);
	g_autofree char *input = g_file_read_link(link, NULL);
	return !input || g_str_has_prefix(input, "/dev/pts/");
}

void cluster_find_rank(struct plan *plan)
{
	if (is_typed_in_slurm_shell())
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(launchers) && plan->rank < 0; i++) {
		bool is_slurm = g_str_has_prefix(launchers[i].rank, "SLURM");
		if (number_in(launchers[i].rank, -1) < 0 || (is_slurm && is_batch_script()))
			continue;
		plan->rank = number_in(launchers[i].rank, -1);
		plan->rank_count = number_in(launchers[i].count, number_in("SLURM_NTASKS", 0));
	}
}

/* Slurm lists the nodes in order: "4(x2),3" is two nodes with four tasks, and one with three. */
static int slurm_tasks_on_node(void)
{
	const char *list = g_getenv("SLURM_STEP_TASKS_PER_NODE");
	g_auto(GStrv) entries = g_strsplit(list ? list : "", ",", -1);
	gint64 node = number_in("SLURM_NODEID", 0);
	for (char **entry = entries; *entry; entry++) {
		char *rest;
		gint64 tasks = g_ascii_strtoll(*entry, &rest, 10);
		gint64 nodes =
			g_str_has_prefix(rest, "(x") ? g_ascii_strtoll(rest + 2, NULL, 10) : 1;
		if (node < nodes)
			return (int)CLAMP(tasks, 0, INT_MAX);
		node -= MAX(nodes, 0);
	}
	return 0;
}

unsigned cluster_ranks_on_node(void)
{
	static const char *const counts[] = { "OMPI_COMM_WORLD_LOCAL_SIZE",
					      "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS" };
	struct plan plan = { .rank = -1 };
	cluster_find_rank(&plan);
	int ranks = plan.rank < 0;
	for (size_t i = 0; i < G_N_ELEMENTS(counts) && !ranks; i++)
		ranks = number_in(counts[i], 0);
	if (!ranks)
		ranks = slurm_tasks_on_node();
	return ranks ? ranks : CLAMP(plan.rank_count, 1, sysconf(_SC_NPROCESSORS_ONLN));
}

bool cluster_find_shard(struct plan *plan, GError **error)
{
	gint64 task = number_in("SLURM_ARRAY_TASK_ID", -1);
	if (task < 0)
		return true;
	gint64 first = number_in("SLURM_ARRAY_TASK_MIN", 0);
	gint64 step = number_in("SLURM_ARRAY_TASK_STEP", 1);
	gint64 last = number_in("SLURM_ARRAY_TASK_MAX", -1);
	gint64 count =
		number_in("SLURM_ARRAY_TASK_COUNT", step ? (int)((last - first) / step + 1) : 0);
	bool regular = step > 0 && task >= first && (task - first) % step == 0 &&
		       (task - first) / step < count &&
		       (last < 0 || last == first + (count - 1) * step);
	if (!regular)
		return FAIL(error, "the tasks of this Slurm array are not evenly spaced, so "
				   "SLURM_ARRAY_TASK_ID names no shard; give --shard I/N");
	plan->shard = (int)((task - first) / step);
	plan->shard_count = (int)count;
	return true;
}

/* What all ranks of one launch share, and no other launch has. */
static char *launch_name(void)
{
	/* Under mpirun, Slurm's step is that of its daemons, which the first node lacks. */
	const char *job = g_getenv("SLURM_JOB_ID"), *step = g_getenv("SLURM_STEP_ID");
	if (!is_under_mpirun() && job && step)
		return g_strdup_printf("job-%s.%s", job, step);
	const char *space = g_getenv("PMIX_NAMESPACE");
	if (space)
		return g_strdup_printf("mpi-%s", space);
	return job ? g_strdup_printf("job-%s", job) : NULL;
}

/*
 * The time sorts the folders. The random part keeps launches apart that read the same time, which
 * a process ID would not do for hosts or containers that share a file system.
 */
char *fresh_default_folder(const char *suffix)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%Y-%m-%d_%H-%M-%S.%f");
	return g_strdup_printf(DEFAULT_PARENT "/%s-%08x%s", time, g_random_int(), suffix);
}

static char *default_folder(const struct plan *plan)
{
	const char *array = g_getenv("SLURM_ARRAY_JOB_ID");
	if (plan->shard >= 0 && array)
		return g_strdup_printf(DEFAULT_PARENT "/job-%s/shard-%d", array, plan->shard);
	if (plan->rank >= 0 && plan->rank_count != 1) {
		g_autofree char *launch = launch_name();
		return launch ? g_build_filename(DEFAULT_PARENT, g_strdelimit(launch, "/", '_'),
						 NULL)
			      : NULL;
	}
	return fresh_default_folder("");
}

bool cluster_place_output(struct plan *plan, GError **error)
{
	if (!plan->output && !(plan->output = default_folder(plan)))
		return FAIL(error,
			    "this MPI launcher gives its ranks no common name for the result "
			    "folder; give one with --output");
	if (plan->rank >= 0) {
		g_autofree char *shared = plan->output;
		g_autofree char *own = g_strdup_printf("rank-%d", plan->rank);
		plan->output = g_build_filename(shared, own, NULL);
	}
	return true;
}
