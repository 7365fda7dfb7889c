/*
 * A server under --load. Each client is either being served or not, so what the server's waits do
 * not explain is down to whichever side has no more CPU to give.
 */
#include "analysis/causes/diagnosis.h"

/* A thread, or a set of CPUs, that is in use for this share of the time is the limit. */
static const double SATURATED = 0.85;

/* The CPUs that one side kept busy while the load ran, in all and by its busiest thread. */
struct side {
	double cpus, busiest;
};

/* Intervals of a series, from `first` up to, but without, `end`. */
struct span {
	unsigned first, end;
};

static double mean_in(const struct number_list *list, struct span span)
{
	double sum = 0;
	for (unsigned i = span.first; i < span.end; i++)
		sum += list->items[i]->value;
	return sum / (span.end - span.first);
}

/* A client may prepare before it loads the server, or linger afterwards, as memcaslap does. */
static struct span loaded_span(const struct number_list *cpu)
{
	struct span span = { 0, cpu->len };
	double least = 0.2 * mean_in(cpu, span);
	while (span.first < span.end && cpu->items[span.first]->value < least)
		span.first++;
	while (span.first < span.end && cpu->items[span.end - 1]->value < least)
		span.end--;
	return span;
}

/* Takes the side's rates over the whole window, and its CPU time in the profiled run's series. */
static struct side under_load(struct side whole, const struct number_list *cpu, struct span span)
{
	double factor = span.end <= cpu->len
				? mean_in(cpu, span) / mean_in(cpu, (struct span){ 0, cpu->len })
				: NAN;
	factor = isfinite(factor) ? factor : 1;
	return (struct side){ whole.cpus * factor,
			      whole.busiest * factor > 1 ? 1 : whole.busiest * factor };
}

/* Its share of the profiled run's CPU time, at the rate of the timed runs. */
static double busiest_thread(const struct point_evidence *evidence)
{
	double cpu = NAN;
	FOR_EACH(thread, evidence->run->threads)
		cpu = fmax(cpu, thread->cpu);
	return cpu / evidence->run->metrics.time.cpu * evidence->cpu;
}

static void claim_for_client(struct diagnosis *diagnosis, struct side server, struct side client)
{
	double usable = diagnosis->own.point->metrics.client.usable_cpus;
	bool lacks_cpus = client.cpus > SATURATED * usable;
	if (!lacks_cpus && !(client.busiest > SATURATED))
		return;
	/* Where both sides are saturated, nothing tells which would give way first. */
	double lost = diagnosis->unused / (server.busiest > SATURATED ? 2 : 1);
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, BOTTLENECK_CLIENT, diagnosis_take(&diagnosis->unused, lost), NULL);
	if (isfinite(server.busiest))
		bottleneck_note(bottleneck,
				"the server's busiest thread ran for %.0f%% of the time",
				100 * server.busiest);
	if (lacks_cpus)
		bottleneck_note(bottleneck,
				"the client used %.1f of its %.0f CPU%s; give it more, and threads "
				"for them",
				client.cpus, usable, usable == 1 ? "" : "s");
	else
		bottleneck_note(
			bottleneck,
			"a thread of the client ran for %.0f%% of the time; give it more threads",
			100 * client.busiest);
}

/* The clients that nothing else accounts for were queueing for the server. */
static void claim_queueing(struct diagnosis *diagnosis, struct side server, struct side client)
{
	double cpus = diagnosis->result->env.usable_cpus;
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, BOTTLENECK_UNKNOWN, diagnosis_take(&diagnosis->unused, INFINITY), NULL);
	if (server.busiest > SATURATED && server.busiest > SATURATED * server.cpus) {
		bottleneck->kind = BOTTLENECK_SERIAL;
		bottleneck_note(
			bottleneck,
			"one thread of the server does the work, and ran for %.0f%% of the time",
			100 * server.busiest);
	} else if (server.cpus + client.cpus > SATURATED * cpus ||
		   server.cpus >
			   SATURATED * point_usable_cpus(diagnosis->result, diagnosis->own.point)) {
		bottleneck->kind = BOTTLENECK_OVERSUBSCRIBED;
		bottleneck_note(bottleneck,
				"the server used %.1f CPUs and the client %.1f, of %.3g in all",
				server.cpus, client.cpus, cpus);
	} else {
		bottleneck_note(
			bottleneck,
			"the server used %.1f CPUs, its busiest thread %.1f, and the client %.1f; "
			"the wait flamegraph shows whether the server waited for requests",
			server.cpus, server.busiest, client.cpus);
	}
}

/* The server's own threads may fit its CPUs, and still queue behind the client's. */
static void claim_shared_cpus(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	double client = own->point->metrics.client.cpus, cpus = diagnosis->result->env.usable_cpus;
	if (diagnosis->runnable > 0 && own->cpu + own->runnable + client > cpus &&
	    point_usable_cpus(diagnosis->result, own->point) >= cpus)
		bottleneck_note(
			diagnosis_add(diagnosis, BOTTLENECK_OVERSUBSCRIBED,
				      diagnosis_take(&diagnosis->runnable, INFINITY), NULL),
			"%.1f of the server's threads were ready to run, and the client used "
			"%.1f of the %.3g CPUs",
			own->cpu + own->runnable, client, cpus);
}

void load_claim(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	if (!own->serves)
		return;
	const struct series *series = &own->run->series;
	const struct client_metrics *whole = &own->point->metrics.client;
	struct span span = loaded_span(&series->cpu);
	struct side server =
		under_load((struct side){ own->cpu, busiest_thread(own) }, &series->cpu, span);
	struct side client =
		under_load((struct side){ whole->cpus, whole->busiest }, &series->client_cpu, span);
	claim_shared_cpus(diagnosis);
	claim_for_client(diagnosis, server, client);
	if (own->point->counts_clients && diagnosis->unused > 0)
		claim_queueing(diagnosis, server, client);
}
