#include "target/doorbell.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

struct bell {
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
static void own_alive_word(struct bell *bell)
{
	bell->robust_head.list.next = &bell->robust_entry;
	bell->robust_head.futex_offset = (char *)bell->alive - (char *)&bell->robust_entry;
	bell->robust_entry.next = &bell->robust_head.list;
	syscall(SYS_set_robust_list, &bell->robust_head, sizeof bell->robust_head);
	__atomic_store_n(bell->alive, gettid(), __ATOMIC_RELEASE);
}

static void *listen_to_bell(void *argument)
{
	struct bell *bell = argument;
	own_alive_word(bell);
	for (;;) {
		uint32_t seen = __atomic_load_n(bell->word, __ATOMIC_ACQUIRE);
		if (__atomic_load_n(&bell->stopping, __ATOMIC_ACQUIRE))
			break;
		eventfd_write(bell->fd, 1);
		syscall(SYS_futex, bell->word, FUTEX_WAIT, seen, NULL, NULL, 0);
	}
	__atomic_store_n(bell->alive, 0, __ATOMIC_RELEASE);
	return NULL;
}

struct bell *bell_start(uint32_t *word, uint32_t *alive, int *fd, GError **error)
{
	struct bell *bell = g_new(struct bell, 1);
	*bell = (struct bell){ .word = word, .alive = alive, .fd = eventfd(0, EFD_CLOEXEC) };
	int failure =
		bell->fd < 0 ? errno : pthread_create(&bell->thread, NULL, listen_to_bell, bell);
	if (failure) {
		(void)FAIL(error, "cannot start listening to the target: %s", g_strerror(failure));
		close(bell->fd);
		g_free(bell);
		return NULL;
	}
	bell_acknowledge(bell); /* its first ring says that `alive` is set */
	*fd = bell->fd;
	return bell;
}

void bell_acknowledge(struct bell *bell)
{
	eventfd_t rings;
	eventfd_read(bell->fd, &rings);
}

void bell_stop(struct bell *bell)
{
	__atomic_store_n(&bell->stopping, true, __ATOMIC_RELEASE);
	__atomic_fetch_add(bell->word, 1, __ATOMIC_RELEASE);
	futex_wake(bell->word);
	pthread_join(bell->thread, NULL);
	close(bell->fd);
	g_free(bell);
}
