/*
 * Threads count random keys in a hash table behind one lock, or behind many.
 * Usage: hash_table locked|sharded THREADS SECONDS
 */
#include <shumai.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	KEYS = 1 << 20,
	BUCKETS = 1 << 19,
	MOST_SHARDS = 1 << 14,
	MOST_THREADS = 1024,
};

struct entry {
	uint64_t key, count;
	struct entry *next;
};

/* A cache line each, or neighbouring locks would slow each other down. */
static struct {
	_Alignas(64) pthread_mutex_t lock;
} shards[MOST_SHARDS];
static size_t shard_count;
static struct entry entries[KEYS], *buckets[BUCKETS];

static pthread_barrier_t start;
static atomic_bool time_is_up;

static uint64_t hash(uint64_t value)
{
	value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
	return value ^ value >> 29;
}

static void fill_table(void)
{
	for (size_t i = 0; i < shard_count; i++)
		pthread_mutex_init(&shards[i].lock, NULL);
	for (uint64_t key = 0; key < KEYS; key++) {
		struct entry **bucket = &buckets[hash(key) % BUCKETS];
		entries[key] = (struct entry){ .key = key, .next = *bucket };
		*bucket = &entries[key];
	}
}

static struct entry *find(struct entry *entry, uint64_t key)
{
	while (entry->key != key)
		entry = entry->next;
	return entry;
}

static void count_key(uint64_t key)
{
	size_t bucket = hash(key) % BUCKETS;
	pthread_mutex_t *lock = &shards[bucket & (shard_count - 1)].lock;
	pthread_mutex_lock(lock);
	find(buckets[bucket], key)->count++;
	pthread_mutex_unlock(lock);
}

static void *worker(void *unused __attribute__((unused)))
{
	static atomic_uint workers;
	uint64_t seed = hash(++workers), operations = 0;
	pthread_barrier_wait(&start);

	shumai_begin(); /* fill_table, and the wait above, stay out of the results */
	while (!atomic_load_explicit(&time_is_up, memory_order_relaxed))
		count_key(hash(seed + operations++) % KEYS);
	shumai_add_ops(operations); /* makes the result operations per second */
	shumai_end();
	return NULL;
}

static void sleep_for(double seconds)
{
	time_t whole = (time_t)seconds;
	nanosleep(&(struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) }, NULL);
}

int main(int argc, char **argv)
{
	long thread_count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	if (thread_count < 1 || thread_count > MOST_THREADS) {
		fprintf(stderr, "usage: %s locked|sharded THREADS SECONDS\n", argv[0]);
		return 2;
	}
	shard_count = strcmp(argv[1], "sharded") == 0 ? MOST_SHARDS : 1;
	fill_table();

	static pthread_t threads[MOST_THREADS];
	pthread_barrier_init(&start, NULL, thread_count + 1);
	for (long i = 0; i < thread_count; i++) {
		if (pthread_create(&threads[i], NULL, worker, NULL) != 0) {
			fprintf(stderr, "cannot start thread %ld\n", i);
			return 1;
		}
	}
	pthread_barrier_wait(&start);
	sleep_for(strtod(argv[3], NULL));
	time_is_up = true;
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
