/* Turns a futex in shared memory into a descriptor that can be polled. */
#ifndef TARGET_DOORBELL_H
#define TARGET_DOORBELL_H

#include <glib.h>
#include <stdint.h>

struct doorbell;

/*
 * `*fd` becomes readable when `word` changes and its futex is woken. Until the doorbell stops, or
 * this process dies in any way, `alive` holds a thread ID.
 */
struct doorbell *doorbell_start(uint32_t *word, uint32_t *alive, int *fd, GError **error);
void doorbell_acknowledge(struct doorbell *doorbell);
void doorbell_stop(struct doorbell *doorbell);

void futex_wake(uint32_t *word);

#endif
