/* Turns a futex in shared memory into a descriptor that can be polled. */
#ifndef TARGET_DOORBELL_H
#define TARGET_DOORBELL_H

#include <glib.h>
#include <stdint.h>

struct bell;

/*
 * `*fd` becomes readable when `word` changes and its futex is woken. Until the bell stops, or this
 * process dies in any way, `alive` holds a thread ID.
 */
struct bell *bell_start(uint32_t *word, uint32_t *alive, int *fd, GError **error);
void bell_acknowledge(struct bell *bell);
void bell_stop(struct bell *bell);

void futex_wake(uint32_t *word);

#endif
