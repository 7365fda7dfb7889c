#include "analysis/distributions.h"

#include <math.h>

/* The regularized incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double a, double b, double x)
{
	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(b, a, 1 - x);

	/* The fraction needs on the order of sqrt(max(a, b)) terms. */
	double fraction = 1;
	for (int term = 40 + 4 * (int)sqrt(fmax(a, b)); term >= 1; term--) {
		double m = floor(term / 2.0);
		double numerator = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		fraction = 1 + numerator * x / ((a + term - 1) * (a + term)) / fraction;
	}
	double front = lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x);
	return exp(front) / (a * fraction);
}

static double student_tails(double x, double degrees_of_freedom)
{
	if (isinf(degrees_of_freedom))
		return erfc(x / M_SQRT2);
	return incomplete_beta(degrees_of_freedom / 2, 0.5,
			       degrees_of_freedom / (degrees_of_freedom + x * x));
}

double t_critical(double alpha, double degrees_of_freedom)
{
	double low = 1e-3;
	double high = 1e12;
	while (high / low > 1 + 1e-9) {
		double middle = sqrt(low * high);
		if (student_tails(middle, degrees_of_freedom) > alpha)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double z_critical(double alpha)
{
	return t_critical(alpha, INFINITY);
}

double binomial_cdf(double heads, double tosses)
{
	return incomplete_beta(tosses - heads, heads + 1, 0.5);
}
