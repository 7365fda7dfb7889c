/*
 * Heat spreading along a rod, with one stretch of it on each MPI rank. Higher ranks get longer
 * stretches on purpose, so that the merged report has an imbalance to show.
 * Usage: mpirun -np N shumai-exec -o DIR mpi_heat [STEPS]
 */
#include <shumai.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	SHORTEST_STRETCH = 200000
};

/* Cells 0 and length + 1 mirror the neighbours' edges. */
struct stretch {
	int length, left_rank, right_rank;
	double *now, *next;
};

static void exchange_edges(struct stretch *own)
{
	MPI_Sendrecv(&own->now[1], 1, MPI_DOUBLE, own->left_rank, 0, &own->now[own->length + 1], 1,
		     MPI_DOUBLE, own->right_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(&own->now[own->length], 1, MPI_DOUBLE, own->right_rank, 0, &own->now[0], 1,
		     MPI_DOUBLE, own->left_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void diffuse(struct stretch *own)
{
	double *now = own->now, *next = own->next;
	for (int i = 1; i <= own->length; i++)
		next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;
	own->now = next;
	own->next = now;
}

int main(int argc, char **argv)
{
	int rank, ranks;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 2000;

	struct stretch own = {
		.length = SHORTEST_STRETCH + SHORTEST_STRETCH * rank / ranks,
		.left_rank = rank > 0 ? rank - 1 : MPI_PROC_NULL,
		.right_rank = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL,
	};
	double *cells = calloc(2 * (own.length + 2), sizeof(double));
	if (!cells)
		return MPI_Abort(MPI_COMM_WORLD, 1);
	own.now = cells;
	own.next = cells + own.length + 2;
	for (int i = 1; i <= own.length; i++)
		own.now[i] = 20 + rank;

	MPI_Barrier(MPI_COMM_WORLD);
	shumai_begin(); /* MPI's start-up stays out of the results */
	for (long step = 0; step < steps; step++) {
		exchange_edges(&own);
		diffuse(&own);
	}
	shumai_add_ops((uint64_t)steps * own.length);
	shumai_end();

	if (rank == 0)
		printf("the rod's end is at %.4f after %ld steps\n", own.now[1], steps);
	free(cells);
	return MPI_Finalize();
}
