/* Turns the series meter's bins into a run's series. */
#ifndef METERS_SERIES_REPORT_H
#define METERS_SERIES_REPORT_H

#include "meters/time_bins.h"
#include "model/model.h"

/*
 * The bins cover `run->series.seconds`, and are used up. The run has its totals already.
 * `summed_operations` are those that came in too few reports to be placed in time.
 */
void series_report(struct time_bins *bins, double summed_operations, struct run *run);

#endif
