#include "meters/locks/evidence.h"

enum {
	/* Beyond these, new edges and companies lose what makes them many. */
	MOST_DETAILED = 100000
};

struct coarse_edge {
	uint32_t account, activity, stack, by_activity, source_activity;
	uint32_t edge;
};

void evidence_init(struct evidence *evidence, struct samples *samples)
{
	*evidence = (struct evidence){
		.samples = g_array_new(false, false, sizeof(struct recent_sample)),
		.accounts = g_array_new(false, false, sizeof(struct account)),
		.edges = ID_MAP(struct edge, slept),
		.coarse_edges = ID_MAP(struct coarse_edge, edge),
		.companies = ID_MAP(struct company, seconds),
		.cpus = g_get_num_processors(),
	};
	objects_init(&evidence->objects, samples);
}

void evidence_clear(struct evidence *evidence)
{
	objects_clear(&evidence->objects);
	id_set_clear(&evidence->edges);
	id_set_clear(&evidence->coarse_edges);
	id_set_clear(&evidence->companies);
	g_array_unref(evidence->samples);
	g_array_unref(evidence->accounts);
}

/* In a full table, a thread's first wait at a stack stands for all its further ones there. */
static uint32_t intern_edge(struct evidence *evidence, struct edge key)
{
	if (evidence->edges.count < MOST_DETAILED || id_set_find(&evidence->edges, &key))
		return id_set_intern(&evidence->edges, &key);
	struct coarse_edge wanted = { key.account, key.waiter.activity, key.waiter.stack,
				      key.by.activity, key.source.activity };
	struct coarse_edge *coarse =
		id_set_at(&evidence->coarse_edges, id_set_intern(&evidence->coarse_edges, &wanted));
	key.by.stack = key.source.stack = STACK_EMPTY;
	return coarse->edge = coarse->edge ?: id_set_intern(&evidence->edges, &key);
}

void evidence_add_edge(struct evidence *evidence, struct edge edge, double share)
{
	struct edge key = { edge.waiter, edge.by, edge.source, edge.account, edge.basis };
	struct edge *sum = id_set_at(&evidence->edges, intern_edge(evidence, key));
	sum->slept += edge.slept * share;
	sum->spun += edge.spun * share;
	sum->calls += edge.calls * share;
	sum->atomics += edge.atomics * share;
	sum->proven += edge.proven * share;
	sum->sleeps += edge.sleeps * share;
}

/* The count with its three leading bits. */
static uint32_t roughly(uint32_t count)
{
	uint32_t step = 1U << (MAX(g_bit_storage(count), 3) - 3);
	return (count + step / 2) / step * step;
}

void evidence_add_company(struct evidence *evidence, struct company company)
{
	struct id_set *companies = &evidence->companies;
	double seconds = company.seconds;
	company.seconds = 0;
	if (companies->count >= MOST_DETAILED && !id_set_find(companies, &company))
		company = (struct company){ company.stack, roughly(company.busy),
					    roughly(company.locked_out), roughly(company.present) };
	((struct company *)id_set_at(companies, id_set_intern(companies, &company)))->seconds +=
		seconds;
}
