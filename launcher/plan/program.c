#include "plan/program.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "/bin:/usr/bin"

/* ".." is left for the kernel, which knows about links. */
static char *as_target_sees(const struct configuration *configuration, const char *path)
{
	const char *cwd = configuration->cwd ? configuration->cwd : "";
	if (g_path_is_absolute(path))
		return g_strdup(path);
	g_autofree char *here = g_path_is_absolute(cwd) ? g_strdup("") : g_get_current_dir();
	return g_build_filename(here, cwd, g_str_has_prefix(path, "./") ? path + 2 : path, NULL);
}

/* 0, or the errno that exec would give. */
static int obstacle_to_running(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return access(path, X_OK) == 0 ? 0 : errno;
}

static char *search_path(const struct configuration *configuration, int threads, const char *name,
			 int *obstacle)
{
	g_auto(GStrv) env = configuration_environment(configuration, threads);
	const char *listed = g_environ_getenv(env, "PATH");
	g_auto(GStrv) folders = g_strsplit(listed ? listed : DEFAULT_PATH, ":", -1);
	*obstacle = ENOENT;
	for (char **folder = folders; *name && *folder; folder++) {
		g_autofree char *relative = g_build_filename(*folder, name, NULL);
		g_autofree char *path = as_target_sees(configuration, relative);
		int here = obstacle_to_running(path);
		if (!here)
			return g_steal_pointer(&path);
		if (here == EACCES && g_file_test(path, G_FILE_TEST_EXISTS))
			*obstacle = EACCES;
	}
	return NULL;
}

static const char *advice_for(const struct configuration *configuration, const char *name,
			      int obstacle)
{
	g_autofree char *beside = as_target_sees(configuration, name);
	if (g_str_has_suffix(name, ".toml"))
		return "; to run a config, put -c before it";
	if (obstacle == EACCES)
		return "; is it executable (chmod +x)?";
	if (obstacle != ENOENT)
		return "";
	if (!strchr(name, '/') && g_file_test(beside, G_FILE_TEST_IS_REGULAR))
		return "; it is in the working folder, so put ./ before it";
	if (*name && strspn(name, "0123456789,") == strlen(name))
		return "; write a list with commas and no spaces, as in -t 1,2,4";
	if (g_str_equal(name, "record") || g_str_equal(name, "run"))
		return "; measuring needs no subcommand: shumai-exec [OPTIONS] COMMAND";
	if (strchr(name, '='))
		return "; set variables with `env`, or under \"env\" in a config";
	if (strpbrk(name, " ~$"))
		return "; no shell splits or expands the command";
	return "";
}

static char *locate(const struct configuration *configuration, int threads, const char *name,
		    int *obstacle)
{
	if (!strchr(name, '/'))
		return search_path(configuration, threads, name, obstacle);
	g_autofree char *path = as_target_sees(configuration, name);
	*obstacle = obstacle_to_running(path);
	return *obstacle ? NULL : g_steal_pointer(&path);
}

char *program_of(const struct configuration *configuration, int threads, GStrv command,
		 GError **error)
{
	int obstacle;
	char *path = locate(configuration, threads, command[0], &obstacle);
	if (path)
		return path;
	const char *advice = advice_for(configuration, command[0], obstacle);
	if (obstacle == ENOENT)
		g_set_error(error, SHUMAI_ERROR,
			    *advice ? ERROR_FILE_MISSING : ERROR_UNKNOWN_COMMAND,
			    "%s: command not found%s", command[0], advice);
	else
		g_set_error(error, SHUMAI_ERROR, ERROR_CANNOT_RUN, "%s: %s%s", command[0],
			    g_strerror(obstacle), advice);
	return NULL;
}

char *program_find(const struct configuration *configuration, int threads, GError **error)
{
	g_auto(GStrv) command = configuration_command(configuration, threads);
	return program_of(configuration, threads, command, error);
}

static bool is_wrapper(const char *path)
{
	static const char *const wrappers[] = { "env",	   "taskset", "numactl", "nice",
						"ionice",  "chrt",    "setarch", "stdbuf",
						"timeout", "nohup",   "prlimit", "hwloc-bind",
						"mpirun",  "mpiexec", "srun",	 NULL };
	g_autofree char *name = g_path_get_basename(path);
	return g_strv_contains(wrappers, name);
}

char *program_behind_wrapper(const struct configuration *configuration, int threads)
{
	g_auto(GStrv) command = configuration_command(configuration, threads);
	for (char **word = command + 1; is_wrapper(command[0]) && *word; word++) {
		int obstacle;
		char *path =
			is_wrapper(*word) ? NULL : locate(configuration, threads, *word, &obstacle);
		if (path)
			return path;
	}
	return NULL;
}

static bool check_configuration(const struct configuration *configuration, GError **error)
{
	if (configuration->cwd && !g_file_test(configuration->cwd, G_FILE_TEST_IS_DIR)) {
		(void)FAIL(error,
			   "there is no folder %s; a relative path starts where shumai-exec runs",
			   configuration->cwd);
		configuration_blame(configuration, "cwd", error);
		return false;
	}
	g_autofree char *path = program_find(
		configuration, g_array_index(configuration->thread_counts, int, 0), error);
	if (!path)
		configuration_blame(configuration, "command", error);
	return path != NULL;
}

bool program_check_all(const struct plan *plan, GError **error)
{
	for (size_t i = 0; !plan->pid && i < plan->configurations->len; i++) {
		const struct configuration *configuration = plan->configurations->pdata[i];
		if (!configuration->settings.setup && !check_configuration(configuration, error))
			return false;
	}
	return true;
}
