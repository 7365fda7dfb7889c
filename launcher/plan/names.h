/* Keeps the names of configurations, and of their files, apart. */
#ifndef PLAN_NAMES_H
#define PLAN_NAMES_H

#include <glib.h>

struct names;

struct names *names_new(void);
void names_free(struct names *names);
typedef struct names Names;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_free)

/* The name itself the first time, then with +2, +3 and so on. */
char *names_claim(struct names *names, const char *wanted);

/* The same for a file name, which is made safe first. It is unique even where case is ignored. */
char *names_claim_file(struct names *names, const char *name);

#endif
