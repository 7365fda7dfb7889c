/* Gives the JSON of earlier versions what the model needs, before it is read into structs. */
#ifndef STORE_MIGRATION_H
#define STORE_MIGRATION_H

#include <cjson/cJSON.h>

void migrate_run(cJSON *run);
/* Of a run or a result. */
void migrate_warnings(cJSON *parent);

#endif
