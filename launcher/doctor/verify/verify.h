/* `doctor --verify`: what the product measures of workloads whose counts are known. */
#ifndef DOCTOR_VERIFY_VERIFY_H
#define DOCTOR_VERIFY_VERIFY_H

#include "model/model.h"

DEFINE_MODEL_AUTOPTR(Verification, verification)

/* `pcm_url` may be NULL. */
struct verification *verification_run(const char *pcm_url);
void verification_print(const struct verification *verification);
/* Whether a count was wrong, or a run failed. */
bool verification_found_fault(const struct verification *verification);

#endif
