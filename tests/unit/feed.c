/* The limits on replaying a piped input. A process has one input, so each case runs in its own. */
#include "target/feed.h"

#include <sys/wait.h>
#include <unistd.h>

/* Returns the error, if the script's input was cut short. `writer` is a command, or NULL. */
static GError *feed_script(const char *writer, const char *script)
{
	int ends[2];
	g_assert_cmpint(pipe(ends), ==, 0);
	if (writer)
		g_spawn_async_with_fds(NULL, (char *[]){ (char *)writer, NULL }, NULL,
				       G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, -1, ends[1], -1,
				       NULL);
	dup2(ends[0], STDIN_FILENO);
	struct feed *feed = feed_new((struct feed_limits){ 1 << 20, 0.1 }, NULL);
	GPid target;
	g_assert_true(g_spawn_async_with_fds(
		NULL, (char *[]){ "/bin/sh", "-c", (char *)script, NULL }, NULL,
		G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &target, feed_fd(feed), -1, -1, NULL));
	feed_start(feed, target);
	waitpid(target, NULL, 0);
	feed_free(feed);
	GError *error = NULL;
	feed_check(&error);
	return error;
}

static const struct feed_case {
	const char *name, *writer, *script, *error;
} cases[] = {
	{ "/feed/endless", "yes", "cat >/dev/null", "is over 1.0" },
	{ "/feed/silent/read", NULL, "cat | wc -c >/dev/null", "given nothing for 0.1 s" },
	{ "/feed/silent/slept_through", NULL, "sleep 0.4" },
	{ "/feed/silent/read_beside_work", NULL,
	  "exec 3<&0; cat <&3 & timeout 0.4 sh -c 'while :; do :; done'; kill $!" },
};

static void check(const void *data)
{
	const struct feed_case *one = data;
	if (!g_test_subprocess()) {
		g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
		g_test_trap_assert_passed();
		return;
	}
	g_autoptr(GError) error = feed_script(one->writer, one->script);
	if (one->error)
		g_assert_true(error && strstr(error->message, one->error));
	else
		g_assert_no_error(error);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		g_test_add_data_func(cases[i].name, &cases[i], check);
	return g_test_run();
}
