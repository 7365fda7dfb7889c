/* The input of a run that is one of several. */
#ifndef TARGET_INPUT_H
#define TARGET_INPUT_H

#include <stdbool.h>

/*
 * Our own input, from where it stands, if that is a file; otherwise -1. The caller closes the
 * descriptor. Ours is left where it was, for the next run and for whoever shares it.
 */
int input_reopen(void);
/* The same, or else an empty input. */
int input_open_anew(void);

/* Whether stdin has input that cannot be reopened, such as a pipe, so that no run gets it. */
bool input_is_withheld(void);

#endif
