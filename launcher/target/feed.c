#include "target/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "target/family.h"

#define REMEDY "save the input to a file, and redirect it from there"

enum {
	CHUNK_SIZE = 64 << 10,
	/* An end of the input that comes sooner than this has held nobody up. */
	NOTABLE_WAIT_US = 20000,
};

/* What is known of our input. `lock` guards what the launcher's own thread reads. */
static struct {
	GMutex lock;
	bool is_described;
	int fd; /* of the record, or -1 */
	off_t start, length;
	bool is_whole;
	off_t furthest_read; /* by any target */
	char *problem;
} record = { .fd = -1 };

struct feed {
	struct feed_limits limits;
	int target_end, our_end, stop_fd;
	pid_t target;
	GThread *thread;
	off_t written;
	bool end_was_late;
};

/* Takes the text. Returns false. */
static bool give_up(char *problem)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&record.lock);
	record.problem = problem;
	return false;
}

static bool give_up_for(const char *step)
{
	return give_up(g_strdup_printf(
		"cannot %s the standard input, which every run must get: %s; " REMEDY, step,
		g_strerror(errno)));
}

/* 1 if the descriptor is ready, 0 after the timeout, and -1 if the run is over. */
static int wait_for(const struct feed *feed, int fd, short events, int timeout_ms)
{
	struct pollfd watched[] = { { feed->stop_fd, POLLIN }, { fd, events } };
	int ready = TEMP_FAILURE_RETRY(poll(watched, 2, timeout_ms));
	return ready < 0 || watched[0].revents ? -1 : ready;
}

/* A target that reads in one thread and works in another is not held up, so its CPU time counts. */
static bool wait_for_input(const struct feed *feed)
{
	uint64_t cpu_at_last_look = UINT64_MAX;
	int ready, look_ms = (int)(feed->limits.patience * 1000 / 2);
	while (!(ready = wait_for(feed, STDIN_FILENO, POLLIN, look_ms))) {
		uint64_t cpu = family_waits_to_read(feed->target, feed->target_end) &&
					       !family_is_active(feed->target)
				       ? family_usage(feed->target).values[USAGE_CPU_NS]
				       : UINT64_MAX;
		if (cpu != UINT64_MAX && cpu == cpu_at_last_look)
			return give_up(g_strdup_printf(
				"the target waits for standard input, which has given nothing for "
				"%g s; add </dev/null if it needs none, or " REMEDY,
				feed->limits.patience));
		cpu_at_last_look = cpu;
	}
	return ready > 0;
}

/* A target that is at work has not waited for the end, and may never read. */
static bool note_end(struct feed *feed, gint64 waited_since)
{
	bool is_late = g_get_monotonic_time() - waited_since > NOTABLE_WAIT_US &&
		       (family_waits_to_read(feed->target, feed->target_end) ||
			!family_is_active(feed->target));
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&record.lock);
	feed->end_was_late = is_late;
	record.is_whole = true;
	return false;
}

/* Copies the start of our input to the target's pipe, and leaves it where it is. */
static ssize_t peek(const struct feed *feed)
{
	char start[PIPE_BUF];
	ssize_t size = recv(STDIN_FILENO, start, sizeof start, MSG_PEEK | MSG_DONTWAIT);
	if (size < 0 && errno == ENOTSOCK)
		return tee(STDIN_FILENO, feed->our_end, sizeof start, SPLICE_F_NONBLOCK);
	return size > 0 ? write(feed->our_end, start, size) : size;
}

/* A pipe of one page becomes writable only once it is empty, which shows that the target reads. */
static bool wait_for_reader(struct feed *feed)
{
	gint64 since = g_get_monotonic_time();
	if (!wait_for_input(feed))
		return false;
	int usual_size = fcntl(feed->our_end, F_GETPIPE_SZ);
	fcntl(feed->our_end, F_SETPIPE_SZ, PIPE_BUF);
	g_mutex_lock(&record.lock);
	ssize_t size = peek(feed);
	feed->written = MAX(size, 0);
	g_mutex_unlock(&record.lock);
	if (size <= 0)
		return note_end(feed, since);
	if (wait_for(feed, feed->our_end, POLLOUT, -1) < 0)
		return false;
	fcntl(feed->our_end, F_SETPIPE_SZ, usual_size);
	return true;
}

