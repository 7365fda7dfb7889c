/* The few instructions that the agent needs and C lacks. */
#ifndef PRELOAD_ARCH_H
#define PRELOAD_ARCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

#if defined(__x86_64__)
#include "preload/arch_x86_64.h"
#elif defined(__aarch64__)
#include "preload/arch_aarch64.h"
#else
#error "shumai-exec runs on x86-64 and arm64"
#endif

#endif
