#include "runner/characterize/communication.h"

#include "model/sharing.h"

enum {
	MOST_FALSE_SHARERS = 32
};

/* A sum that is still unset counts as 0. */
static void add_to(double *sum, uint64_t amount)
{
	*sum = fmax(*sum, 0) + (double)amount;
}

static void record_flows(const struct found_process *process, GHashTable *rows,
			 struct communication *into)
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
			add_to(&into->bytes, flow->bytes);
			guint from = GPOINTER_TO_UINT(g_hash_table_lookup(rows, writer));
			guint to = GPOINTER_TO_UINT(g_hash_table_lookup(rows, reader));
			if (from && to)
				*model_append(thread_flow, &into->matrix) =
					(struct thread_flow){ (int)from - 1, (int)to - 1,
							      (double)flow->bytes };
		}
	}
}

/* The cases of false sharing, by pair of functions. */
struct sharing_pairs {
	struct symbolizer *symbolizer;
	struct false_sharers_list *list;
	GHashTable *by_names;
	GHashTable *counted; /* "PAIR LINE" of the lines seen; PAIR is NULL for the total */
	unsigned lines;
};

static void describe_site(struct symbolizer *symbolizer, location_t site,
			  struct false_sharers *pair)
{
	size_t count;
	const struct frame *frames = symbolizer_resolve(symbolizer, site, &count);
	g_autofree char *source =
		frames->file ? g_strdup_printf("%s:%u", frames->file, frames->line) : NULL;
	texts_add(&pair->functions, frames->name);
	texts_add(&pair->sources, source);
}

static struct false_sharers *pair_for(struct sharing_pairs *pairs,
				      const struct false_sharing *sharing)
{
	size_t count;
	const char *names[2];
	for (int i = 0; i < 2; i++)
		names[i] = symbolizer_resolve(pairs->symbolizer, sharing->sites[i], &count)->name;
	int first = strcmp(names[0], names[1]) > 0;
	g_autofree char *key = g_strjoin("\n", names[first], names[!first], NULL);
	struct false_sharers *pair = g_hash_table_lookup(pairs->by_names, key);
	if (!pair) {
		pair = model_append(false_sharers, pairs->list);
		describe_site(pairs->symbolizer, sharing->sites[first], pair);
		describe_site(pairs->symbolizer, sharing->sites[!first], pair);
		g_hash_table_insert(pairs->by_names, g_steal_pointer(&key), pair);
	}
	return pair;
}

static bool is_new_line(struct sharing_pairs *pairs, const struct false_sharers *pair,
			uint64_t line)
{
	return g_hash_table_add(pairs->counted,
				g_strdup_printf("%p %" G_GUINT64_FORMAT, (void *)pair, line));
}

static void add_false_sharing(struct sharing_pairs *pairs, const struct found_thread *thread)
{
	for (guint i = 0; i < thread->false_sharing->len; i++) {
		const struct false_sharing *sharing =
			&g_array_index(thread->false_sharing, struct false_sharing, i);
		struct false_sharers *pair = pair_for(pairs, sharing);
		add_to(&pair->lines, is_new_line(pairs, pair, sharing->line));
		add_to(&pair->transfers, sharing->transfers);
		struct data_name name;
		if (sharing->size &&
		    data_name_at(sharing->location, sharing->size, DATA_PLAIN, &name))
			shared_fields_add(&pair->fields, name.text);
		pairs->lines += is_new_line(pairs, NULL, sharing->line);
	}
}

static int most_transfers_first(const struct false_sharers *a, const struct false_sharers *b)
{
	return (a->transfers < b->transfers) - (a->transfers > b->transfers);
}

static void record_false_sharing(const struct findings *findings, struct communication *into)
{
	g_autoptr(GHashTable) by_names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) counted =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct sharing_pairs pairs = { findings->symbolizer, &into->false_sharing, by_names,
				       counted };
	for (guint i = 0; i < findings->processes->len; i++) {
		const struct found_process *process = findings->processes->pdata[i];
		g_hash_table_remove_all(counted);
		for (guint j = 0; j < process->threads->len; j++)
			add_false_sharing(&pairs, process->threads->pdata[j]);
	}
	list_sort(pairs.list, most_transfers_first);
	model_truncate(false_sharers, pairs.list, MOST_FALSE_SHARERS);
	into->falsely_shared_lines = pairs.lines;
}

static void record_calls(const struct calls_message *calls, struct communication *into)
{
	g_autofree char *name = g_utf8_make_valid(calls->name, -1);
	if (!g_str_has_prefix(name, "MPI_")) {
		add_to(&map_item(named_number, &into->openmp, name)->value, calls->calls);
		return;
	}
	struct mpi_calls *function = map_item(mpi_calls, &into->mpi, name);
	add_to(&function->calls, calls->calls);
	if (calls->has_bytes) {
		add_to(&function->bytes_sent, calls->bytes_sent);
		add_to(&function->bytes_received, calls->bytes_received);
	}
}

void communication_fill(const struct findings *findings, GHashTable *rows,
			struct communication *into)
{
	into->bytes = 0;
	for (guint i = 0; i < findings->processes->len; i++)
		record_flows(findings->processes->pdata[i], rows, into);
	record_false_sharing(findings, into);

	g_autoptr(GPtrArray) threads = findings_threads(findings);
	for (guint i = 0; i < threads->len; i++) {
		const GArray *calls = ((struct found_thread *)threads->pdata[i])->calls;
		for (guint j = 0; j < calls->len; j++)
			record_calls(&g_array_index(calls, struct calls_message, j), into);
	}
}
