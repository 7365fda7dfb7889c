/*
 * n / X(n) is linear in the terms 1, n - 1 and n (n - 1), so these are least-squares problems. No
 * cost can be negative: the fit is the best among the subsets of terms that yield none.
 */
#include "analysis/scalability.h"

#include <math.h>

enum {
	TERMS = 3,
	CONSTANT = 1 << 0,
	CONTENTION = 1 << 1,
	COHERENCY = 1 << 2,
};

/*
 * The terms at a point, divided by n / X(n) so that every point's relative error weighs the same.
 */
static void relative_terms(struct throughput point, unsigned used, double terms[TERMS])
{
	double n = point.threads;
	const double all[TERMS] = { 1, n - 1, n * (n - 1) };
	for (int i = 0; i < TERMS; i++)
		terms[i] = used & (1U << i) ? all[i] * point.rate / n : 0;
}

static void solve(const struct throughput *points, size_t count, unsigned used, double x[TERMS])
{
	double system[TERMS][TERMS + 1] = { { 0 } };
	for (size_t p = 0; p < count; p++) {
		double terms[TERMS + 1] = { [TERMS] = 1 };
		relative_terms(points[p], used, terms);
		for (int row = 0; row < TERMS; row++) {
			for (int column = 0; column <= TERMS; column++)
				system[row][column] += terms[row] * terms[column];
		}
	}
	for (int pivot = 0; pivot < TERMS; pivot++) {
		if (!(used & (1U << pivot)))
			system[pivot][pivot] = 1;
		for (int row = 0; row < TERMS; row++) {
			double factor =
				row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
			for (int column = 0; column <= TERMS; column++)
				system[row][column] -= factor * system[pivot][column];
		}
	}
	for (int i = 0; i < TERMS; i++)
		x[i] = system[i][TERMS] / system[i][i];
}

static struct scalability fit_terms(const struct throughput *points, size_t count, unsigned used)
{
	double x[TERMS];
	solve(points, count, used, x);
	if (!(x[0] > 0 && x[1] >= 0 && x[2] >= 0))
		return (struct scalability){ .error = INFINITY };
	double squares = 0;
	for (size_t p = 0; p < count; p++) {
		double terms[TERMS];
		relative_terms(points[p], used, terms);
		squares += pow(x[0] * terms[0] + x[1] * terms[1] + x[2] * terms[2] - 1, 2);
	}
	return (struct scalability){ x[1] / x[0], x[2] / x[0], sqrt(squares / (double)count) };
}

static bool fit_best(const struct throughput *points, size_t count, unsigned allowed,
		     struct scalability *fit)
{
	*fit = (struct scalability){ .error = INFINITY };
	for (unsigned used = CONSTANT; used <= allowed; used += CONTENTION) {
		struct scalability candidate = fit_terms(points, count, used);
		/* A further term must gain more than rounding does. */
		if (candidate.error < fit->error - 1e-9)
			*fit = candidate;
	}
	return fit->error <= 0.25 && fit->contention <= 1 + 1e-9;
}

bool scalability_fit_amdahl(const struct throughput *points, size_t count, struct scalability *fit)
{
	return count >= 3 && fit_best(points, count, CONSTANT | CONTENTION, fit);
}

bool scalability_fit_usl(const struct throughput *points, size_t count, struct scalability *fit)
{
	return count >= 4 && fit_best(points, count, CONSTANT | CONTENTION | COHERENCY, fit);
}

double scalability_peak(const struct scalability *fit)
{
	if (fit->coherency <= 0)
		return INFINITY;
	return fmax(1, sqrt(fmax(0, 1 - fit->contention) / fit->coherency));
}
