/* Usage: page_rank ITERATIONS. PageRank of a random graph, with OpenMP. Prints how long it took. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	NODES = 1 << 17,
	LINKS = 16, /* into each node */
};

static int sources[NODES][LINKS];
static float ranks[2][NODES];

static void iterate(const float *before, float *after)
{
#pragma omp parallel for
	for (int node = 0; node < NODES; node++) {
		float sum = 0;
		for (int link = 0; link < LINKS; link++)
			sum += before[sources[node][link]];
		after[node] = 0.15F / NODES + 0.85F * sum / LINKS;
	}
}

int main(int argc, char **argv)
{
	long iterations = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	for (int node = 0; node < NODES; node++) {
		for (int link = 0; link < LINKS; link++)
			sources[node][link] = (int)(random() % NODES);
	}
	double start = omp_get_wtime();
	for (long i = 0; i < iterations; i++)
		iterate(ranks[i % 2], ranks[!(i % 2)]);
	printf("seconds=%f rank=%g\n", omp_get_wtime() - start, ranks[0][0]);
	return 0;
}
