/* The probability distributions behind the intervals. */
#ifndef ANALYSIS_DISTRIBUTIONS_H
#define ANALYSIS_DISTRIBUTIONS_H

/* The x that Student's t, or a standard normal value, exceeds in size with probability `risk`. */
double student_bound(double risk, double degrees_of_freedom);
double normal_bound(double risk);

/* The probability of at most `heads` in `tosses` of a fair coin; 0 <= heads < tosses. */
double coin_tail(double heads, double tosses);

#endif
