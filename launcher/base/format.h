/* Numbers as people read them. NAN is "-". Use one within its statement: `format_bytes(x).text`. */
#ifndef BASE_FORMAT_H
#define BASE_FORMAT_H

struct formatted {
	char text[48];
};

struct formatted format_number(double value);  /* 222.4M */
struct formatted format_seconds(double value); /* 1.250 ms */
struct formatted format_bytes(double value);   /* 12.50 MB */
struct formatted format_share(double value);   /* 7.5% */
struct formatted format_change(double value);  /* +7.5% */
/* The value of a named event: clocks count nanoseconds. */
struct formatted format_counter(double value, const char *name);
/* A result: seconds get their own prefixes, any other unit is left to the caller. */
struct formatted format_result(double value, const char *unit);

#endif
