/* The JSON Schema of a result, from the model's tables. docs/result.schema.json is its output. */
#ifndef REPORT_SCHEMA_H
#define REPORT_SCHEMA_H

#include <stdio.h>

void schema_print(FILE *out);

#endif
