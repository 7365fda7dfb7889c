#include "target/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char OWN_INPUT[] = "/proc/self/fd/0";

/* 0 if there is no input to read. nohup gives one that is open only for writing. */
static mode_t input_type(void)
{
	struct stat status;
	bool is_readable = fstat(STDIN_FILENO, &status) == 0 &&
			   (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_WRONLY;
	return is_readable ? status.st_mode & S_IFMT : 0;
}

static bool can_reopen(mode_t type)
{
	return (S_ISREG(type) || S_ISBLK(type) || (S_ISCHR(type) && !isatty(STDIN_FILENO))) &&
	       access(OWN_INPUT, R_OK) == 0;
}

int input_open_anew(void)
{
	int fd = can_reopen(input_type()) ? open(OWN_INPUT, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return open("/dev/null", O_RDONLY | O_CLOEXEC);
	lseek(fd, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
	return fd;
}

bool input_needs_feed(void)
{
	mode_t type = input_type();
	return S_ISFIFO(type) || S_ISSOCK(type) || (S_ISREG(type) && !can_reopen(type));
}

bool input_is_read_once(void)
{
	return input_needs_feed() || isatty(STDIN_FILENO);
}
