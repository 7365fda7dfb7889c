/* `doctor --verify`: what the product measures of workloads whose counts are known. */
#ifndef DOCTOR_VERIFY_VERIFY_H
#define DOCTOR_VERIFY_VERIFY_H

#include "base/json.h"

/* {"status", "machine", "events", "checks"}. `pcm_url` may be NULL. */
cJSON *verification_run(const char *pcm_url);
void verification_print(const cJSON *verification);
/* Whether a count was wrong, or a run failed. */
bool verification_found_fault(const cJSON *verification);

#endif
