/* What a program's file says of its allocator and its threads. */
#ifndef METERS_HEAP_PROGRAMS_H
#define METERS_HEAP_PROGRAMS_H

#include "plan/types.h"
#include "preload/heap_records.h"

/* How closely a launch of the program at `path` is to watch the allocator. */
enum heap_watch heap_watch_for(const struct settings *settings, int threads, const char *path);

/* Why the program's allocations would not reach a preloaded library; NULL if they would. */
const char *heap_why_unseen(const char *path);

#endif
