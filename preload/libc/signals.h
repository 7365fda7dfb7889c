/* Keeps our signal off a signal stack of the program's that has no room for it. */
#ifndef PRELOAD_LIBC_SIGNALS_H
#define PRELOAD_LIBC_SIGNALS_H

/* For a call that the program is about to make through syscall(), with its first arguments. */
void signals_before_system_call(long number, long first, long second)
	__attribute__((visibility("hidden")));

#endif
