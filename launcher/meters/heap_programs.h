/* What a program's file says of its allocator. */
#ifndef METERS_HEAP_PROGRAMS_H
#define METERS_HEAP_PROGRAMS_H

/* Why the program's allocations would not reach a preloaded library; NULL if they would. */
const char *heap_why_unseen(const char *path);

#endif
