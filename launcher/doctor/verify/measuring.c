#include "doctor/verify/measuring.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "store/result.h"
#include "target/guardian.h"
#include "target/leftovers.h"

/* Other variables are left out, since a job's variables would make the run a rank or a shard. */
static GStrv kept_environment(void)
{
	static const char *const kept[] = { "SHUMAI_SYSFS=", "LIBPFM_",
					    "LD_LIBRARY_PATH=", "TMPDIR=", "ASAN_OPTIONS=" };
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
	g_auto(GStrv) all = g_get_environ();
	for (char **variable = all; *variable; variable++) {
		for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
			if (g_str_has_prefix(*variable, kept[i]))
				g_strv_builder_add(variables, *variable);
		}
	}
	return g_strv_builder_end(variables);
}

static void end_with_parent(void *parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(1);
}

static bool launch(const char *output, const char *const *options, const char *workload,
		   GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return false;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_addv(words, (const char *[]){ self, "-o", output, "-F", "0", "--no-waits",
						     "--timeout", "60", NULL });
	g_strv_builder_addv(words, (const char **)options);
	g_strv_builder_addv(words,
			    (const char *[]){ "--", self, "doctor", "--workload", workload, NULL });
	g_auto(GStrv) argv = g_strv_builder_end(words), environment = kept_environment();
	g_autofree char *said = NULL;
	int status;
	if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, end_with_parent,
			  GINT_TO_POINTER(getpid()), NULL, &said, &status, error))
		return false;
	if (status == 0)
		return true;
	const char *complaint = strstr(said, "shumai-exec: ");
	return FAIL(error, "the run ended with status %d%s%.*s",
		    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		    complaint ? "; " : "", complaint ? (int)strcspn(complaint, "\n") : 0,
		    complaint ? complaint : "");
}

static struct metrics *load_run(const char *output, GError **error)
{
	g_autoptr(Folder) folder = folder_open(output, error);
	g_auto(Results) results = { 0 };
	if (!folder || !results_load(folder, &results, error))
		return NULL;
	const struct point *point = result_point(results.items[0], 0);
	if (point && point->runs.len)
		return model_copy(metrics, &point->runs.items[0]->metrics);
	(void)FAIL(error, "the result holds no run");
	return NULL;
}

struct metrics *measure_workload(const char *const *options, const char *workload, uint64_t size,
				 GError **error)
{
	guardian_start();
	g_autofree char *output = temporary_folder_make(error);
	if (!output)
		return NULL;
	g_autofree char *name_and_size = g_strdup_printf("%s=%" PRIu64, workload, size);
	struct metrics *run =
		launch(output, options, name_and_size, error) ? load_run(output, error) : NULL;
	temporary_folder_remove(output);
	return run;
}
