/* Sums over time, in flat memory: when the bins run out, neighbours merge. Times are seconds. */
#ifndef METERS_TIME_BINS_H
#define METERS_TIME_BINS_H

#include <glib.h>

enum channel_of_bin {
	BIN_OPERATIONS,
	BIN_REPORTS,
	BIN_OPEN,      /* the time for which the window was open */
	BIN_UNWATCHED, /* the time by which polls were overdue */
	/* Thread time. */
	BIN_INSIDE,
	BIN_CPU,
	BIN_RUNNABLE,
	BIN_BUSIEST, /* on a CPU or waiting for one, of the threads that had run most until then */
	BIN_CLIENT_CPU,
	BIN_CHANNELS,
};

struct time_bin {
	double sums[BIN_CHANNELS];
};

/* A zeroed one is empty. */
struct time_bins {
	GArray *items; /* of struct time_bin */
	unsigned doublings;
};

typedef struct time_bins TimeBins;
void time_bins_clear(struct time_bins *bins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TimeBins, time_bins_clear)

double time_bins_width(const struct time_bins *bins);
/* Spreads the sums evenly from `from` to `to`. Times before 0 count as 0. */
void time_bins_add(struct time_bins *bins, double from, double to, const struct time_bin *sums);
/* Keeps the time from `from` to `to`, to the nearest bin, and counts from the former. */
void time_bins_crop(struct time_bins *bins, double from, double to);
/* Merges neighbours until there are at most `most`, each at least `width` wide. */
void time_bins_merge(struct time_bins *bins, unsigned most, double width);
double time_bins_total(const struct time_bins *bins, enum channel_of_bin channel);

static inline double *time_bins_at(const struct time_bins *bins, unsigned index)
{
	return g_array_index(bins->items, struct time_bin, index).sums;
}

#endif
