#include "target/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "target/input.h"

enum {
	CHUNK_SIZE = 64 << 10,
	/* A child that is left behind may write for ever; the target's own output ends sooner. */
	MOST_CHUNKS_AT_END = 256,
	ESCAPE = 0x1b,
};

enum escape_state {
	IN_TEXT,
	AFTER_ESCAPE,
	IN_CONTROL_SEQUENCE,
};

struct stream {
	int from;
	int target_end;
	int to;
	GString *line;
	bool overwrites; /* the line follows a carriage return, as a line of progress does */
	size_t given;	 /* the length with which the handler has seen the line already */
	enum escape_state escape;
};

struct output {
	struct stream streams[2];
	int input_fd;
	bool may_repeat_lines; /* not where a line counts as the edge of a window */
	line_handler handler;
	void *context;
};

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* The pseudoterminal is raw, so that the bytes arrive as they were written. */
static bool open_terminal(int ends[2])
{
	struct termios raw = { 0 };
	struct winsize size = { .ws_row = 24, .ws_col = 200 };
	cfmakeraw(&raw);
	cfsetspeed(&raw, B38400);
	if (openpty(&ends[0], &ends[1], NULL, &raw, &size) != 0)
		return false;
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	return true;
}

static bool open_stream(struct stream *stream, enum output_watch watch, GError **error)
{
	int ends[2];
	if (watch == WATCH_LINES ? pipe2(ends, O_CLOEXEC) != 0 : !open_terminal(ends))
		return FAIL(error, "cannot open a %s for the target's output: %s",
			    watch == WATCH_LINES ? "pipe" : "terminal", g_strerror(errno));
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	stream->from = ends[0];
	stream->target_end = ends[1];
	return true;
}

struct output *output_open(int log_fd, enum output_watch watch, line_handler handler, void *context,
			   int target_fds[3], GError **error)
{
	g_autoptr(Output) output = g_new(struct output, 1);
	*output = (struct output){ .may_repeat_lines = watch == WATCH_LINES,
				   .handler = handler,
				   .context = context };
	for (int i = 0; i < 2; i++)
		output->streams[i] =
			(struct stream){ .from = -1,
					 .target_end = -1,
					 .to = log_fd >= 0 ? log_fd : STDOUT_FILENO + i,
					 .line = g_string_new(NULL) };
	target_fds[0] = output->input_fd = log_fd >= 0 ? input_open_anew() : -1;
	for (int i = 0; i < 2; i++) {
		if (watch != WATCH_NOTHING && !open_stream(&output->streams[i], watch, error))
			return NULL;
		target_fds[1 + i] = watch != WATCH_NOTHING ? output->streams[i].target_end : log_fd;
	}
	return g_steal_pointer(&output);
}

void output_started(struct output *output)
{
	close_if_open(&output->input_fd);
	for (int i = 0; i < 2; i++)
		close_if_open(&output->streams[i].target_end);
}

int output_fd(const struct output *output, int stream)
{
	return output->streams[stream].from;
}

static void give_line(const struct output *output, struct stream *stream)
{
	if (stream->line->len > stream->given)
		output->handler(output->context, stream->line->str, stream->line->len);
	stream->given = stream->line->len;
}

static void end_line(const struct output *output, struct stream *stream)
{
	give_line(output, stream);
	g_string_truncate(stream->line, stream->given = 0);
	stream->escape = IN_TEXT;
}

static void take_byte(const struct output *output, struct stream *stream, char byte)
{
	if (byte == '\n' || byte == '\r') {
		end_line(output, stream);
		stream->overwrites = byte == '\r';
	} else if (byte == ESCAPE) {
		stream->escape = AFTER_ESCAPE;
	} else if (stream->escape == AFTER_ESCAPE) {
		stream->escape = byte == '[' ? IN_CONTROL_SEQUENCE : IN_TEXT;
	} else if (stream->escape == IN_CONTROL_SEQUENCE) {
		stream->escape = byte >= '@' && byte <= '~' ? IN_TEXT : IN_CONTROL_SEQUENCE;
	} else if (stream->line->len < OUTPUT_LONGEST_LINE) {
		g_string_append_c(stream->line, byte);
	}
}

/* Returns false only if the reader is gone. A full disk loses the log, not the run. */
static bool pass_on(int fd, const char *bytes, size_t size)
{
	while (size > 0) {
		ssize_t written = write(fd, bytes, size);
		if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (written < 0 && errno != EINTR)
			return errno != EPIPE;
		bytes += MAX(written, 0);
		size -= MAX(written, 0);
	}
	return true;
}

static bool pump_chunk(struct output *output, struct stream *stream)
{
	static char chunk[CHUNK_SIZE];
	ssize_t size = stream->from < 0 ? 0 : read(stream->from, chunk, sizeof chunk);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	/* The last line of progress has no end, and would pass for the last line of all. */
	struct stream *other = &output->streams[stream == output->streams];
	if (size > 0 && other->overwrites && output->may_repeat_lines)
		give_line(output, other);
	for (ssize_t i = 0; i < size; i++)
		take_byte(output, stream, chunk[i]);
	if (size > 0 && pass_on(stream->to, chunk, size))
		return true;
	/* If our reader has gone, the target finds out as it would alone. */
	close_if_open(&stream->from);
	return false;
}

void output_pump(struct output *output, int stream)
{
	pump_chunk(output, &output->streams[stream]);
}

void output_flush(struct output *output)
{
	for (int i = 0; i < 2; i++) {
		for (int n = 0; n < MOST_CHUNKS_AT_END && pump_chunk(output, &output->streams[i]);
		     n++)
			;
		end_line(output, &output->streams[i]);
	}
}

/* Ctrl-C must not reach the relay, since a background child ignores it. */
static void set_up_relay(void *unused G_GNUC_UNUSED)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
}

/*
 * A process that outlives the run would die of SIGPIPE once we close our end. So `cat` takes that
 * end over, and passes on the rest until the last writer has gone, even if we end first.
 */
static void relay_the_rest(const struct stream *stream)
{
	struct pollfd end = { .fd = stream->from };
	if (stream->from < 0 || (poll(&end, 1, 0) > 0 && end.revents & POLLHUP))
		return;
	fcntl(stream->from, F_SETFL, 0);
	/* GLib 2.74 closes a descriptor that is already the child's number for it. */
	int to = fcntl(stream->to, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	g_spawn_async_with_fds("/", (char *[]){ "/bin/cat", NULL }, (char *[]){ NULL },
			       G_SPAWN_STDERR_TO_DEV_NULL, set_up_relay, NULL, NULL, stream->from,
			       to, -1, NULL);
	close_if_open(&to);
}

void output_free(struct output *output)
{
	output_started(output);
	for (int i = 0; i < 2; i++) {
		relay_the_rest(&output->streams[i]);
		close_if_open(&output->streams[i].from);
		g_string_free(output->streams[i].line, true);
	}
	g_free(output);
}