static bool create_record(void)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "shumai-input-XXXXXX", NULL);
	record.fd = mkostemp(path, O_CLOEXEC);
	return record.fd >= 0 ? unlink(path) == 0 : give_up_for("make a temporary file for");
}

static bool record_more(struct feed *feed)
{
	static char chunk[CHUNK_SIZE];
	gint64 since = g_get_monotonic_time();
	if (!wait_for_input(feed) || (record.fd < 0 && !create_record()))
		return false;
	ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
	if (size < 0)
		return errno == EAGAIN || errno == EINTR || give_up_for("read");
	if (!size)
		return note_end(feed, since);
	if (record.length + size > feed->limits.most_bytes) {
		g_autofree char *most =
			g_format_size_full(feed->limits.most_bytes, G_FORMAT_SIZE_IEC_UNITS);
		return give_up(g_strdup_printf(
			"the standard input is over %s, too much to keep for every run; " REMEDY,
			most));
	}
	for (ssize_t done = 0, more; done < size; done += more) {
		if ((more = write(record.fd, chunk + done, size - done)) < 0)
			return give_up_for("store");
	}
	record.length += size;
	return true;
}

static bool replay_more(struct feed *feed)
{
	if (wait_for(feed, feed->our_end, POLLOUT, -1) < 0)
		return false;
	loff_t offset = record.start + feed->written;
	g_mutex_lock(&record.lock);
	ssize_t size = splice(record.fd, &offset, feed->our_end, NULL,
			      record.length - feed->written, SPLICE_F_NONBLOCK);
	feed->written += MAX(size, 0);
	g_mutex_unlock(&record.lock);
	return size > 0 || (size < 0 && (errno == EAGAIN || give_up_for("pass on")));
}

static void *fill_pipe(void *argument)
{
	struct feed *feed = argument;
	bool more = !record.problem && (record.length || record.is_whole || wait_for_reader(feed));
	while (more)
		more = feed->written < record.length ? replay_more(feed)
						     : !record.is_whole && record_more(feed);
	close(feed->our_end);
	return NULL;
}

/* A file that we may read, but not open again, is its own record. */
static void describe_input(void)
{
	struct stat status;
	record.is_described = true;
	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	record.fd = STDIN_FILENO;
	record.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	record.furthest_read = record.length = MAX(status.st_size - record.start, 0);
	record.is_whole = true;
}

struct feed *feed_new(struct feed_limits limits, GError **error)
{
	if (!record.is_described)
		describe_input();
	int ends[2], stop_fd = eventfd(0, EFD_CLOEXEC);
	if (stop_fd < 0 || pipe2(ends, O_CLOEXEC) != 0) {
		(void)FAIL(error, "cannot open a pipe for the target's input: %s",
			   g_strerror(errno));
		close(stop_fd);
		return NULL;
	}
	return g_memdup2(&(struct feed){ limits, ends[0], ends[1], stop_fd }, sizeof(struct feed));
}

int feed_fd(const struct feed *feed)
{
	return feed->target_end;
}

void feed_start(struct feed *feed, pid_t target)
{
	feed->target = target;
	feed->thread = g_thread_new("input", fill_pipe, feed);
}

bool feed_check(GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&record.lock);
	return !record.problem || FAIL(error, "%s", record.problem);
}

bool feed_take_wait(struct feed *feed)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&record.lock);
	int unread = 0;
	ioctl(feed->target_end, FIONREAD, &unread);
	bool waited = feed->written - unread > record.furthest_read || feed->end_was_late;
	record.furthest_read = MAX(record.furthest_read, feed->written - unread);
	feed->end_was_late = false;
	return waited;
}

void feed_free(struct feed *feed)
{
	eventfd_write(feed->stop_fd, 1);
	if (feed->thread)
		g_thread_join(feed->thread);
	else
		close(feed->our_end);
	close(feed->target_end);
	close(feed->stop_fd);
	g_free(feed);
}
