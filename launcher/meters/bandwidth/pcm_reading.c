#include "meters/bandwidth/pcm_reading.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/pattern.h"

/* The server prints 0 for what the machine cannot count. */
static double counted(const cJSON *parent, const char *name)
{
	double value = json_number(parent, name);
	return value > 0 && isfinite(value) ? value : NAN;
}

static void add_links(struct pcm_socket *socket, const cJSON *reply)
{
	g_autofree char *name = g_strdup_printf("QPI Counters Socket %d", socket->socket);
	const cJSON *counters = json_get(json_get(reply, "QPI/UPI Links"), name);
	for (int number = 0;; number++) {
		g_autofree char *incoming =
			g_strdup_printf("Incoming Data Traffic On Link %d", number);
		g_autofree char *outgoing =
			g_strdup_printf("Outgoing Data And Non-Data Traffic On Link %d", number);
		if (!json_get(counters, incoming) && !json_get(counters, outgoing))
			return;
		*model_append(pcm_link, &socket->links) =
			(struct pcm_link){ number, counted(counters, incoming),
					   counted(counters, outgoing) };
	}
}

static double zero_if_nan(double value)
{
	return isnan(value) ? 0 : value;
}

static void add_socket(struct pcm_reading *reading, const cJSON *reply, const cJSON *source)
{
	struct pcm_socket *socket = model_append(pcm_socket, &reading->sockets);
	const cJSON *core = json_get(json_get(source, "Core Aggregate"), "Core Counters");
	const cJSON *uncore = json_get(json_get(source, "Uncore"), "Uncore Counters");
	double id = json_number(source, "Socket ID");
	socket->socket = id >= 0 && id <= INT_MAX ? (int)id : -1;
	socket->counts = (struct pcm_counts){
		.l3_hits = counted(core, "L3 Cache Hits"),
		.l3_misses = counted(core, "L3 Cache Misses"),
		.dram_read = counted(uncore, "DRAM Reads"),
		.dram_write = counted(uncore, "DRAM Writes"),
		.pmem_read = counted(uncore, "Persistent Memory Reads"),
		.pmem_write = counted(uncore, "Persistent Memory Writes"),
	};
	add_links(socket, reply);
	FOR_EACH_FIELD(field, pcm_counts_type()) {
		double *total = field_in(field, &reading->counts);
		const double *value = field_in(field, &socket->counts);
		/* A socket may lack a kind of memory that another has. */
		if (!isnan(*value))
			*total = zero_if_nan(*total) + *value;
	}
}

/* The server streams its ratios unguarded, and JSON has no word for 0/0. */
static cJSON *parse_with_non_numbers(const char *body, size_t size)
{
	g_autoptr(Pattern) non_number = pattern_compile("\"\\s*+:\\s*+(-?(nan|inf))\\b", NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	const char *end = body + size;
	while (pattern_search(non_number, body, end - body)) {
		const size_t *span = pattern_span(non_number, 1);
		g_string_append(g_string_append_len(text, body, (gssize)span[0]), "null");
		body += span[1];
	}
	return cJSON_Parse(g_string_append_len(text, body, end - body)->str);
}

struct pcm_reading *pcm_reading_parse(const char *body, size_t size, GError **error)
{
	g_autoptr(cJSON) reply = parse_with_non_numbers(body, size);
	const cJSON *sockets = json_get(reply, "Sockets");
	double clock = json_number(reply, "Interval us");
	if (!reply || !cJSON_IsArray(sockets) || !sockets->child || !isfinite(clock)) {
		(void)FAIL(error, reply ? "its reply lacks \"Sockets\" or \"Interval us\", so it "
					  "is no pcm-sensor-server"
					: "its reply is not JSON");
		return NULL;
	}
	struct pcm_reading *reading = model_new(pcm_reading);
	reading->seconds = clock / G_USEC_PER_SEC;
	const cJSON *socket;
	cJSON_ArrayForEach(socket, sockets)
		add_socket(reading, reply, socket);
	return reading;
}

/* A count that is NAN has counted nothing yet. */
static bool add_difference(double *sum, double before, double after, const char *name,
			   GError **error)
{
	double difference = zero_if_nan(after) - zero_if_nan(before);
	*sum = isnan(after) ? NAN : zero_if_nan(*sum) + difference;
	return difference >= 0 || FAIL(error, "its %s went backwards, as after a restart", name);
}

static bool fail_on_change(GError **error)
{
	return FAIL(error, "its sockets or links changed between two replies");
}

static bool add_differences(const struct model_type *type, void *sum, const void *before,
			    const void *after, GError **error);

static bool add_items(const struct model_type *type, struct list *sum, const struct list *before,
		      const struct list *after, GError **error)
{
	if (before->len != after->len || (sum->len && sum->len != after->len))
		return fail_on_change(error);
	for (unsigned i = 0; i < after->len; i++) {
		void *item = i < sum->len ? sum->items[i] : list_append(sum, type_new(type));
		if (!add_differences(type, item, before->items[i], after->items[i], error))
			return false;
	}
	return true;
}

/* Walks three structs of one type in step. Their integers name a socket or a link. */
static bool add_differences(const struct model_type *type, void *sum, const void *before,
			    const void *after, GError **error)
{
	bool added = true;
	for (const struct model_field *field = type->fields; added && field->kind; field++) {
		void *to = field_in(field, sum), *old = field_in(field, before),
		     *new = field_in(field, after);
		if (field->kind == FIELD_NUMBER)
			added = add_difference(to, *(double *)old, *(double *)new, field->name,
					       error);
		else if (field->kind == FIELD_INTEGER)
			added = (*(int *)to = *(int *)new) == *(int *)old || fail_on_change(error);
		else if (field->kind == FIELD_LIST)
			added = add_items(field->type(), to, old, new, error);
		else
			added = add_differences(field->type(), to, old, new, error);
	}
	return added;
}

bool pcm_reading_accumulate(struct pcm_reading **sum, const struct pcm_reading *before,
			    const struct pcm_reading *after, GError **error)
{
	if (!*sum)
		*sum = model_new(pcm_reading);
	return add_differences(pcm_reading_type(), *sum, before, after, error);
}
