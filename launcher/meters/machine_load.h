/* What else the machine did during a run: the record's "machine". */
#ifndef METERS_MACHINE_LOAD_H
#define METERS_MACHINE_LOAD_H

#include "meters/meter.h"

/* Collect it after the meter that sets "time". */
extern const struct meter machine_load_meter;

#endif
