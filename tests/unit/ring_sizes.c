#include <stdint.h>
#include <unistd.h>

#include "meters/ring_sizes.h"
#include "plan/cluster.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define WANTED (2 * MIB)

static struct locked_memory stock_kernel(unsigned cpus, size_t limit)
{
	return (struct locked_memory){ cpus * (512 * KIB + getpagesize()), limit };
}

static struct ring_sizes sizes_for(struct locked_memory allowed, const unsigned *cpus,
				   unsigned ranks)
{
	return rings_share_out(rings_budget(allowed, cpus, ranks), cpus, WANTED);
}

static void no_budget_is_overdrawn(void)
{
	for (int round = 0; round < 20000; round++) {
		const unsigned cpus[] = {
			g_test_rand_int_range(1, 300),
			g_test_rand_int_range(0, 2) * g_test_rand_int_range(0, 300),
			g_test_rand_int_range(0, 2) * g_test_rand_int_range(0, 300)
		};
		size_t budget = g_test_rand_int_range(0, 1 << g_test_rand_int_range(1, 30)),
		       sum = 0;
		struct ring_sizes sizes = rings_share_out(budget, cpus, WANTED);
		for (int use = 0; use < CPU_USES; use++) {
			g_assert_cmpuint(sizes.of[use] & (sizes.of[use] - 1), ==, 0);
			sum += sizes.of[use] ? cpus[use] * (sizes.of[use] + getpagesize()) : 0;
		}
		g_assert_cmpuint(sum, ==, sizes.total);
		g_assert_cmpuint(sum, <=, budget);
	}
}

/* The kernel's accounting: the user's allowance first, and the rest on the process's limit. */
static void the_last_rank_gets_what_the_first_did(void)
{
	const size_t limits[] = { 0, 64 * KIB, 8 * MIB, SIZE_MAX };
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		for (unsigned ranks = 2; ranks <= 256; ranks *= 2) {
			struct locked_memory allowed = stock_kernel(256, limits[i]);
			const unsigned cpus[] = { 256 / ranks, 256 - 256 / ranks, 0 };
			struct ring_sizes sizes = sizes_for(allowed, cpus, ranks);
			g_assert_cmpuint(sizes.of[CPU_IN_AFFINITY], >=, 256 * KIB);
			g_assert_cmpuint(sizes.total * ranks, <=, 512 * MIB);
			for (size_t rank = 0, left = allowed.of_user; rank < ranks; rank++) {
				g_assert_cmpuint(sizes.total - MIN(left, sizes.total), <=,
						 limits[i]);
				left -= MIN(left, sizes.total);
			}
		}
	}
}

static void ranks_that_are_not_bound_can_still_sample(void)
{
	const unsigned cpus[] = { 256, 0, 0 };
	g_assert_cmpuint(sizes_for(stock_kernel(256, SIZE_MAX), cpus, 128).of[CPU_IN_AFFINITY], ==,
			 128 * KIB);
}

static void a_few_cpus_of_many_get_whole_rings(void)
{
	const unsigned by_affinity[] = { 4, 124, 0 }, by_cpuset[] = { 3, 0, 125 };
	struct ring_sizes sizes = sizes_for(stock_kernel(128, 8 * MIB), by_affinity, 1);
	g_assert_cmpuint(sizes.of[CPU_IN_AFFINITY], ==, WANTED);
	g_assert_cmpuint(sizes.of[CPU_IN_CPUSET], >=, 256 * KIB);
	sizes = sizes_for(stock_kernel(128, SIZE_MAX), by_cpuset, 1);
	g_assert_cmpuint(sizes.of[CPU_IN_AFFINITY], >=, MIB);
	g_assert_cmpuint(sizes.of[CPU_ONLINE], <=, getpagesize());
}

static unsigned ranks_under(const char *variables)
{
	g_auto(GStrv) settings = g_strsplit(variables, " ", -1);
	clearenv();
	for (char **setting = settings; *setting; setting++)
		putenv(*setting);
	unsigned ranks = cluster_ranks_on_node();
	clearenv();
	return ranks;
}

#define SRUN "SLURM_PROCID=1 SLURM_STEP_TASKS_PER_NODE=4(x2),3,7(x3) "

static void each_launcher_tells_the_ranks_on_this_node(void)
{
	g_assert_cmpuint(ranks_under(""), ==, 1);
	g_assert_cmpuint(ranks_under(SRUN "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=96"),
			 ==, 96);
	g_assert_cmpuint(ranks_under("PMI_RANK=3 PMI_SIZE=64 MPI_LOCALNRANKS=8"), ==, 8);
	g_assert_cmpuint(ranks_under(SRUN "SLURM_NODEID=1"), ==, 4);
	g_assert_cmpuint(ranks_under(SRUN "SLURM_NODEID=2"), ==, 3);
	g_assert_cmpuint(ranks_under(SRUN "SLURM_NODEID=5"), ==, 7);
	g_assert_cmpuint(ranks_under("PMI_RANK=0 PMI_SIZE=99999"), ==,
			 sysconf(_SC_NPROCESSORS_ONLN));
	g_assert_cmpuint(ranks_under("PMIX_RANK=0 SLURM_STEP_TASKS_PER_NODE=-4(x"), ==, 1);
}

#define ADD(test) g_test_add_func("/ring_sizes/" #test, test)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD(no_budget_is_overdrawn);
	ADD(the_last_rank_gets_what_the_first_did);
	ADD(ranks_that_are_not_bound_can_still_sample);
	ADD(a_few_cpus_of_many_get_whole_rings);
	ADD(each_launcher_tells_the_ranks_on_this_node);
	return g_test_run();
}
