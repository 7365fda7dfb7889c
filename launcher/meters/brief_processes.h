/*
 * perf_event first samples a process after a whole period, which a brief one never reaches. So
 * while a thread starts many of those, its children also inherit events with a shorter period.
 */
#ifndef METERS_BRIEF_PROCESSES_H
#define METERS_BRIEF_PROCESSES_H

#include "meters/perf_sampler.h"
#include "target/tasks.h"

struct brief_processes {
	struct perf_sampler *perf;
	uint64_t period_ns; /* the usual one */
	double weight;	    /* of a sample of the shorter period, in usual periods */
	uint64_t opened;    /* when its events were; 0 while they are closed */
	pid_t spawner;	    /* the thread that has them, or is to get them */
	unsigned ended;	    /* brief processes, each soon after the one before */
	uint64_t last_end;
};

/* `creator` may be NULL. */
void brief_processes_forked(struct brief_processes *brief, struct thread *thread,
			    struct thread *creator, uint64_t time);
/* Returns whether the shorter period's samples cover the thread's whole life. */
bool brief_processes_exited(struct brief_processes *brief, struct thread *thread, uint64_t time);
/* Opens or closes the events, once all records up to `now` are taken. */
void brief_processes_poll(struct brief_processes *brief, bool is_sampling, uint64_t now);

#endif
