/* A run's list of its busiest threads, in bounded memory. */
#ifndef METERS_USAGE_THREAD_LIST_H
#define METERS_USAGE_THREAD_LIST_H

#include "meters/meter.h"
#include "meters/usage/prorated_delta.h"

/* A zeroed list is empty. */
struct thread_list {
	struct run_thread_list rows; /* their times count from the channel's epoch */
	double least_cpu;	     /* that earns a row, once the list has been full */
};

void thread_list_add(struct thread_list *list, const struct meter_context *context,
		     struct thread *thread, const struct thread_share *share,
		     const struct thread_summary *summary);
/* Moves the rows into the run, by thread ID, with times from the window's first opening. */
void thread_list_collect(struct thread_list *list, const struct window *window, struct run *run);

#endif
