#include "target/doorbell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

struct doorbell {
	uint32_t *word;
	uint32_t *alive;
	int fd;
	bool stopping;
	pthread_t thread;
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
};

void futex_wake(uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/*
 * The kernel clears a robust futex when its owner ends. The list stays out of the target's reach.
 */
static void own_alive_word(struct doorbell *doorbell)
{
	doorbell->robust_head.list.next = &doorbell->robust_entry;
	doorbell->robust_head.futex_offset =
		(char *)doorbell->alive - (char *)&doorbell->robust_entry;
	doorbell->robust_entry.next = &doorbell->robust_head.list;
	syscall(SYS_set_robust_list, &doorbell->robust_head, sizeof doorbell->robust_head);
	__atomic_store_n(doorbell->alive, gettid(), __ATOMIC_RELEASE);
}

static void *listen_to_doorbell(void *argument)
{
	struct doorbell *doorbell = argument;
	own_alive_word(doorbell);
	for (;;) {
		uint32_t seen = __atomic_load_n(doorbell->word, __ATOMIC_ACQUIRE);
		if (__atomic_load_n(&doorbell->stopping, __ATOMIC_ACQUIRE))
			break;
		eventfd_write(doorbell->fd, 1);
		syscall(SYS_futex, doorbell->word, FUTEX_WAIT, seen, NULL, NULL, 0);
	}
	__atomic_store_n(doorbell->alive, 0, __ATOMIC_RELEASE);
	return NULL;
}

struct doorbell *doorbell_start(uint32_t *word, uint32_t *alive, int *fd, GError **error)
{
	struct doorbell *doorbell = g_new(struct doorbell, 1);
	*doorbell =
		(struct doorbell){ .word = word, .alive = alive, .fd = eventfd(0, EFD_CLOEXEC) };
	int failure = doorbell->fd < 0 ? errno
				       : pthread_create(&doorbell->thread, NULL, listen_to_doorbell,
							doorbell);
	if (failure) {
		(void)FAIL(error, "cannot start listening to the target: %s", g_strerror(failure));
		close(doorbell->fd);
		g_free(doorbell);
		return NULL;
	}
	doorbell_acknowledge(doorbell); /* its first ring says that `alive` is set */
	*fd = doorbell->fd;
	return doorbell;
}

void doorbell_acknowledge(struct doorbell *doorbell)
{
	eventfd_t rings;
	eventfd_read(doorbell->fd, &rings);
}

void doorbell_stop(struct doorbell *doorbell)
{
	__atomic_store_n(&doorbell->stopping, true, __ATOMIC_RELEASE);
	__atomic_fetch_add(doorbell->word, 1, __ATOMIC_RELEASE);
	futex_wake(doorbell->word);
	pthread_join(doorbell->thread, NULL);
	close(doorbell->fd);
	g_free(doorbell);
}
