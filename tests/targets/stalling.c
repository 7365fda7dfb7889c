/*
 * Two workers serve for 1.5 s, and mostly sleep, so that a busy machine hardly slows them. From 0.7
 * to 1 s a thread named "flusher" sleeps with their lock held.
 */
#include <pthread.h>
#include <shumai.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static void *volatile block;

static __attribute__((noinline)) void *serve(void *name)
{
	pthread_setname_np(pthread_self(), name);
	while (!is_over) {
		pthread_mutex_lock(&lock);
		free(block);
		block = malloc(1 << 16);
		pthread_mutex_unlock(&lock);
		usleep(1000);
#ifndef UNCOUNTED
		shumai_add_ops(1);
#endif
	}
	return NULL;
}

static __attribute__((noinline)) void flush(void)
{
	pthread_mutex_lock(&lock);
	usleep(300000);
	pthread_mutex_unlock(&lock);
}

static void *flush_once(void *unused)
{
	pthread_setname_np(pthread_self(), "flusher");
	usleep(700000);
	flush();
	usleep(500000);
	is_over = true;
	return unused;
}

int main(void)
{
	pthread_t threads[3];
	pthread_create(&threads[0], NULL, serve, "worker-1");
	pthread_create(&threads[1], NULL, serve, "worker-12");
	pthread_create(&threads[2], NULL, flush_once, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
