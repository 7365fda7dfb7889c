#include "meters/bandwidth.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "meters/bandwidth/source.h"

/* How long the idle level is watched: `auto` must not slow down the start. */
enum {
	IDLE_MICROSECONDS_AUTO = 10000,
	IDLE_MICROSECONDS_ASKED = 100000,
};

/* Readings that span this much more than the window took in what lay around it. */
static const double WIDER_THAN_WINDOW = 1.1;

/* Those that `auto` tries, best first. */
static const struct bandwidth_source *const local_sources[] = {
	&uncore_source,
	&resctrl_source,
	&core_source,
	NULL,
};

/* One source in use. After a failure it is left alone until the next run. */
struct gauge {
	const struct bandwidth_source *source;
	void *state;
	GError *failure;
	gint64 opened_at;
	double seconds;
	cJSON *idle;
};

struct bandwidth {
	struct gauge main;
	struct gauge server; /* a pcm server that was named beside another source */
	bool asked;
	bool wanted; /* "bandwidth" is ours to write */
	int threads;
};

static void gauge_read(struct gauge *gauge, bool ends_interval)
{
	if (!gauge->state || gauge->failure)
		return;
	/* Many counters take a while to read; each is read at the same point of either pass. */
	gint64 now = g_get_monotonic_time();
	gauge->source->read(gauge->state, ends_interval, &gauge->failure);
	if (ends_interval)
		gauge->seconds += (double)(now - gauge->opened_at) / G_USEC_PER_SEC;
	gauge->opened_at = now;
}

static bool gauge_take(struct gauge *gauge, struct traffic *traffic, GError **error)
{
	*traffic = (struct traffic){ .bytes = { NAN, NAN, NAN }, .coverage = 1 };
	double seconds = gauge->seconds;
	gauge->seconds = 0;
	if (!gauge->state)
		return FAIL(error, "%s", gauge->failure->message);
	g_autoptr(GError) failure = g_steal_pointer(&gauge->failure);
	if (!failure && seconds <= 0)
		(void)FAIL(&failure, "the window never opened");
	gauge->source->take(gauge->state, traffic, failure ? NULL : &failure);
	if (failure) {
		g_clear_pointer(&traffic->details, cJSON_Delete);
		return FAIL(error, "%s: %s", gauge->source->name, failure->message);
	}
	if (traffic->seconds <= 0)
		traffic->seconds = seconds;
	if (isnan(traffic->bytes[TRAFFIC_TOTAL]))
		traffic->bytes[TRAFFIC_TOTAL] =
			traffic->bytes[TRAFFIC_READ] + traffic->bytes[TRAFFIC_WRITE];
	return true;
}

static cJSON *rates_of(const struct traffic *traffic)
{
	static const char *const keys[DIRECTION_COUNT] = { "read", "write", "total" };
	cJSON *rates = cJSON_CreateObject();
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		json_set_number(rates, keys[direction],
				traffic->bytes[direction] / traffic->seconds);
	json_set_number(rates, "seconds", traffic->seconds);
	return rates;
}

/* The target is held before its exec, so whatever moves now is somebody else's. */
static void measure_idle(struct gauge *gauge, gulong microseconds)
{
	gauge_read(gauge, false);
	if (gauge->failure)
		return;
	g_usleep(microseconds);
	gauge_read(gauge, true);
	struct traffic traffic;
	if (gauge_take(gauge, &traffic, NULL))
		gauge->idle = rates_of(&traffic);
	cJSON_Delete(traffic.details);
}

static void gauge_start(struct gauge *gauge, const struct bandwidth_source *source,
			const struct meter_context *context, bool asked)
{
	gauge->source = source;
	gauge->state = source->start(context, asked, &gauge->failure);
	g_prefix_error(&gauge->failure, "%s: ", source->name);
}

static void start_best(struct gauge *gauge, const struct meter_context *context)
{
	g_autoptr(GString) reasons = g_string_new(NULL);
	for (const struct bandwidth_source *const *source = local_sources; *source; source++) {
		gauge_start(gauge, *source, context, false);
		if (gauge->state)
			return;
		if (!error_is(gauge->failure, ERROR_NO_HARDWARE))
			g_string_append_printf(reasons, "%s. ", gauge->failure->message);
		g_clear_error(&gauge->failure);
	}
	(void)FAIL(&gauge->failure, "%s--bandwidth simulate works anywhere",
		   reasons->len ? reasons->str
				: "this machine has no PMU or other counters for it; ");
}

static const struct bandwidth_source *source_named(const char *name)
{
	for (const struct bandwidth_source *const *source = local_sources; *source; source++) {
		if (g_str_equal((*source)->name, name))
			return *source;
	}
	return g_str_equal(name, pcm_source.name) ? &pcm_source : NULL;
}

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	const struct settings *settings = context->settings;
	bool automatic = g_str_equal(settings->bandwidth, "auto");
	const struct bandwidth_source *source =
		automatic && settings->pcm_url ? &pcm_source : source_named(settings->bandwidth);
	struct bandwidth *meter = g_new0(struct bandwidth, 1);
	meter->threads = context->threads;
	meter->asked = source;
	meter->wanted = !g_str_equal(settings->bandwidth, "simulate");
	if (source)
		gauge_start(&meter->main, source, context, true);
	else if (automatic)
		start_best(&meter->main, context);
	else
		(void)FAIL(&meter->main.failure, "switched off by --bandwidth none");
	if (settings->pcm_url && source != &pcm_source)
		gauge_start(&meter->server, &pcm_source, context, true);
	if (meter->main.state && meter->main.source->whole_socket && !context->attached)
		measure_idle(&meter->main,
			     meter->asked ? IDLE_MICROSECONDS_ASKED : IDLE_MICROSECONDS_AUTO);
	return meter;
}

