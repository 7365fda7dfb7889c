/* The order in which to use CPUs so that few threads reach as much memory as they can. */
#ifndef METERS_BANDWIDTH_SPREAD_H
#define METERS_BANDWIDTH_SPREAD_H

#include <glib.h>

/* Sorts CPU numbers (int): a thread for each core before any second one, caches and sockets in
 * turn. */
void cpus_spread(GArray *cpus);

#endif
