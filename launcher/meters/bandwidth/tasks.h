/* The threads that a source for one process has to follow from the start. */
#ifndef METERS_BANDWIDTH_TASKS_H
#define METERS_BANDWIDTH_TASKS_H

#include "meters/meter.h"

/* Of pid_t. Those that the target makes later inherit from these. */
GArray *target_tasks(const struct meter_context *context);

#endif
