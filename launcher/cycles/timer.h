/* What timing needs from the architecture: a fenced counter, and chains of known shape. */
#ifndef CYCLES_TIMER_H
#define CYCLES_TIMER_H

#include <stdint.h>

typedef void timed_function(uint64_t repetitions);

/* The counter's ticks across one call, with nothing from before or after in the pipeline. */
uint64_t timer_around_call(timed_function *function, uint64_t repetitions);
/* The same with nothing between the two reads. */
uint64_t timer_around_nothing(void);
uint64_t timer_ticks(void);

/* A repetition is this many instructions, each of which waits for the one before. */
#define CHAIN_LINKS 100
/* An addition of two registers takes one cycle on every core. */
timed_function chain_of_additions;
/* A multiplication takes a whole number of cycles, and a busy sibling thread delays it less. */
timed_function chain_of_multiplications;

#endif
