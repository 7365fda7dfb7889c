/* Two threads that take turns at memory. The argument says how they lay it out. */
#include <semaphore.h>
#include <shumai.h>

#include "work.h"

enum {
	TURNS = 20,
	MESSAGE_WORDS = 8192,
};

static volatile uint64_t message[MESSAGE_WORDS] __attribute__((aligned(64)));
static volatile uint64_t counters[16] __attribute__((aligned(64)));
static size_t second_counter;
static bool passes_message;
static sem_t turns[2];

REAL_FRAME static void produce(int turn)
{
	for (size_t i = 0; passes_message && i < MESSAGE_WORDS; i++)
		message[i] = turn;
	counters[0]++;
}

/* To read again what has not changed is no communication. */
REAL_FRAME static void consume(void)
{
	for (size_t i = 0; passes_message && i < 2 * (size_t)MESSAGE_WORDS; i++)
		(void)message[i % MESSAGE_WORDS];
	counters[second_counter]++;
}

static void *take_turns(void *consumes)
{
	int side = consumes != NULL;
	pthread_setname_np(pthread_self(), side ? "consumer" : "producer");
	for (int turn = 0; turn < TURNS; turn++) {
		sem_wait(&turns[side]);
		shumai_begin();
		if (side)
			consume();
		else
			produce(turn);
		shumai_end();
		sem_post(&turns[!side]);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2 && sem_init(&turns[0], 0, 1) == 0 && sem_init(&turns[1], 0, 0) == 0);
	passes_message = strcmp(argv[1], "message") == 0;
	second_counter = strcmp(argv[1], "same") == 0	    ? 0
			 : strcmp(argv[1], "adjacent") == 0 ? 1
							    : 8;
	pthread_t consumer;
	pthread_create(&consumer, NULL, take_turns, "consumes");
	take_turns(NULL);
	return pthread_join(consumer, NULL);
}
