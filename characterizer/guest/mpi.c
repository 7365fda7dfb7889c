/*
 * Tells the tool how many bytes MPI calls move. Valgrind runs these wrappers in place of the
 * library's functions. They take every argument as a word, which suits any MPI's handles.
 */
#include <stdbool.h>

#include "characterizer/guest/requests.h"

typedef unsigned long word;

/* Missing if the program loaded MPI with dlopen; then only the calls are counted. */
#define FROM_MPI __attribute__((weak, visibility("default")))
FROM_MPI int PMPI_Type_size(word type, int *size);
FROM_MPI int PMPI_Comm_size(word communicator, int *size);
FROM_MPI int PMPI_Comm_rank(word communicator, int *rank);
FROM_MPI int PMPI_Comm_test_inter(word communicator, int *is_inter);

struct traffic {
	word sent;
	word received;
};

static int ask(int (*question)(word, int *), word handle)
{
	int answer = 0;
	question(handle, &answer);
	return answer;
}

static word bytes(word count, word type)
{
	return (int)count > 0 ? (word)(int)count * ask(PMPI_Type_size, type) : 0;
}

static word bytes_of_all(word counts, word type, word communicator)
{
	word total = 0;
	for (int rank = ask(PMPI_Comm_size, communicator) - 1; rank >= 0; rank--)
		total += ((const int *)counts)[rank];
	return total ? total * ask(PMPI_Type_size, type) : 0;
}

static bool is_root(word root, word communicator)
{
	return (int)root == ask(PMPI_Comm_rank, communicator);
}

/* MPI_IN_PLACE is 1 in Open MPI and -1 in MPICH. The buffer's count and type then mean nothing. */
static word bytes_in(const word *buffer)
{
	return buffer[0] == 1 || buffer[0] == -1UL ? 0 : bytes(buffer[1], buffer[2]);
}

/* Each takes the arguments, which start with a buffer, a count and a type. */

static struct traffic sending(const word *a)
{
	return (struct traffic){ .sent = bytes(a[1], a[2]) };
}

static struct traffic receiving(const word *a)
{
	return (struct traffic){ .received = bytes(a[1], a[2]) };
}

static struct traffic exchanging(const word *a)
{
	return (struct traffic){ bytes(a[1], a[2]), bytes(a[6], a[7]) };
}

static struct traffic replacing(const word *a)
{
	return (struct traffic){ bytes(a[1], a[2]), bytes(a[1], a[2]) };
}

static struct traffic broadcasting(const word *a)
{
	return is_root(a[3], a[4]) ? sending(a) : receiving(a);
}

static struct traffic reducing(const word *a)
{
	word size = bytes(a[2], a[3]);
	return (struct traffic){ size, is_root(a[5], a[6]) ? size : 0 };
}

static struct traffic reducing_for_all(const word *a)
{
	return replacing(a + 1);
}

static struct traffic gathering(const word *a)
{
	word ranks = is_root(a[6], a[7]) ? ask(PMPI_Comm_size, a[7]) : 0;
	return (struct traffic){ bytes_in(a), ranks ? ranks * bytes(a[4], a[5]) : 0 };
}

static struct traffic gathering_unevenly(const word *a)
{
	return (struct traffic){ bytes_in(a),
				 is_root(a[7], a[8]) ? bytes_of_all(a[4], a[6], a[8]) : 0 };
}

static struct traffic scattering(const word *a)
{
	word ranks = is_root(a[6], a[7]) ? ask(PMPI_Comm_size, a[7]) : 0;
	return (struct traffic){ ranks ? ranks * bytes(a[1], a[2]) : 0, bytes_in(a + 3) };
}

static struct traffic scattering_unevenly(const word *a)
{
	return (struct traffic){ is_root(a[7], a[8]) ? bytes_of_all(a[1], a[3], a[8]) : 0,
				 bytes_in(a + 4) };
}

static struct traffic gathering_for_all(const word *a)
{
	word block = bytes(a[4], a[5]);
	return (struct traffic){ block, block * ask(PMPI_Comm_size, a[6]) };
}

