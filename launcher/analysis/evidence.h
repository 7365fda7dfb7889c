/* What one thread count's runs show of its threads. A rate is thread seconds per second. */
#ifndef ANALYSIS_EVIDENCE_H
#define ANALYSIS_EVIDENCE_H

#include "model/result.h"

struct point_evidence {
	const struct point *point;
	double asked;	      /* threads */
	double cpu, runnable; /* rates, the medians of the timed runs */
	double others_busy; /* the share of the machine that other programs took in most of them */
	double seconds;	    /* their median window */
	/* The parts of those rates that a language runtime's collector and compilers took. */
	double helper_cpu, helper_runnable;

	/* The profiled run that tells who waited for whom, else the typical run. Never NULL. */
	const struct run *run;
	bool has_waits;
	bool serves;	  /* the target is a server under --load */
	double least_cpu; /* the seconds from which a thread of that run counts as working */
};

/* False if the threads' time was not measured. */
bool evidence_of(struct point_evidence *evidence, const struct result *result,
		 const struct point *point);

/* Thread seconds of `run`, as a rate. */
double evidence_rate(const struct point_evidence *evidence, double seconds);

/* Loggers, idle pools and a main thread that only joins do not work, so their waits cost nothing.
 */
bool evidence_thread_works(const struct point_evidence *evidence, int tid);
/*
 * The same, but a consumer that never got an item counts too: a worker is missing, and this thread
 * waits where a working one does.
 */
bool evidence_waiter_is_worker(const struct point_evidence *evidence,
			       const struct thread_wait *wait);
/*
 * Whether the thread is one beyond those that were asked for, and far less busy than they are, as
 * a main thread that collects a pool's results is.
 */
bool evidence_thread_is_extra(const struct point_evidence *evidence, int tid);
int evidence_working_threads(const struct point_evidence *evidence);
/* The rate at which the working threads slept. */
double evidence_blocked(const struct point_evidence *evidence);

/* An entry of the run's `locks`, or NULL. */
const struct contended_lock *evidence_lock(const struct point_evidence *evidence, const char *name);

/* Whether a mutex is held for nearly all of the window, and so sets the speed by itself. */
bool lock_is_saturated(const struct contended_lock *lock);
/* Whether workers wait for such a one, or starve on it. One among helpers limits nothing. */
bool evidence_has_saturated_lock(const struct point_evidence *evidence);

/* Whether the wait kept a thread from work: it is a working thread's, or is for a lock. */
bool evidence_wait_matters(const struct point_evidence *evidence, const struct thread_wait *wait);

/*
 * Whether the program behaves otherwise at the two counts. Its number of threads need not tell: Go
 * starts threads as it likes, and a fixed pool may use only some of its own.
 */
bool evidence_count_matters(const struct point_evidence *base, const struct point_evidence *own);
/* Whether the command has {threads}. */
bool evidence_is_given_count(const struct result *result);

#endif
