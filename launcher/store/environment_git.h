/* The git repository around a folder. */
#ifndef STORE_ENVIRONMENT_GIT_H
#define STORE_ENVIRONMENT_GIT_H

#include "model/model.h"

/* One pointer for each repository, or NULL. Looking for changes reads git's whole index. */
const struct repository *environment_git(const char *folder, bool look_for_changes);

#endif
