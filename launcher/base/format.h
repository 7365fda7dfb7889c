/* Numbers as people read them. NAN is "-". Use one within its statement: `figure_bytes(x).text`. */
#ifndef BASE_FORMAT_H
#define BASE_FORMAT_H

struct figure {
	char text[48];
};

struct figure figure_number(double value);  /* 222.4M */
struct figure figure_seconds(double value); /* 1.250 ms */
struct figure figure_bytes(double value);   /* 12.50 MB */
struct figure figure_share(double value);   /* 7.5% */
struct figure figure_change(double value);  /* +7.5% */
/* The value of a named event: clocks count nanoseconds. */
struct figure figure_counter(double value, const char *name);
/* A result: seconds get their own prefixes, any other unit is left to the caller. */
struct figure figure_result(double value, const char *unit);

#endif
