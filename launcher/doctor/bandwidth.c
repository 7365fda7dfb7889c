/* The sources of memory bandwidth. No server is contacted, and no resctrl group made. */
#include <unistd.h>

#include "base/format.h"
#include "doctor/checkup.h"
#include "meters/bandwidth/http.h"
#include "meters/bandwidth/peak.h"
#include "meters/bandwidth/source.h"

bool source_starts(const struct bandwidth_source *source, bool asked, GError **error)
{
	const struct meter_context context = { &(struct settings){ 0 }, getpid() };
	void *state = source->start(&context, asked, error);
	if (state)
		source->stop(state);
	return state;
}

static void add_source(struct checkup *checkup, const char *name, const GError *error,
		       const char *gives)
{
	if (error)
		checkup_add_missing(checkup, name, error->message, NULL);
	else
		checkup_add(checkup, name, STATUS_OK, NULL, "%s", gives);
}

static void examine_core(struct checkup *checkup)
{
	g_autoptr(GError) error = NULL;
	if (!source_starts(&core_source, false, &error) && source_starts(&core_source, true, NULL))
		checkup_add(checkup, source_name(&core_source), STATUS_LIMITED, NULL, "%s",
			    error->message);
	else
		add_source(checkup, source_name(&core_source), error,
			   "an estimate for the target alone");
}

static void examine_peak(struct checkup *checkup)
{
	g_autoptr(GArray) peaks = peak_cache_load();
	if (!peaks) {
		checkup_add(checkup, "peak", STATUS_MISSING, "shumai-exec doctor --bandwidth",
			    "not measured yet, so results show no share of it");
		return;
	}
	const struct peak *peak = &g_array_index(peaks, struct peak, peaks->len - 1);
	checkup_add(checkup, "peak", STATUS_OK, NULL,
		    "%s/s read, %s/s written, %s/s triad, on %d threads",
		    format_bytes(peak->read).text, format_bytes(peak->write).text,
		    format_bytes(peak->triad).text, peak->threads);
}

void examine_bandwidth(struct checkup *checkup)
{
	g_autoptr(GError) error = NULL;
	source_starts(&uncore_source, true, &error);
	add_source(checkup, source_name(&uncore_source), error,
		   "the memory controllers of each socket");
	g_clear_error(&error);
	resctrl_check(&error);
	add_source(checkup, source_name(&resctrl_source), error,
		   "the target's reads and writes together");
	g_clear_error(&error);
	examine_core(checkup);
	if (http_load(&error))
		checkup_add(checkup, source_name(&pcm_source), STATUS_LIMITED, NULL,
			    "not tried; --pcm-url names a pcm-sensor-server");
	else
		add_source(checkup, source_name(&pcm_source), error, NULL);
	examine_peak(checkup);
}
