/* Where the target's output goes, and the lines in it for those who watch them. */
#ifndef TARGET_OUTPUT_H
#define TARGET_OUTPUT_H

#include <glib.h>
#include <stdbool.h>

enum output_watch {
	WATCH_NOTHING,
	WATCH_LINES,	     /* through pipes */
	WATCH_LINES_ON_TIME, /* through terminals, which programs write to line by line */
};

enum {
	/* A longer line is cut to this: binary output may never end one. */
	OUTPUT_LONGEST_LINE = 64 << 20
};

/* The line is without its end and without colour codes, and need not be UTF-8. */
typedef void (*line_handler)(void *context, const char *line, size_t length);

struct output;

/*
 * With a `log_fd` (borrowed) both streams go there and the input is opened anew; with -1 all three
 * are ours. Fills `target_fds` for a spawn_request.
 */
struct output *output_open(int log_fd, enum output_watch watch, line_handler handler, void *context,
			   int target_fds[3], GError **error);
/* Once the target has its copies of the descriptors. */
void output_started(struct output *output);
/* What to poll for stream 0 or 1; -1 if nothing. */
int output_fd(const struct output *output, int stream);
void output_pump(struct output *output, int stream);
/* Passes on all that was written so far, and a last line that has no end. */
void output_flush(struct output *output);
/* Processes that still have the target's output open can go on writing. */
void output_free(struct output *output);
typedef struct output Output;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

#endif
