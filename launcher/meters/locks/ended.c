#include "meters/locks/ended.h"

enum {
	MOST_CLOSED = 512,
	/* With a single one, threads that wait for their like would seem to wait for themselves. */
	STAND_INS = 4,
	/* Enough to get past the C library and a thread class, to the program's own function. */
	ROLE_FRAMES = 4,
};

struct stand_in {
	uint64_t role;
	uint32_t class, place;
	uint32_t account;
};

struct renamed_thread {
	pid_t tid, stand_in;
};

uint32_t ended_open_account(struct evidence *evidence, pid_t tid)
{
	GArray *accounts = evidence->accounts;
	uint32_t number = evidence->first_free;
	while (number < accounts->len && account_at(evidence, number)->threads)
		number++;
	if (number == accounts->len)
		g_array_set_size(accounts, number + 1);
	*account_at(evidence, number) = (struct account){ tid, .threads = 1 };
	evidence->first_free = number + 1;
	return number;
}

void ended_close_account(struct evidence *evidence, uint32_t number, uint32_t stack)
{
	struct account *account = account_at(evidence, number);
	account->is_closed = true;
	account->last_stack = stack;
	evidence->closed++;
}

static uint64_t role_of(const struct evidence *evidence, uint32_t stack)
{
	g_autoptr(GArray) locations = stacks_locations(evidence->objects.samples->stacks, stack);
	guint count = MIN(locations->len, ROLE_FRAMES);
	return count ? hash_bytes((char *)&g_array_index(locations, location_t,
							 locations->len - count),
				  count * sizeof(location_t))
		     : 0;
}

static void move_account(struct account *into, struct account *from)
{
	into->threads += from->threads;
	into->inside += from->inside;
	into->seen_asleep += from->seen_asleep;
	into->sampled += from->sampled;
	into->sampled_in_calls += from->sampled_in_calls;
	into->samples_in_calls += from->samples_in_calls;
	into->cpu += from->cpu;
	into->blocked += from->blocked;
	*from = (struct account){ 0 };
}

/* Returns the new number of each account. */
static uint32_t *fold_accounts(struct evidence *evidence, struct id_set *renamed)
{
	uint32_t *moved_to = g_new(uint32_t, evidence->accounts->len);
	struct id_set stand_ins = ID_MAP(struct stand_in, account);
	for (uint32_t number = 0; number < evidence->accounts->len; number++) {
		struct account *account = account_at(evidence, number);
		moved_to[number] = number;
		if (!account->is_closed)
			continue;
		/* Threads that are started in turn often have roles in turn, hence the hash. */
		struct stand_in key = { role_of(evidence, account->last_stack),
					account->counts + 2 * account->idle + 4 * account->is_brief,
					hash_mix(0, account->tid) % STAND_INS, number };
		key = *(struct stand_in *)id_set_at(&stand_ins, id_set_intern(&stand_ins, &key));
		if (key.account == number)
			continue;
		struct account *into = account_at(evidence, moved_to[number] = key.account);
		if (account->last_stack)
			id_set_intern(renamed, &(struct renamed_thread){ account->tid, into->tid });
		move_account(into, account);
	}
	id_set_clear(&stand_ins);
	return moved_to;
}

static pid_t stand_in_for(struct id_set *renamed, pid_t tid)
{
	uint32_t id = id_set_find(renamed, &(struct renamed_thread){ tid });
	return id ? ((struct renamed_thread *)id_set_at(renamed, id))->stand_in : tid;
}

void ended_fold(struct evidence *evidence)
{
	if (evidence->closed < MOST_CLOSED)
		return;
	struct id_set renamed = ID_MAP(struct renamed_thread, stand_in);
	g_autofree uint32_t *moved_to = fold_accounts(evidence, &renamed);
	struct id_set edges = evidence->edges, companies = evidence->companies;
	evidence->edges = ID_MAP(struct edge, slept);
	evidence->companies = ID_MAP(struct company, seconds);
	id_set_clear(&evidence->coarse_edges);
	FOR_EACH_IN_SET(struct edge, edge, &edges) {
		edge->account = moved_to[edge->account];
		edge->waiter.tid = account_at(evidence, edge->account)->tid;
		edge->by.tid = stand_in_for(&renamed, edge->by.tid);
		edge->source.tid = stand_in_for(&renamed, edge->source.tid);
		evidence_add_edge(evidence, *edge, 1);
	}
	FOR_EACH_IN_SET(struct company, company, &companies) {
		company->tid = stand_in_for(&renamed, (pid_t)company->tid);
		evidence_add_company(evidence, *company);
	}
	id_set_clear(&edges);
	id_set_clear(&companies);
	id_set_clear(&renamed);
	evidence->closed = evidence->first_free = 0;
}
