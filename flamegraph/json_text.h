/* Pieces of JSON, for documents too large to build as a tree first. */
#ifndef FLAMEGRAPH_JSON_TEXT_H
#define FLAMEGRAPH_JSON_TEXT_H

#include <stdio.h>

/* Any bytes, as a valid string. It holds no '<', so it may stand in an HTML script element. */
void json_put_text(FILE *out, const char *text);
/* Whole numbers exactly, others to nine digits, and null for what is not finite. */
void json_put_number(FILE *out, double number);

#endif
