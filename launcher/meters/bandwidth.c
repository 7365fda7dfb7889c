/* Memory bandwidth over the window, from the best source that the machine has. */
#include "meters/bandwidth/pcm_reading.h"
#include "meters/bandwidth/peak.h"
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
struct traffic_reader {
	const struct bandwidth_source *source;
	void *state;
	GError *failure;
	gint64 opened_at;
	double seconds;
	struct traffic_rates idle; /* zeroed if it was not measured */
};

struct bandwidth {
	struct traffic_reader main;
	struct traffic_reader server; /* a pcm server that was named beside another source */
	enum reason_code if_missing;
	bool asked;	    /* the source was named */
	const char *advice; /* ends the message for a source that failed */
	bool wanted;	    /* false under --bandwidth simulate, which has a run of its own */
	int threads;
};

static void reader_read(struct traffic_reader *reader, bool ends_interval)
{
	if (!reader->state || reader->failure)
		return;
	/* Many counters take a while to read; each is read at the same point of either pass. */
	gint64 now = g_get_monotonic_time();
	reader->source->read(reader->state, ends_interval, &reader->failure);
	if (ends_interval)
		reader->seconds += (double)(now - reader->opened_at) / G_USEC_PER_SEC;
	reader->opened_at = now;
}

static bool reader_take(struct traffic_reader *reader, struct traffic *traffic, GError **error)
{
	*traffic = (struct traffic){ .bytes = { NAN, NAN, NAN }, .coverage = 1 };
	double seconds = reader->seconds;
	reader->seconds = 0;
	if (!reader->state)
		return FAIL(error, "%s", reader->failure->message);
	g_autoptr(GError) failure = g_steal_pointer(&reader->failure);
	if (!failure && seconds <= 0)
		(void)FAIL(&failure, "the window never opened");
	reader->source->take(reader->state, traffic, failure ? NULL : &failure);
	if (failure) {
		g_clear_pointer(&traffic->pcm, pcm_reading_free);
		return FAIL(error, "%s: %s", source_name(reader->source), failure->message);
	}
	if (traffic->seconds <= 0)
		traffic->seconds = seconds;
	if (isnan(traffic->bytes[TRAFFIC_TOTAL]))
		traffic->bytes[TRAFFIC_TOTAL] =
			traffic->bytes[TRAFFIC_READ] + traffic->bytes[TRAFFIC_WRITE];
	return true;
}

static struct traffic_rates rates_of(const struct traffic *traffic)
{
	const double *bytes = traffic->bytes, seconds = traffic->seconds;
	return (struct traffic_rates){ bytes[TRAFFIC_READ] / seconds,
				       bytes[TRAFFIC_WRITE] / seconds,
				       bytes[TRAFFIC_TOTAL] / seconds, seconds };
}

/* The target is held before its exec, so whatever moves now is somebody else's. */
static void measure_idle(struct traffic_reader *reader, gulong microseconds)
{
	reader_read(reader, false);
	if (reader->failure)
		return;
	g_usleep(microseconds);
	reader_read(reader, true);
	struct traffic traffic;
	if (reader_take(reader, &traffic, NULL))
		reader->idle = rates_of(&traffic);
	pcm_reading_free(traffic.pcm);
}

static void reader_start(struct traffic_reader *reader, const struct bandwidth_source *source,
			 const struct meter_context *context, bool asked)
{
	reader->source = source;
	reader->state = source->start(context, asked, &reader->failure);
	g_prefix_error(&reader->failure, "%s: ", source_name(source));
}

/* The simulation must start the program itself, and cannot keep to a bound in time. */
static const char *advice_for(const struct meter_context *context)
{
	const struct settings *settings = context->settings;
	return context->attached || settings->delay > 0 || settings->duration > 0
		       ? ""
		       : "; --bandwidth simulate works on any machine";
}

/* Returns the code of the reason, should no source start or the best one fail later. */
static enum reason_code start_best(struct traffic_reader *reader,
				   const struct meter_context *context)
{
	g_autoptr(GString) reasons = g_string_new(NULL);
	for (const struct bandwidth_source *const *source = local_sources; *source; source++) {
		reader_start(reader, *source, context, false);
		if (reader->state)
			return REASON_FAILED;
		if (!error_is(reader->failure, ERROR_NO_HARDWARE))
			g_string_append_printf(reasons, "%s%s", reasons->len ? ". " : "",
					       reader->failure->message);
		g_clear_error(&reader->failure);
	}
	(void)FAIL(&reader->failure, "%s%s",
		   reasons->len ? reasons->str
				: "this machine has no PMU or other counters of memory traffic",
		   advice_for(context));
	return reasons->len ? REASON_FAILED : REASON_UNSUPPORTED;
}

static const struct bandwidth_source *source_named(const char *name)
{
	for (const struct bandwidth_source *const *source = local_sources; *source; source++) {
		if (g_str_equal(source_name(*source), name))
			return *source;
	}
	return g_str_equal(name, source_name(&pcm_source)) ? &pcm_source : NULL;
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
	meter->advice = advice_for(context);
	meter->if_missing = source ? REASON_FAILED : REASON_SWITCHED_OFF;
	meter->wanted = !g_str_equal(settings->bandwidth, "simulate");
	if (source)
		reader_start(&meter->main, source, context, true);
	else if (automatic)
		meter->if_missing = start_best(&meter->main, context);
	else
		(void)FAIL(&meter->main.failure, "switched off by --bandwidth none");
	if (settings->pcm_url && source != &pcm_source)
		reader_start(&meter->server, &pcm_source, context, true);
	if (meter->main.state && meter->main.source->whole_socket && !context->attached)
		measure_idle(&meter->main,
			     meter->asked ? IDLE_MICROSECONDS_ASKED : IDLE_MICROSECONDS_AUTO);
	return meter;
}

