#include "meters/locks/wait_rows.h"

enum {
	LISTED_WAITS = 400
};

/* The rows that differ only in their threads. */
struct kind {
	struct party parties[PARTIES];
	double slept, spun;
	double listed; /* seconds */
	unsigned rows;
};

static double seconds_of(const struct wait_row *row)
{
	return row->slept + row->spun;
}

void wait_rows_add(struct id_set *rows, struct wait_row row)
{
	uint32_t known = rows->count, id = id_set_intern(rows, &row);
	if (id > known)
		return;
	struct wait_row *sum = id_set_at(rows, id);
	sum->slept += row.slept;
	sum->spun += row.spun;
}

static int highest_first(const void *left, const void *right)
{
	const struct wait_row *a = left, *b = right;
	return (a->rank < b->rank) - (a->rank > b->rank);
}

static void sort_by_length(struct id_set *rows)
{
	FOR_EACH_IN_SET(struct wait_row, row, rows)
		row->rank = seconds_of(row);
	qsort(rows->items, rows->count, rows->item_size, highest_first);
}

static struct id_set sum_kinds(const struct id_set *rows)
{
	struct id_set kinds = ID_MAP(struct kind, slept);
	FOR_EACH_IN_SET(struct wait_row, row, rows) {
		struct kind key = { 0 };
		for (int i = 0; i < PARTIES; i++) {
			key.parties[i] = row->parties[i];
			key.parties[i].tid = 0;
		}
		struct kind *kind = id_set_at(&kinds, row->kind = id_set_intern(&kinds, &key));
		kind->slept += row->slept;
		kind->spun += row->spun;
	}
	return kinds;
}

/*
 * Rows grow with the square of the threads. Each kind keeps its longest, which share out its whole
 * time. Their number goes by the square root of that time, or an idle pool would take every row.
 */
static void shorten(struct id_set *rows)
{
	struct id_set kinds = sum_kinds(rows);
	sort_by_length(rows);
	FOR_EACH_IN_SET(struct wait_row, row, rows) {
		struct kind *kind = id_set_at(&kinds, row->kind);
		row->rank = sqrt(kind->slept + kind->spun) / ++kind->rows;
	}
	qsort(rows->items, rows->count, rows->item_size, highest_first);
	rows->count = LISTED_WAITS;
	FOR_EACH_IN_SET(struct wait_row, row, rows)
		((struct kind *)id_set_at(&kinds, row->kind))->listed += seconds_of(row);
	FOR_EACH_IN_SET(struct wait_row, row, rows) {
		const struct kind *kind = id_set_at(&kinds, row->kind);
		double share = seconds_of(row) / kind->listed;
		row->slept = share * kind->slept;
		row->spun = share * kind->spun;
	}
	id_set_clear(&kinds);
}

static void set_awaited(struct awaited_thread *thread, const struct places *places,
			const struct wait_row *row, int party)
{
	thread->tid = (int)row->parties[party].tid;
	thread->doing = row->parties[party].activity;
	text_set(&thread->object, row->parties[party].object);
	place_set(&thread->place, places_frame(places, row->nodes[party]));
}

void wait_rows_list(struct id_set *rows, const struct places *places, struct thread_wait_list *list)
{
	if (rows->count > LISTED_WAITS)
		shorten(rows);
	if (rows->count)
		sort_by_length(rows);
	FOR_EACH_IN_SET(struct wait_row, row, rows) {
		struct thread_wait *wait = model_append(thread_wait, list);
		wait->tid = (int)row->parties[PARTY_WAITER].tid;
		wait->on = row->parties[PARTY_WAITER].activity;
		wait->basis = row->basis;
		wait->slept = row->slept;
		wait->spun = row->spun;
		text_set(&wait->object, row->parties[PARTY_WAITER].object);
		place_set(&wait->place, places_frame(places, row->nodes[PARTY_WAITER]));
		set_awaited(&wait->by, places, row, PARTY_BY);
		set_awaited(&wait->source, places, row, PARTY_SOURCE);
	}
	id_set_clear(rows);
}
