/* All that the models hold, taken together. */
#ifndef CHARACTERIZER_CONTROL_REPORT_H
#define CHARACTERIZER_CONTROL_REPORT_H

#include "characterizer/base/core.h"

/* Completes `process`, and sends it after the count sets. */
void report_send(struct process_message *process);
/* Drops every count set, and empties the models. */
void report_forget(void);

#endif
