#include "store/environment_git.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	TIMEOUT_MS = 2000,
	ENOUGH_BYTES = 4096,
};

static char *repository_around(const char *folder)
{
	char *root = g_strdup(folder);
	for (char *slash; (slash = strrchr(root, '/')) && slash[1]; *slash = '\0') {
		g_autofree char *marker = g_build_filename(root, ".git", NULL);
		if (g_file_test(marker, G_FILE_TEST_EXISTS))
			return root;
	}
	g_free(root);
	return NULL;
}

/* NULL if git writes nothing, or pauses for longer than the timeout. */
static char *read_start(int fd)
{
	char text[ENOUGH_BYTES];
	size_t length = 0;
	for (ssize_t size = 1; size > 0 && length < sizeof(text); length += MAX(size, 0)) {
		if (poll(&(struct pollfd){ fd, POLLIN }, 1, TIMEOUT_MS) <= 0)
			return NULL;
		size = read(fd, text + length, sizeof(text) - length);
	}
	return length ? g_strndup(text, length) : NULL;
}

/* The start of git's output. The options keep git from writing files and starting a daemon. */
static char *ask_git(const char *root, const char *question)
{
	g_autofree char *quoted = g_shell_quote(root);
	g_autofree char *line = g_strdup_printf(
		"git -C %s --no-optional-locks -c core.fsmonitor=false %s", quoted, question);
	g_auto(GStrv) argv = NULL;
	/* In a git hook, these would name another repository. */
	static const char *const redirections[] = { "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE" };
	g_auto(GStrv) env = g_get_environ();
	for (size_t i = 0; i < G_N_ELEMENTS(redirections); i++)
		env = g_environ_unsetenv(env, redirections[i]);
	GSpawnFlags flags =
		G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD;
	GPid pid;
	int output;
	if (!g_shell_parse_argv(line, NULL, &argv, NULL) ||
	    !g_spawn_async_with_pipes(NULL, argv, env, flags, NULL, NULL, &pid, NULL, &output, NULL,
				      NULL))
		return NULL;
	char *answer = read_start(output);
	close(output);
	if (waitpid(pid, NULL, WNOHANG) == 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return answer;
}

/* In porcelain v2, headers start with # and every other line is a changed file. */
static gboolean lists_changes(const char *status)
{
	for (const char *end = status; (end = strchr(end, '\n')) && end[1]; end++)
		if (end[1] != '#')
			return TRUE;
	return FALSE;
}

static struct repository *read_repository(const char *root, gboolean look_for_changes)
{
	static const char header[] = "# branch.oid ";
	g_autofree char *status = look_for_changes
					  ? ask_git(root, "status --porcelain=v2 --branch "
							  "--no-ahead-behind --untracked-files=no")
					  : NULL;
	gboolean has_status = status && g_str_has_prefix(status, header);
	g_autofree char *head = has_status ? g_strdup(status + strlen(header))
					   : ask_git(root, "rev-parse --verify --quiet HEAD");
	size_t digits = head ? strspn(head, "0123456789abcdef") : 0;

	struct repository *git = model_new(repository);
	text_set(&git->root, root);
	if (digits)
		git->commit = g_strndup(head, digits);
	else
		reason_set(&git->unavailable, "commit", REASON_FAILED,
			   "git is missing or refuses this repository, or it has no commit yet");
	if (has_status)
		git->dirty = lists_changes(status);
	else if (look_for_changes)
		reason_set(&git->unavailable, "dirty", REASON_FAILED,
			   "git status failed, or took over 2 s");
	else
		reason_set(&git->unavailable, "dirty", REASON_SWITCHED_OFF,
			   "only rank 0 looks for changes");
	return git;
}

const struct repository *environment_git(const char *folder, bool look_for_changes)
{
	static GHashTable *known;
	if (!known)
		known = g_hash_table_new(g_str_hash, g_str_equal);

	g_autofree char *root = repository_around(folder);
	if (!root)
		return NULL;
	struct repository *git = g_hash_table_lookup(known, root);
	if (!git)
		g_hash_table_insert(known, g_strdup(root),
				    git = read_repository(root, look_for_changes));
	return git;
}
