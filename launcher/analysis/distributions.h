/* The probability distributions behind the intervals. */
#ifndef ANALYSIS_DISTRIBUTIONS_H
#define ANALYSIS_DISTRIBUTIONS_H

/* The x that Student's t, or a standard normal value, exceeds in size with probability `alpha`. */
double t_critical(double alpha, double degrees_of_freedom);
double z_critical(double alpha);

/* The probability of at most `heads` in `tosses` of a fair coin; 0 <= heads < tosses. */
double binomial_cdf(double heads, double tosses);

#endif
