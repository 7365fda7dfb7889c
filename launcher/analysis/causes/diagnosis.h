/*
 * One thread count's lost speed-up, while the causes claim their parts of it.
 *
 * With the speed-up S, something that takes r threads here and b at the baseline has cost r - S b
 * threads: S b is what the same work would take at the baseline's price. Over the threads of the
 * baseline, that is speed-up. So the loss is the sum of three parts: threads that had no use for a
 * CPU, threads that waited for one, and more CPU time. A cause takes only what its evidence shows,
 * and what none takes is `unknown`.
 */
#ifndef ANALYSIS_CAUSES_DIAGNOSIS_H
#define ANALYSIS_CAUSES_DIAGNOSIS_H

#include "analysis/evidence.h"

struct diagnosis {
	const struct result *result;
	struct point_evidence base, own;
	struct point_scaling *scaling;
	double speedup, ideal;
	/* Then `ideal` is only what the CPUs allow, and `unit` and the parts below count CPUs. */
	bool is_within_cpus;
	double unit; /* the threads that make a speed-up of 1 */
	/* False if the result is the rate of a part of the window, whose other parts then mislead.
	 */
	bool window_is_work;
	double calls_cover; /* under --function, the share of the timed span that is inside calls */

	/* The speed-up that no cause has claimed yet. A negative figure is a gain. */
	double unused, runnable, cpu;

	struct bottleneck *other_programs; /* NULL unless they were in the way */
	double queued_spin; /* taken from `runnable`: spinning threads that waited for a CPU */

	/* What the waits leave to the causes after them. */
	double blocking;    /* claimed for sleeping with work to do */
	double idle_waits;  /* of `unused`: waits for work, or for the others to finish theirs */
	double idle_spin;   /* moved from `cpu` to `unused`: spinning with nothing to do */
	double idle_queued; /* moved from `runnable` to `unused`: the wake-ups after such waits */
	double absent; /* of `unused`: threads that had not started or had ended, beside no lock */
	double unexplained; /* of `unused`: waits for somebody who was not seen */
	const struct thread_wait *unexplained_wait; /* the costliest of those, or NULL */
};

/* The speed-up that a rate has cost. */
double diagnosis_cost(const struct diagnosis *diagnosis, double own, double base);

/* The speed-up that the causes have to explain. */
double diagnosis_lost(const struct diagnosis *diagnosis);
/* The CPUs that the target may use, over all its ranks. */
double diagnosis_cpus(const struct diagnosis *diagnosis);
/* Whether it is a lock that cost more than what the noise, or background threads, can make up. */
bool diagnosis_is_costly_lock(const struct diagnosis *diagnosis,
			      const struct bottleneck *bottleneck);
/* Whether such a lock is waited for in this function, which may be NULL. */
bool diagnosis_waits_for_lock_in(const struct diagnosis *diagnosis, const char *function);

/* Takes at most `wanted` out of one of the unclaimed parts, and returns what it took. */
double diagnosis_take(double *part, double wanted);

/* Adds a bottleneck. `place` may be NULL. */
struct bottleneck *diagnosis_add(struct diagnosis *diagnosis, enum bottleneck_kind kind,
				 double lost, const struct code_place *place);
void bottleneck_set_place(struct bottleneck *bottleneck, const struct code_place *place);
/* Appends a clause to its evidence. */
void bottleneck_note(struct bottleneck *bottleneck, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The CPU time that a unit of work takes, over the baseline's. */
double diagnosis_cpu_growth(const struct diagnosis *diagnosis);
/* NULL without samples. */
const struct code_place *diagnosis_hottest(const struct diagnosis *diagnosis);
/* The function whose cost grew most, else the hottest. */
const struct code_place *diagnosis_costliest(const struct diagnosis *diagnosis);
/* The speed-up that the growth of this function's CPU time has cost. */
double diagnosis_growth_in(const struct diagnosis *diagnosis, const char *function);

/* Whether the idle time beside this code is a lock's. */
bool early_ends_are_in(const struct diagnosis *diagnosis, const struct lone_place *place);

/* The families of causes, in the order in which they claim. Each is a file here. */
#define CAUSES(ROW)                                                                                \
	ROW(between_calls)                                                                         \
	ROW(thread_count)                                                                          \
	ROW(cpus)                                                                                  \
	ROW(waits)                                                                                 \
	ROW(server_waits)                                                                          \
	ROW(load)                                                                                  \
	ROW(early_ends)                                                                            \
	ROW(idle)                                                                                  \
	ROW(cpu_time)                                                                              \
	ROW(unknown)

#define DECLARE_CAUSE(name) void name##_claim(struct diagnosis *diagnosis);
CAUSES(DECLARE_CAUSE)

#endif
