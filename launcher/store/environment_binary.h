/* What identifies the target's binary: its SHA-256, build ID and compiler. */
#ifndef STORE_ENVIRONMENT_BINARY_H
#define STORE_ENVIRONMENT_BINARY_H

#include "model/model.h"

/* Describes the file that `path` opens, under the name `shown`. */
void environment_add_binary(struct environment *env, const char *path, const char *shown);

#endif
