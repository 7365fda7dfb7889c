/* What one sample costs the thread that it interrupts, on this machine. */
#ifndef METERS_SAMPLE_COST_H
#define METERS_SAMPLE_COST_H

/* The cost is measured once, on the launcher, in two milliseconds. NAN if that failed. */
double sample_cost_seconds(void);

#endif
