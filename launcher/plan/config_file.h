/* From the bytes of a config to its TOML tree. */
#ifndef PLAN_CONFIG_FILE_H
#define PLAN_CONFIG_FILE_H

#include "plan/toml.h"

/* The file's text, without a byte order mark. A pipe will do. */
char *config_file_read(const char *path, GError **error);

/* An error shows the line at fault. */
struct toml_node *config_file_parse(const char *path, const char *text, GError **error);

#endif
