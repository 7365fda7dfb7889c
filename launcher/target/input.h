/* The input of a run that is one of several. */
#ifndef TARGET_INPUT_H
#define TARGET_INPUT_H

#include <stdbool.h>

/*
 * Our own input, from where it stands, if that is a file or a device other than a terminal;
 * otherwise an empty input. The caller closes the descriptor. Ours is left where it was, for the
 * next run and for whoever shares it.
 */
int input_open_anew(void);

/* Whether our input is a pipe, a socket or a file that we cannot open again: see feed.h. */
bool input_needs_feed(void);
/* Whether `input_open_anew` gives less than our own input would. */
bool input_is_read_once(void);

#endif
