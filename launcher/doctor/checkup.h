/* What this machine and user can measure. Examining it changes nothing. */
#ifndef DOCTOR_CHECKUP_H
#define DOCTOR_CHECKUP_H

#include <cjson/cJSON.h>
#include <glib.h>
#include <stdbool.h>

/* An array of {"section", "check", "status", "detail", "remedy"}, section by section. */
cJSON *checkup_run(void);

/* The rest is for the files of this folder. */

struct checkup {
	cJSON *findings;
	const char *section;
	const cJSON *machine; /* as in a result's "env" */
};

enum status {
	STATUS_OK,
	STATUS_LIMITED,
	STATUS_MISSING,
};

/* `remedy` is a command, or NULL where nothing is needed or nothing helps. */
void checkup_add(struct checkup *checkup, const char *check, enum status status, const char *remedy,
		 const char *format, ...) G_GNUC_PRINTF(5, 6);
/* For a reason that may end in its remedy, as those of perf/access.h do. `loss` may be NULL. */
void checkup_add_missing(struct checkup *checkup, const char *check, const char *reason,
			 const char *loss);

/* Tries a source of bandwidth on this process. */
struct bandwidth_source;
bool source_starts(const struct bandwidth_source *source, bool asked, GError **error);
/* The command that switches user-space reads of counters on; NULL unless they are known to be off.
 */
char *user_reads_remedy(void);

void examine_sampling(struct checkup *checkup);
void examine_counters(struct checkup *checkup);
void examine_bandwidth(struct checkup *checkup);
void examine_tools(struct checkup *checkup);
void examine_steadiness(struct checkup *checkup);

#endif
