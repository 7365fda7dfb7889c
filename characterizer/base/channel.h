/* The connection to the launcher. Once that is gone, the target runs on and nothing is sent. */
#ifndef CHARACTERIZER_BASE_CHANNEL_H
#define CHARACTERIZER_BASE_CHANNEL_H

#include "characterizer/base/core.h"

extern struct tool_settings settings;
extern volatile struct board *board;

/* Connects, and fills in the settings and the board. */
void channel_open(const char *folder);
/* For a forked child, which must not use its parent's connection. */
void channel_reopen(void);

void channel_send(enum message_type type, const void *payload, size_t size);
#define SEND(type, message) channel_send(type, &(message), sizeof(message))
void channel_flush(void);
/* Sends what is buffered and waits for the answer. Without a launcher, that is all zeros. */
void channel_receive(void *answer, size_t size);

#endif