/* The server is slow to answer, so it is read outside the other's interval. */
static void open_window(void *state)
{
	struct bandwidth *meter = state;
	gauge_read(&meter->server, false);
	gauge_read(&meter->main, false);
}

static void close_window(void *state)
{
	struct bandwidth *meter = state;
	gauge_read(&meter->main, true);
	gauge_read(&meter->server, true);
}

static void gauge_discard(struct gauge *gauge)
{
	struct traffic traffic = { 0 };
	if (gauge->state)
		gauge->source->take(gauge->state, &traffic, NULL);
	cJSON_Delete(traffic.details);
	gauge->seconds = 0;
}

static void discard(void *state)
{
	struct bandwidth *meter = state;
	gauge_discard(&meter->main);
	gauge_discard(&meter->server);
}

/* Takes the gauge's sum, and records what a pcm server told beside it. */
static bool take_into(struct gauge *gauge, struct traffic *traffic, cJSON *run, GError **error)
{
	bool taken = gauge_take(gauge, traffic, error);
	if (gauge->source == &pcm_source) {
		json_set(run, "pcm", taken ? traffic->details : cJSON_CreateNull());
		if (!taken)
			json_unavailable(run, "pcm", (*error)->message);
	}
	return taken;
}

static void explain_gaps(const struct gauge *gauge, const struct traffic *traffic, cJSON *run)
{
	if (isnan(traffic->bytes[TRAFFIC_READ])) {
		json_unavailable(run, "bandwidth.read",
				 "this source cannot tell reads from writes");
		json_unavailable(run, "bandwidth.write",
				 "this source cannot tell reads from writes");
	} else if (isnan(traffic->bytes[TRAFFIC_WRITE])) {
		json_unavailable(run, "bandwidth.write", "this source counts reads only");
		json_unavailable(run, "bandwidth.total", "this source counts reads only");
	}
	if (gauge->source->whole_socket && !gauge->idle)
		json_unavailable(run, "bandwidth.idle",
				 "no reading was taken while the target was still");
}

static cJSON *describe(const struct gauge *gauge, const struct traffic *traffic, const cJSON *run)
{
	double window = json_number(json_get(run, "window"), "seconds");
	bool wider = traffic->seconds > WIDER_THAN_WINDOW * window;
	g_autoptr(GString) bias = g_string_new(traffic->bias);
	if (wider)
		g_string_append(bias,
				"; averaged over more than the window, which was too short or "
				"too scattered to follow");
	cJSON *bandwidth = rates_of(traffic);
	json_set_text(bandwidth, "source", gauge->source->name);
	json_set_text(bandwidth, "scope", gauge->source->whole_socket ? "socket" : "process");
	json_set_text(bandwidth, "bias", bias->str);
	cJSON_AddBoolToObject(bandwidth, "estimated",
			      traffic->inferred || wider || traffic->coverage < 1);
	if (traffic->coverage < 1)
		json_set_number(bandwidth, "coverage", traffic->coverage);
	if (gauge->idle)
		json_set(bandwidth, "idle", cJSON_Duplicate(gauge->idle, true));
	return bandwidth;
}

/* No socket is ever wholly still: a counter that stays at 0 is a dummy. */
static bool is_believable(const struct gauge *gauge, const struct traffic *traffic, GError **error)
{
	if (gauge->source->whole_socket && !(traffic->bytes[TRAFFIC_TOTAL] > 0))
		return FAIL(error, "%s: its memory counters do not count on this machine",
			    gauge->source->name);
	return true;
}

static void collect_main(struct bandwidth *meter, cJSON *run)
{
	struct traffic traffic;
	g_autoptr(GError) error = NULL;
	if (!take_into(&meter->main, &traffic, run, &error) ||
	    !is_believable(&meter->main, &traffic, &error)) {
		json_set(run, "bandwidth", cJSON_CreateNull());
		json_unavailable(run, "bandwidth", error->message);
		if (meter->asked)
			json_warn(run, "no memory bandwidth from %s", error->message);
		return;
	}
	cJSON *bandwidth = describe(&meter->main, &traffic, run);
	double seen = json_number(run, "threads_seen");
	bandwidth_add_peak(bandwidth, !meter->threads && seen >= 1 ? (int)seen : meter->threads);
	json_set(run, "bandwidth", bandwidth);
	explain_gaps(&meter->main, &traffic, run);
}

static void collect(void *state, cJSON *run)
{
	struct bandwidth *meter = state;
	if (meter->wanted)
		collect_main(meter, run);
	struct traffic traffic;
	g_autoptr(GError) error = NULL;
	if (meter->server.source && !take_into(&meter->server, &traffic, run, &error))
		json_warn(run, "no figures from %s", error->message);
}

static void gauge_stop(struct gauge *gauge)
{
	if (gauge->state)
		gauge->source->stop(gauge->state);
	g_clear_error(&gauge->failure);
	cJSON_Delete(gauge->idle);
}

static void destroy(void *state)
{
	struct bandwidth *meter = state;
	gauge_stop(&meter->main);
	gauge_stop(&meter->server);
	g_free(meter);
}

const struct meter bandwidth_meter = {
	.name = "bandwidth",
	.prepare = prepare,
	.open = open_window,
	.close = close_window,
	.discard = discard,
	.collect = collect,
	.destroy = destroy,
};
