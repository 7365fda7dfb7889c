/* Known numbers of calls into OpenMP or, with -DWITH_MPI and two ranks, into MPI. */
#include <shumai.h>

#if defined(WITH_MPI)
#include <mpi.h>

int main(int argc, char **argv)
{
	static double values[100], all[200];
	int rank;
	MPI_Datatype triple;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Type_contiguous(3, MPI_INT, &triple);
	MPI_Type_commit(&triple);

	shumai_begin();
	for (int i = 0; i < 3; i++) {
		if (rank == 0)
			MPI_Send(values, 10, triple, 1, 0, MPI_COMM_WORLD);
		else
			MPI_Recv(values, 10, triple, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	MPI_Bcast(values, 100, MPI_DOUBLE, 1, MPI_COMM_WORLD);
	MPI_Allreduce(MPI_IN_PLACE, values, 5, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	MPI_Gather(values, 100, MPI_DOUBLE, all, 100, rank ? MPI_DATATYPE_NULL : MPI_DOUBLE, 0,
		   MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	shumai_end();
	return MPI_Finalize();
}
#else
int main(void)
{
	static volatile int count;
	shumai_begin();
	for (int i = 0; i < 5; i++) {
#pragma omp parallel
#pragma omp critical
		count++;
	}
	shumai_end();
	return 0;
}
#endif
