#include "meters/bandwidth/pcm_reading.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/pattern.h"

static const struct {
	const char *key, *part, *counters, *name;
} figures[] = {
	{ "l3_hits", "Core Aggregate", "Core Counters", "L3 Cache Hits" },
	{ "l3_misses", "Core Aggregate", "Core Counters", "L3 Cache Misses" },
	{ "dram_read", "Uncore", "Uncore Counters", "DRAM Reads" },
	{ "dram_write", "Uncore", "Uncore Counters", "DRAM Writes" },
	{ "pmem_read", "Uncore", "Uncore Counters", "Persistent Memory Reads" },
	{ "pmem_write", "Uncore", "Uncore Counters", "Persistent Memory Writes" },
};

/* The server prints 0 for what the machine cannot count. */
static double counted(const cJSON *parent, const char *name)
{
	double value = json_number(parent, name);
	return value > 0 ? value : NAN;
}

static void add_links(cJSON *socket, const cJSON *reply, double id)
{
	g_autofree char *name = g_strdup_printf("QPI Counters Socket %.0f", id);
	const cJSON *counters = json_get(json_get(reply, "QPI/UPI Links"), name);
	cJSON *links = json_array(socket, "links");
	for (int number = 0;; number++) {
		g_autofree char *incoming =
			g_strdup_printf("Incoming Data Traffic On Link %d", number);
		g_autofree char *outgoing =
			g_strdup_printf("Outgoing Data And Non-Data Traffic On Link %d", number);
		if (!json_get(counters, incoming) && !json_get(counters, outgoing))
			return;
		cJSON *link = cJSON_CreateObject();
		json_set_number(link, "link", number);
		json_set_number(link, "incoming", counted(counters, incoming));
		json_set_number(link, "outgoing", counted(counters, outgoing));
		cJSON_AddItemToArray(links, link);
	}
}

static void add_socket(cJSON *reading, const cJSON *reply, const cJSON *source)
{
	cJSON *socket = cJSON_CreateObject();
	json_set_number(socket, "socket", json_number(source, "Socket ID"));
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		double value =
			counted(json_get(json_get(source, figures[i].part), figures[i].counters),
				figures[i].name);
		json_set_number(socket, figures[i].key, value);
		/* A socket may lack a kind of memory that another has. */
		double total = json_number(reading, figures[i].key);
		if (!isnan(value))
			json_set_number(reading, figures[i].key,
					isnan(total) ? value : total + value);
	}
	add_links(socket, reply, json_number(source, "Socket ID"));
	cJSON_AddItemToArray(json_array(reading, "sockets"), socket);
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

cJSON *pcm_reading_parse(const char *body, size_t size, GError **error)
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
	cJSON *reading = cJSON_CreateObject();
	json_set_number(reading, "seconds", clock / G_USEC_PER_SEC);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		cJSON_AddNullToObject(reading, figures[i].key);
	const cJSON *socket;
	cJSON_ArrayForEach(socket, sockets)
		add_socket(reading, reply, socket);
	return reading;
}

static bool is_identifier(const cJSON *member)
{
	return g_strcmp0(member->string, "socket") == 0 || g_strcmp0(member->string, "link") == 0;
}

/* Walks the three in step. A `fresh` sum is a copy of `after`, and is overwritten. */
static bool add_differences(cJSON *sum, bool fresh, const cJSON *before, const cJSON *after,
			    GError **error)
{
	sum = sum->child, before = before->child, after = after->child;
	for (; sum && before && after;
	     sum = sum->next, before = before->next, after = after->next) {
		if (cJSON_IsArray(after) || cJSON_IsObject(after)) {
			if (!add_differences(sum, fresh, before, after, error))
				return false;
		} else if (is_identifier(after)) {
			if (!cJSON_Compare(before, after, true))
				break;
		} else {
			/* A null's value is 0: nothing had been counted yet. */
			double difference = after->valuedouble - before->valuedouble;
			if (difference < 0)
				return FAIL(error, "its %s went backwards, as after a restart",
					    after->string);
			sum->type = after->type;
			cJSON_SetNumberHelper(sum, (fresh ? 0 : sum->valuedouble) + difference);
		}
	}
	return !(sum || before || after) ||
	       FAIL(error, "its sockets or links changed between two replies");
}

bool pcm_reading_accumulate(cJSON **sum, const cJSON *before, const cJSON *after, GError **error)
{
	bool fresh = !*sum;
	if (fresh)
		*sum = cJSON_Duplicate(after, true);
	return add_differences(*sum, fresh, before, after, error);
}
