/* A run's progress in finer steps than its stored series has, kept until it has been judged. */
#ifndef MODEL_PROGRESS_H
#define MODEL_PROGRESS_H

/* The steps of a run have one length. Times are seconds. */
struct progress_step {
	double seconds;
	double operations;
	double reports;	   /* in how many pieces those were counted */
	double cpu;	   /* thread time */
	double disturbed;  /* thread time waiting for a CPU, and time in which we ourselves did not
			      run */
	double busiest;	   /* the part of the two above that was the so far busiest threads' */
	double client_cpu; /* under --load */
};

#endif
