#include "runner/characterize/communication.h"

#include <math.h>

enum {
	MOST_FALSE_SHARERS = 32
};

static void add_number(cJSON *object, const char *key, double amount)
{
	double before = json_number(object, key);
	json_set_number(object, key, (isnan(before) ? 0 : before) + amount);
}

static void record_flows(const struct found_process *process, GHashTable *rows, cJSON *into)
{
	g_autoptr(GHashTable) numbered = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < process->threads->len; i++) {
		struct found_thread *thread = process->threads->pdata[i];
		g_hash_table_insert(numbered, GUINT_TO_POINTER(thread->totals.thread), thread);
	}
	for (guint i = 0; i < process->threads->len; i++) {
		const struct found_thread *reader = process->threads->pdata[i];
		for (guint j = 0; j < reader->flows->len; j++) {
			const struct flow_message *flow =
				&g_array_index(reader->flows, struct flow_message, j);
			const void *writer =
				g_hash_table_lookup(numbered, GUINT_TO_POINTER(flow->writer));
			if (!writer)
				continue;
			add_number(into, "bytes", (double)flow->bytes);
			guint from = GPOINTER_TO_UINT(g_hash_table_lookup(rows, writer));
			guint to = GPOINTER_TO_UINT(g_hash_table_lookup(rows, reader));
			if (!from || !to)
				continue;
			cJSON *trampoline = json_append(json_array(into, "matrix"));
			json_set_number(trampoline, "from", from - 1);
			json_set_number(trampoline, "to", to - 1);
			json_set_number(trampoline, "bytes", (double)flow->bytes);
		}
	}
}

/* The cases of false sharing, by pair of functions. */
struct culprits {
	struct symbolizer *symbolizer;
	cJSON *list;
	GHashTable *by_names;
	GHashTable *counted; /* lines, for a pair and for all */
	unsigned lines;
};

static void describe_site(struct symbolizer *symbolizer, location_t site, cJSON *pair)
{
	size_t count;
	const struct symbol *frames = symbolizer_resolve(symbolizer, site, &count);
	g_autofree char *name = g_utf8_make_valid(frames->name, -1);
	g_autofree char *file = frames->file ? g_utf8_make_valid(frames->file, -1) : NULL;
	g_autofree char *source = file ? g_strdup_printf("%s:%u", file, frames->line) : NULL;
	cJSON_AddItemToArray(json_array(pair, "functions"), cJSON_CreateString(name));
	cJSON_AddItemToArray(json_array(pair, "sources"),
			     source ? cJSON_CreateString(source) : cJSON_CreateNull());
}

static cJSON *pair_for(struct culprits *culprits, const struct false_sharing *sharing)
{
	size_t count;
	const char *names[2];
	for (int i = 0; i < 2; i++)
		names[i] =
			symbolizer_resolve(culprits->symbolizer, sharing->sites[i], &count)->name;
	int first = strcmp(names[0], names[1]) > 0;
	g_autofree char *key = g_strjoin("\n", names[first], names[!first], NULL);
	cJSON *pair = g_hash_table_lookup(culprits->by_names, key);
	if (!pair) {
		pair = json_append(culprits->list);
		describe_site(culprits->symbolizer, sharing->sites[first], pair);
		describe_site(culprits->symbolizer, sharing->sites[!first], pair);
		g_hash_table_insert(culprits->by_names, g_steal_pointer(&key), pair);
	}
	return pair;
}

static bool is_new_line(struct culprits *culprits, const cJSON *pair, uint64_t line)
{
	return g_hash_table_add(culprits->counted,
				g_strdup_printf("%p %" G_GUINT64_FORMAT, (void *)pair, line));
}

static void add_false_sharing(struct culprits *culprits, const struct found_thread *thread)
{
	for (guint i = 0; i < thread->false_sharing->len; i++) {
		const struct false_sharing *sharing =
			&g_array_index(thread->false_sharing, struct false_sharing, i);
		cJSON *pair = pair_for(culprits, sharing);
		add_number(pair, "lines", is_new_line(culprits, pair, sharing->line));
		add_number(pair, "transfers", sharing->transfers);
		culprits->lines += is_new_line(culprits, NULL, sharing->line);
	}
}

static int most_transfers_first(const cJSON *a, const cJSON *b)
{
	double first = json_number(a, "transfers"), second = json_number(b, "transfers");
	return (first < second) - (first > second);
}

static void record_false_sharing(const struct findings *findings, cJSON *into)
{
	g_autoptr(GHashTable) by_names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) counted =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct culprits culprits = { findings->symbolizer, json_array(into, "false_sharing"),
				     by_names, counted };
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		g_hash_table_remove_all(counted);
		for (guint j = 0; j < process->threads->len; j++)
			add_false_sharing(&culprits, process->threads->pdata[j]);
	}
	json_sort(culprits.list, most_transfers_first);
	json_truncate(culprits.list, MOST_FALSE_SHARERS);
	json_set_number(into, "falsely_shared_lines", culprits.lines);
}

static void record_calls(const struct calls_message *calls, cJSON *into)
{
	g_autofree char *name = g_utf8_make_valid(calls->name, -1);
	if (!g_str_has_prefix(name, "MPI_")) {
		add_number(json_object(into, "openmp"), name, (double)calls->calls);
		return;
	}
	cJSON *function = json_object(json_object(into, "mpi"), name);
	add_number(function, "calls", (double)calls->calls);
	if (calls->has_bytes) {
		add_number(function, "bytes_sent", (double)calls->bytes_sent);
		add_number(function, "bytes_received", (double)calls->bytes_received);
	}
}

void communication_record(const struct findings *findings, GHashTable *rows, cJSON *into)
{
	json_set_number(into, "bytes", 0);
	json_array(into, "matrix");
	for (guint i = 0; i < findings->processes->len; i++)
		record_flows(findings->processes->pdata[i], rows, into);
	record_false_sharing(findings, into);

	json_object(into, "openmp");
	json_object(into, "mpi");
	g_autoptr(GPtrArray) threads = findings_threads(findings);
	for (guint i = 0; i < threads->len; i++) {
		const GArray *calls = ((struct found_thread *)threads->pdata[i])->calls;
		for (guint j = 0; j < calls->len; j++)
			record_calls(&g_array_index(calls, struct calls_message, j), into);
	}
}
