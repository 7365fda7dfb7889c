#include "target/channel.h"

#include <unistd.h>

#include "base/clock.h"

/* Puts a message into the entry as a waiting sender would, and answers it. */
static void answer_sender(struct channel *channel, unsigned entry, pid_t sender)
{
	channel->shared->messages[entry].waits = true;
	pool_entry_set(&channel->shared->message_states[entry], ENTRY_READY);
	g_autoptr(GArray) messages = channel_take_messages(channel);
	channel->messages[entry].sender = sender;
	channel_answer(channel, &g_array_index(messages, struct received_message, 0), 0);
}

static void poll_again(struct channel *channel)
{
	channel->next_reclaim = 0;
	g_array_unref(channel_take_messages(channel));
}

static void only_a_dead_senders_answer_is_freed(void)
{
	g_autoptr(Channel) channel = channel_new(NULL);
	answer_sender(channel, 0, getpid());
	answer_sender(channel, 1, INT32_MAX);
	poll_again(channel);
	poll_again(channel);
	g_assert_cmpuint(channel->shared->message_states[0], ==, ENTRY_ANSWERED);
	g_assert_cmpuint(channel->shared->message_states[1], ==, ENTRY_FREE);
}

static void an_entry_that_is_never_finished_is_freed(void)
{
	g_autoptr(Channel) channel = channel_new(NULL);
	uint32_t *states = channel->shared->snapshot_states;
	states[0] = states[1] = ENTRY_WRITING;
	poll_again(channel);
	channel->snapshots[1].since -= clock_ticks(60);
	poll_again(channel);
	g_assert_cmpuint(states[0], ==, ENTRY_WRITING);
	g_assert_cmpuint(states[1], ==, ENTRY_FREE);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/channel/dead_sender", only_a_dead_senders_answer_is_freed);
	g_test_add_func("/channel/never_finished", an_entry_that_is_never_finished_is_freed);
	return g_test_run();
}
