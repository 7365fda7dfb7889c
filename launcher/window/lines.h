/* What the lines of the target's output say: --start-on, --stop-on, --score and --capture. */
#ifndef WINDOW_LINES_H
#define WINDOW_LINES_H

#include "model/model.h"
#include "plan/plan.h"
#include "target/output.h"

struct lines;

struct lines *lines_new(const struct settings *settings);
void lines_free(struct lines *lines);

enum output_watch lines_watch(const struct settings *settings);

/* Returns whether the window is open after this line. */
bool lines_take(struct lines *lines, const char *line, size_t length);
/* Why no line has opened the window. */
char *lines_explain_no_start(const struct lines *lines);
/* Whether --stop-on was given, and has closed no window. */
bool lines_lack_stop(const struct lines *lines);

/* Sets the score from the last line that matched, or says why it cannot; then forgets that line. */
bool lines_report_score(struct lines *lines, struct run *run, GError **error);
/* The same for the figures of --capture. One that is missing is null, with a reason. */
void lines_report_captures(struct lines *lines, struct metrics *metrics);

#endif
