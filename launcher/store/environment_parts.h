/* The sources of "env". `root` goes before /proc, /sys and /etc: "", or a tree made by a test. */
#ifndef STORE_ENVIRONMENT_PARTS_H
#define STORE_ENVIRONMENT_PARTS_H

#include "base/json.h"

/* The start of a small file, without the white space around it; NULL if it cannot be read. */
char *fact_text(const char *folder, const char *name);
/* The number that such a file begins with; NAN if there is none. */
double fact_number(const char *folder, const char *name);
/* What follows "KEY:" or "KEY=" on the first line that has this key. `text` may be NULL. */
char *fact_field(const char *text, const char *key);

/* Sets a member; NULL and NAN become null with this reason. The text is taken. */
void fact_take_text(cJSON *into, const char *key, char *text, const char *reason);
void fact_set_number(cJSON *into, const char *key, double value, const char *reason);

/* Processor and memory limits are those of the process `pid`: "self" or a number. */
void environment_add_cpu(cJSON *env, const char *root, const char *pid);
void environment_add_system(cJSON *env, const char *root, const char *pid);

/* The tightest limits of the process's cgroup and its ancestors; INFINITY if there is none. */
double cgroup_cpu_limit(const char *root, const char *pid);
double cgroup_memory_limit(const char *root, const char *pid);

/* SHA-256, build ID and compiler of the file that `path` opens, under the name `shown`. */
cJSON *environment_binary(const char *path, const char *shown);

/* The repository around a folder, or NULL. Looking for changes reads its whole index. */
cJSON *environment_git(const char *folder, gboolean look_for_changes);

#endif
