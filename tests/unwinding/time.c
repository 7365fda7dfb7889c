/*
 * time COMMAND...: takes snapshots of a program, then prints the nanoseconds of CPU time that a
 * frame of them costs our unwinder with a warm cache. Beside it goes libunwind's best case with
 * its cache off: stepping through its own thread's stack.
 */
#include <libunwind.h>
#include <time.h>

#include "traced_child.h"

enum {
	SNAPSHOTS = 500
};

static double cpu_nanoseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double time_ours(struct address_space *space, const GArray *snapshots, int rounds)
{
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(location_t));
	struct chain chain = { locations };
	double start = cpu_nanoseconds(), frames = 0;
	for (int round = 0; round < rounds; round++)
		for (guint i = 0; i < snapshots->len; i++) {
			unwind(space, &g_array_index(snapshots, struct snapshot, i), &chain);
			frames += locations->len;
		}
	return (cpu_nanoseconds() - start) / frames;
}

__attribute__((noinline)) static double time_libunwind(int depth)
{
	if (depth > 0) {
		volatile double result = time_libunwind(depth - 1);
		return result;
	}
	unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);
	double start = cpu_nanoseconds(), frames = 0;
	for (int round = 0; round < 1000; round++) {
		unw_context_t context;
		unw_cursor_t cursor;
		unw_getcontext(&context);
		unw_init_local(&cursor, &context);
		while (unw_step(&cursor) > 0)
			frames++;
	}
	return (cpu_nanoseconds() - start) / frames;
}

int main(int argc, char **argv)
{
	struct traced_child child;
	if (argc < 2 || !traced_child_start(&child, argv + 1))
		return 77;
	g_autoptr(GArray) snapshots = g_array_new(false, false, sizeof(struct snapshot));
	while (snapshots->len < SNAPSHOTS && traced_child_run(&child, 1000)) {
		struct snapshot snapshot;
		traced_child_snapshot(&child, &snapshot);
		g_array_append_val(snapshots, snapshot);
	}
	double cold = time_ours(child.space, snapshots, 1);
	printf("cold=%.1f warm=%.1f libunwind=%.1f\n", cold, time_ours(child.space, snapshots, 200),
	       time_libunwind(30));
	for (guint i = 0; i < snapshots->len; i++)
		g_free((void *)g_array_index(snapshots, struct snapshot, i).pieces[0].bytes);
	traced_child_end(&child);
	return 0;
}