/* The server is slow to answer, so it is read outside the other's interval. */
static void open_window(void *state)
{
	struct bandwidth *meter = state;
	reader_read(&meter->server, false);
	reader_read(&meter->main, false);
}

static void close_window(void *state)
{
	struct bandwidth *meter = state;
	reader_read(&meter->main, true);
	reader_read(&meter->server, true);
}

static void reader_discard(struct traffic_reader *reader)
{
	struct traffic traffic = { 0 };
	if (reader->state)
		reader->source->take(reader->state, &traffic, NULL);
	pcm_reading_free(traffic.pcm);
	reader->seconds = 0;
}

static void forget(void *state, struct thread *thread)
{
	struct bandwidth *meter = state;
	if (thread)
		return;
	reader_discard(&meter->main);
	reader_discard(&meter->server);
}

/* Takes the reader's sum, and stores what else a pcm server counted. */
static bool take_into(struct traffic_reader *reader, struct traffic *traffic, struct run *run,
		      GError **error)
{
	bool taken = reader_take(reader, traffic, error);
	g_autoptr(PcmReading) pcm = g_steal_pointer(&traffic->pcm);
	if (pcm)
		model_assign(pcm_reading, &run->pcm, pcm);
	else if (reader->source == &pcm_source && !taken)
		reason_set(&run->metrics.unavailable, "pcm", REASON_FAILED, (*error)->message);
	return taken;
}

static void explain_gaps(const struct bandwidth_metrics *bandwidth, struct reason_list *reasons)
{
	bool has_reads = !isnan(bandwidth->rates.read);
	const char *gap = has_reads ? "this source counts reads only"
				    : "this source cannot tell reads from writes";
	if (!has_reads)
		reason_set(reasons, "bandwidth.read", REASON_UNSUPPORTED, gap);
	if (!has_reads || isnan(bandwidth->rates.write))
		reason_set(reasons, "bandwidth.write", REASON_UNSUPPORTED, gap);
	if (has_reads && isnan(bandwidth->rates.write))
		reason_set(reasons, "bandwidth.total", REASON_UNSUPPORTED, gap);
	if (bandwidth->scope == SCOPE_SOCKET && isnan(bandwidth->idle.seconds))
		reason_set(reasons, "bandwidth.idle", REASON_NOT_APPLICABLE,
			   "no reading was taken before the target started");
}

static void describe(const struct traffic_reader *reader, const struct traffic *traffic,
		     struct metrics *metrics)
{
	struct bandwidth_metrics *bandwidth = &metrics->bandwidth;
	bool wider = traffic->seconds > WIDER_THAN_WINDOW * metrics->window.seconds;
	bandwidth->rates = rates_of(traffic);
	bandwidth->source = reader->source->kind;
	bandwidth->scope = reader->source->whole_socket ? SCOPE_SOCKET : SCOPE_PROCESS;
	bandwidth->bias =
		g_strconcat(traffic->bias,
			    wider ? "; averaged over more than the window, which was too short or "
				    "too scattered to follow"
				  : NULL,
			    NULL);
	bandwidth->estimated = traffic->inferred || wider || traffic->coverage < 1;
	bandwidth->coverage = traffic->coverage < 1 ? traffic->coverage : NAN;
	if (reader->idle.seconds > 0)
		bandwidth->idle = reader->idle;
}

/* No socket is ever wholly still: a counter that stays at 0 is a dummy. */
static bool is_believable(const struct traffic_reader *reader, const struct traffic *traffic,
			  GError **error)
{
	if (reader->source->whole_socket && !(traffic->bytes[TRAFFIC_TOTAL] > 0))
		return FAIL(error, "%s: its memory counters do not count on this machine",
			    source_name(reader->source));
	return true;
}

static void collect_main(struct bandwidth *meter, struct run *run)
{
	struct traffic traffic;
	g_autoptr(GError) error = NULL;
	if (!take_into(&meter->main, &traffic, run, &error) ||
	    !is_believable(&meter->main, &traffic, &error)) {
		reason_set(&run->metrics.unavailable, "bandwidth", meter->if_missing,
			   error->message);
		if (meter->asked)
			warnings_add(&run->warnings, WARNING_NO_BANDWIDTH,
				     "no memory bandwidth from %s%s", error->message,
				     meter->advice);
		return;
	}
	describe(&meter->main, &traffic, &run->metrics);
	bandwidth_add_peak(&run->metrics.bandwidth, !meter->threads && run->threads_seen >= 1
							    ? (int)run->threads_seen
							    : meter->threads);
	explain_gaps(&run->metrics.bandwidth, &run->metrics.unavailable);
}

static void collect(void *state, struct meter_output *output)
{
	struct bandwidth *meter = state;
	struct run *run = output->run;
	if (meter->wanted)
		collect_main(meter, run);
	struct traffic traffic;
	g_autoptr(GError) error = NULL;
	if (meter->server.source && !take_into(&meter->server, &traffic, run, &error))
		warnings_add(&run->warnings, WARNING_NO_PCM, "no figures from %s", error->message);
}

static void reader_stop(struct traffic_reader *reader)
{
	if (reader->state)
		reader->source->stop(reader->state);
	g_clear_error(&reader->failure);
}

static void destroy(void *state)
{
	struct bandwidth *meter = state;
	reader_stop(&meter->main);
	reader_stop(&meter->server);
	g_free(meter);
}

const struct meter bandwidth_meter = {
	.prepare = prepare,
	.open = open_window,
	.close = close_window,
	.forget = forget,
	.collect = collect,
	.destroy = destroy,
};
