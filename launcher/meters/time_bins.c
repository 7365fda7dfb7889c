#include "meters/time_bins.h"

#include <math.h>

#include "flamegraph/weights.h"

enum {
	MOST_BINS = 8192,
	/* A closing is noticed up to this many bins late, and what they hold came before it. */
	LATE_BINS = 2,
};

void time_bins_clear(struct time_bins *bins)
{
	g_clear_pointer(&bins->items, g_array_unref);
	bins->doublings = 0;
}

/* The widths are those of the profiles' slices, so that the edges of both coincide. */
double time_bins_width(const struct time_bins *bins)
{
	return ldexp(SHORTEST_SLICE_SECONDS, (int)bins->doublings);
}

static void add_share(double *into, const double *sums, double share)
{
	for (int channel = 0; channel < BIN_CHANNELS; channel++)
		into[channel] += sums[channel] * share;
}

static void merge_pairs(struct time_bins *bins)
{
	unsigned count = (bins->items->len + 1) / 2;
	g_array_set_size(bins->items, 2 * count);
	for (unsigned i = 0; i < count; i++) {
		memmove(time_bins_at(bins, i), time_bins_at(bins, 2 * i), sizeof(struct time_bin));
		add_share(time_bins_at(bins, i), time_bins_at(bins, 2 * i + 1), 1);
	}
	g_array_set_size(bins->items, count);
	bins->doublings++;
}

/* Returns the bin of that time, which it makes if need be. */
static unsigned cover(struct time_bins *bins, double seconds)
{
	if (!bins->items)
		bins->items = g_array_new(FALSE, TRUE, sizeof(struct time_bin));
	while (seconds / time_bins_width(bins) >= MOST_BINS)
		merge_pairs(bins);
	unsigned index = (unsigned)(seconds / time_bins_width(bins));
	if (index >= bins->items->len)
		g_array_set_size(bins->items, index + 1);
	return index;
}

void time_bins_add(struct time_bins *bins, double from, double to, const struct time_bin *sums)
{
	to = fmax(to, 0);
	from = CLAMP(from, 0, to);
	unsigned last = cover(bins, to);
	double width = time_bins_width(bins);
	for (unsigned i = cover(bins, from); i <= last; i++) {
		double overlap = fmax(fmin(to, (i + 1) * width) - fmax(from, i * width), 0);
		add_share(time_bins_at(bins, i), sums->sums, to > from ? overlap / (to - from) : 1);
	}
}

void time_bins_crop(struct time_bins *bins, double from, double to)
{
	cover(bins, fmax(to, 0));
	double width = time_bins_width(bins);
	unsigned first = (unsigned)fmax(round(from / width), 0);
	unsigned count = (unsigned)fmax(ceil((to - from) / width), 1);
	g_array_set_size(bins->items, first + count + LATE_BINS);
	g_array_remove_range(bins->items, 0, first);
	for (unsigned i = count; i < count + LATE_BINS; i++)
		add_share(time_bins_at(bins, count - 1), time_bins_at(bins, i), 1);
	g_array_set_size(bins->items, count);
}

void time_bins_merge(struct time_bins *bins, unsigned most, double width)
{
	while (bins->items->len > most || time_bins_width(bins) < width)
		merge_pairs(bins);
}

double time_bins_total(const struct time_bins *bins, enum channel_of_bin channel)
{
	double total = 0;
	for (unsigned i = 0; i < bins->items->len; i++)
		total += time_bins_at(bins, i)[channel];
	return total;
}
