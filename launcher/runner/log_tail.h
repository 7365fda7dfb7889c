/* The last lines of a log, for the message about a failure. */
#ifndef RUNNER_LOG_TAIL_H
#define RUNNER_LOG_TAIL_H

/* Prints them, if there are any, under the log's name: its `path` within the result `folder`. */
void log_tail_print(int log_fd, const char *folder, const char *path);

#endif
