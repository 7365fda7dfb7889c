/* Room on the stack, whatever `ulimit -s` says. The limit itself stays, for the target. */
#ifndef BASE_STACK_H
#define BASE_STACK_H

/* Calls `body` on this thread. It, and the threads that it starts, have at least 8 MiB of stack. */
void stack_call_with_room(void (*body)(void));

#endif
