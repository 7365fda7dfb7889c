/* Measuring a workload as a user would: with this program's own command line, and its result. */
#ifndef DOCTOR_VERIFY_MEASURING_H
#define DOCTOR_VERIFY_MEASURING_H

#include <stdint.h>

#include "model/model.h"

/* The metrics of one run of a workload of workload.h. `options` ends with NULL. */
struct metrics *measure_workload(const char *const *options, const char *workload, uint64_t size,
				 GError **error);

#endif
