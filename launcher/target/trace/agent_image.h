/* The agent as it is injected: an ELF file that needs no library, carried inside the launcher. */
#ifndef TARGET_TRACE_AGENT_IMAGE_H
#define TARGET_TRACE_AGENT_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

const void *agent_image(size_t *size);

/* The name of the memfd from which a target maps it. Another build's has another name. */
const char *agent_image_name(void);
/* Whether a mapping with this path is of that file. */
bool agent_image_is(const char *path);

#endif