static struct traffic gathering_unevenly_for_all(const word *a)
{
	const int *counts = (const int *)a[4];
	return (struct traffic){ bytes(counts[ask(PMPI_Comm_rank, a[7])], a[6]),
				 bytes_of_all(a[4], a[6], a[7]) };
}

static struct traffic transposing(const word *a)
{
	word size = gathering_for_all(a).received;
	return (struct traffic){ size, size };
}

static struct traffic transposing_unevenly(const word *a)
{
	word received = bytes_of_all(a[5], a[7], a[8]);
	bool in_place = a[0] == 1 || a[0] == -1UL;
	return (struct traffic){ in_place ? received : bytes_of_all(a[1], a[3], a[8]), received };
}

/* `collective` is the index of the communicator, or 0. Between two groups, other rules hold. */
static void report(const char *name, struct traffic (*measure)(const word *), const word *a,
		   int collective)
{
	if (!PMPI_Type_size)
		return;
	VALGRIND_DO_CLIENT_REQUEST_STMT(REQUEST_PAUSE, 0, 0, 0, 0, 0);
	if (collective && ask(PMPI_Comm_test_inter, a[collective]))
		name = 0;
	struct traffic traffic = name ? measure(a) : (struct traffic){ 0 };
	VALGRIND_DO_CLIENT_REQUEST_STMT(REQUEST_COUNT_BYTES, name, traffic.sent, traffic.received,
					0, 0);
}

/* No wrapped function has more than twelve arguments, and spare ones do no harm. */
#define WRAP(name, measure, collective)                                                            \
	int I_WRAP_SONAME_FNNAME_ZU(libmpiZaZdsoZa, PMPI_##name)(word a, word b, word c, word d,   \
								 word e, word f, word g, word h,   \
								 word i, word j, word k, word l)   \
	{                                                                                          \
		OrigFn original;                                                                   \
		VALGRIND_GET_ORIG_FN(original);                                                    \
		int status;                                                                        \
		CALL_FN_W_12W(status, original, a, b, c, d, e, f, g, h, i, j, k, l);               \
		if (status == 0)                                                                   \
			report("MPI_" #name, measure, (word[]){ a, b, c, d, e, f, g, h, i },       \
			       collective);                                                        \
		return status;                                                                     \
	}

#define WRAP_BOTH(blocking, immediate, measure, collective)                                        \
	WRAP(blocking, measure, collective) WRAP(immediate, measure, collective)

/* clang-format off */
WRAP_BOTH(Send, Isend, sending, 0)
WRAP_BOTH(Bsend, Ibsend, sending, 0)
WRAP_BOTH(Rsend, Irsend, sending, 0)
WRAP_BOTH(Ssend, Issend, sending, 0)
WRAP_BOTH(Put, Rput, sending, 0)
WRAP_BOTH(Accumulate, Raccumulate, sending, 0)
WRAP_BOTH(Recv, Irecv, receiving, 0)
WRAP_BOTH(Mrecv, Imrecv, receiving, 0)
WRAP_BOTH(Get, Rget, receiving, 0)
WRAP(Sendrecv, exchanging, 0)
WRAP(Sendrecv_replace, replacing, 0)
WRAP_BOTH(Bcast, Ibcast, broadcasting, 4)
WRAP_BOTH(Reduce, Ireduce, reducing, 6)
WRAP_BOTH(Allreduce, Iallreduce, reducing_for_all, 5)
WRAP_BOTH(Scan, Iscan, reducing_for_all, 5)
WRAP_BOTH(Exscan, Iexscan, reducing_for_all, 5)
WRAP_BOTH(Gather, Igather, gathering, 7)
WRAP_BOTH(Gatherv, Igatherv, gathering_unevenly, 8)
WRAP_BOTH(Scatter, Iscatter, scattering, 7)
WRAP_BOTH(Scatterv, Iscatterv, scattering_unevenly, 8)
WRAP_BOTH(Allgather, Iallgather, gathering_for_all, 6)
WRAP_BOTH(Allgatherv, Iallgatherv, gathering_unevenly_for_all, 7)
WRAP_BOTH(Alltoall, Ialltoall, transposing, 6)
WRAP_BOTH(Alltoallv, Ialltoallv, transposing_unevenly, 8)
/* clang-format on */
