/* What this machine and user can measure. Examining it changes nothing. */
#ifndef DOCTOR_CHECKUP_H
#define DOCTOR_CHECKUP_H

#include "model/model.h"

struct checkup {
	struct checkup_finding_list findings; /* section by section */
	const char *section;
	const struct environment *machine;
};

struct checkup_finding_list checkup_run(void);

/* The rest is for the files of this folder. */

/* `remedy` is a command, or NULL where nothing is needed or nothing helps. */
void checkup_add(struct checkup *checkup, const char *check, enum status status, const char *remedy,
		 const char *format, ...) G_GNUC_PRINTF(5, 6);
/* For a reason that may end in its remedy, as those of perf/access.h do. `loss` may be NULL. */
void checkup_add_missing(struct checkup *checkup, const char *check, const char *reason,
			 const char *loss);

struct bandwidth_source;
/* Tries a source of bandwidth on this process. */
bool source_starts(const struct bandwidth_source *source, bool asked, GError **error);
/* The command that enables user-space reads of counters; NULL unless they are known to be off. */
char *user_reads_remedy(void);

void examine_sampling(struct checkup *checkup);
void examine_counters(struct checkup *checkup);
void examine_bandwidth(struct checkup *checkup);
void examine_tools(struct checkup *checkup);
void examine_steadiness(struct checkup *checkup);

#endif
