/* The part of a profile that a user asks for by time, thread and process. */
#ifndef REPORT_PROFILE_PART_H
#define REPORT_PROFILE_PART_H

#include "report/selection.h"

/* The options of these names as they were typed, or NULL. */
struct part_options {
	const char *from, *to, *thread, *process, *by;
};

bool part_is_asked_for(const struct part_options *options);
/* Reduces the profile to that part. Says on standard error what weight no part can have. */
bool profile_keep_part(struct selected_profile *profile, const struct part_options *options,
		       GError **error);

#endif
