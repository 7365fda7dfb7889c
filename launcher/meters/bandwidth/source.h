/* A source of memory traffic figures. Its errors are reasons: they never stop a run. */
#ifndef METERS_BANDWIDTH_SOURCE_H
#define METERS_BANDWIDTH_SOURCE_H

#include "base/error.h"
#include "meters/meter.h"

/* Like FAIL, for hardware that the machine does not have: nothing that a user could mend. */
#define ABSENT(error, text)                                                                        \
	(g_set_error_literal(error, SHUMAI_ERROR, ERROR_NO_HARDWARE, text), false)

enum direction {
	TRAFFIC_READ,
	TRAFFIC_WRITE,
	TRAFFIC_TOTAL, /* only from a source that cannot tell the two apart */
	DIRECTION_COUNT,
};

struct traffic {
	double bytes[DIRECTION_COUNT]; /* NAN: this source does not count it */
	double seconds;		       /* by the source's own clock; 0 if it has none */
	double coverage;	       /* below 1 if counters took turns */
	const char *bias;
	bool inferred; /* from something else, or with a size per count that is only assumed */
	struct pcm_reading *pcm; /* all that a pcm server counted, or NULL; the caller frees it */
};

struct bandwidth_source {
	enum bandwidth_source_kind kind;
	bool whole_socket; /* rather than the target's processes alone */
	/* `asked`: by name, so that it may cost other counters their exactness. */
	void *(*start)(const struct meter_context *context, bool asked, GError **error);
	/* Takes a reading; one that ends an interval adds it to the sum. */
	bool (*read)(void *state, bool ends_interval, GError **error);
	/* Hands over the sum and clears it, also when it fails. */
	bool (*take)(void *state, struct traffic *traffic, GError **error);
	void (*stop)(void *state);
};

extern const struct bandwidth_source uncore_source, resctrl_source, core_source, pcm_source;

static inline const char *source_name(const struct bandwidth_source *source)
{
	return bandwidth_source_kind_names()[source->kind];
}

/* Whether resctrl could be used, found out without making a group. */
bool resctrl_check(GError **error);

#endif
