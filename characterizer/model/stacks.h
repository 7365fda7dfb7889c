/* Follows calls and returns through the trace, and charges instructions and bytes to stacks. */
#ifndef CHARACTERIZER_MODEL_STACKS_H
#define CHARACTERIZER_MODEL_STACKS_H

#include "characterizer/model/counts.h"

struct call {
	Addr site;
	Addr stack_pointer; /* the caller's */
	uint32_t node;	    /* 0 until a sample needs it */
};

struct call_stack {
	struct call *calls; /* the first is a sentinel that no return pops */
	struct call *top;
	struct call *last;
	/* Once false (a gap in the trace, a longjmp, a signal), it must be unwound afresh. */
	bool in_step;
};

/* The running thread's. */
extern struct call_stack *call_stack;

/* Makes the empty stack of a thread that has yet to run. */
void stack_start(struct call_stack *stack);
/* Replaces the stack with the thread's true one. A stub has no unwind table, nor a frame. */
void stack_unwind(struct call_stack *stack, ThreadId tid, bool in_stub);
void stack_grow(struct call_stack *stack);

static inline void stack_call(struct call_stack *stack, Addr site, Addr stack_pointer)
{
	while (UNLIKELY(stack->top->stack_pointer <= stack_pointer)) {
		stack->top--;
		stack->in_step = false;
	}
	if (UNLIKELY(stack->top == stack->last))
		stack_grow(stack);
	*++stack->top = (struct call){ .site = site, .stack_pointer = stack_pointer };
}

static inline void stack_return(struct call_stack *stack, Addr stack_pointer)
{
	if (UNLIKELY(stack->top->stack_pointer != stack_pointer))
		stack->in_step = false;
	while (stack->top->stack_pointer <= stack_pointer)
		stack->top--;
}

/* How much more of each kind may pass before `stacks_sample` is due. */
extern int64_t until_sample[WEIGHT_KINDS];
/* Charges one sample to the instruction at `address`, and adds to `until_sample`. */
void stacks_sample(enum weight_kind kind, Addr address);

/* A node for the instruction alone. */
uint32_t stacks_site(Addr address);
/* Other code may come to lie at the addresses seen so far. */
void stacks_forget_addresses(void);
/* For a forked child, whose nodes are numbered afresh. */
void stacks_restart(void);
void stacks_report(const struct count_set *count_set);

#endif
