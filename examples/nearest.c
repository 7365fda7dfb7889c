/*
 * OpenMP threads find the nearest of many points for each query, by trying them all.
 * Usage: nearest THREADS
 */
#include <shumai.h>

#include <stdio.h>
#include <stdlib.h>

enum {
	POINTS = 20000,
	QUERIES = 16000,
};

struct point {
	float x, y;
};

static struct point points[POINTS], queries[QUERIES];

static void scatter(struct point *into, int count)
{
	for (int i = 0; i < count; i++)
		into[i] = (struct point){ (float)drand48(), (float)drand48() };
}

static float nearest_square_distance(struct point query)
{
	float least = 2;
	for (int i = 0; i < POINTS; i++) {
		float dx = points[i].x - query.x, dy = points[i].y - query.y;
		float square = dx * dx + dy * dy;
		least = square < least ? square : least;
	}
	return least;
}

int main(int argc, char **argv)
{
	long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (threads < 1) {
		fprintf(stderr, "usage: %s THREADS\n", argv[0]);
		return 2;
	}
	scatter(points, POINTS);
	scatter(queries, QUERIES);
	double sum = 0;

	shumai_begin();
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64) reduction(+ : sum)
	for (int i = 0; i < QUERIES; i++)
		sum += nearest_square_distance(queries[i]);
	shumai_end();
	shumai_add_ops(QUERIES);

	printf("the mean square distance is %g\n", sum / QUERIES);
	return 0;
}
