/* Finding the file behind a mapping whose path no longer leads to it. */
#include <sys/stat.h>
#include <unistd.h>

#include "target/code.h"

/* Whether a mapping of that name, with the inode number of this program, is taken for it. */
static bool opens_as_program(const char *path)
{
	struct stat program;
	g_assert_cmpint(stat("/proc/self/exe", &program), ==, 0);
	struct symbolizer *symbolizer = symbolizer_new();
	struct code *code = code_new(symbolizer);
	struct mapping mapping = { .inode = program.st_ino, .path = (char *)path };
	int fd = code_open_mapped_file(code, getpid(), &mapping);
	if (fd >= 0)
		close(fd);
	code_free(code);
	symbolizer_free(symbolizer);
	return fd >= 0;
}

static void test_equal_inode_numbers(void)
{
	g_assert_true(opens_as_program("/gone/program (deleted)"));
	g_assert_false(opens_as_program("/memfd:code (deleted)"));
	g_assert_false(opens_as_program("/dev/zero (deleted)"));
	g_assert_false(opens_as_program("/SYSV00000000 (deleted)"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/mapped-files/equal-inode-numbers", test_equal_inode_numbers);
	return g_test_run();
}
