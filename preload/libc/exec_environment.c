/* Puts back the variables that load the agent, where a program has cleared or overwritten them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/exec.h"
#include "preload/libc/loader.h"
#include "preload/variables.h"

#define CHANNEL SHARED_VARIABLE "="

enum {
	/* The copy is on the stack: a child of vfork must not allocate. */
	MOST_VARIABLES = 4096,
	LONGEST_LISTS = 8192,
};

/* A copy of the channel's variable, since setproctitle overwrites the environment. */
static char channel_entry[64];

static bool starts_with(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix)
		text++, prefix++;
	return !*prefix;
}

__attribute__((constructor)) static void remember_channel(int argc, char **argv, char **passed)
{
	(void)argc, (void)argv;
	for (char **entry = loader_environment(passed); entry && *entry; entry++) {
		if (!starts_with(*entry, CHANNEL))
			continue;
		for (size_t i = 0; (*entry)[i] && i < sizeof channel_entry - 1; i++)
			channel_entry[i] = (*entry)[i];
		return;
	}
}

static bool library_is_readable(void)
{
	return loader_our_path() && SYSCALL(SYS_faccessat, AT_FDCWD, loader_our_path(), R_OK) == 0;
}

enum reach reach_of_next_program(void)
{
	const char *address = channel_entry;
	struct shmid_ds segment = { 0 };
	long failure = SYSCALL(SYS_shmctl, text_next_number(&address), IPC_STAT, &segment);
	long user = SYSCALL(SYS_geteuid);
	if ((failure && failure != -EACCES) || !library_is_readable())
		return OUT_OF_REACH;
	return failure || (user != 0 && user != segment.shm_perm.uid) ? REACH_NEEDS_ACCESS
								      : WITHIN_REACH;
}

/* An item of ours, and the value that its variable has in the environment. */
struct list {
	struct list_item ours;
	const char *value;
};

static size_t our_lists(struct list lists[MOST_LISTS])
{
	struct list_item items[MOST_LISTS];
	size_t count = preload_items(loader_our_path(), items);
	for (size_t i = 0; i < count; i++)
		lists[i] = (struct list){ items[i], "" };
	return count;
}

/* Returns whether the entry sets one of the lists, which then has its value. */
static bool take_value(const char *entry, struct list *lists, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(lists[i].ours.variable);
		if (starts_with(entry, lists[i].ours.variable) && entry[length] == '=') {
			lists[i].value = entry + length + 1;
			return true;
		}
	}
	return false;
}

static bool is_complete(const struct list *list)
{
	return memmem(list->value, strlen(list->value), list->ours.text, list->ours.length);
}

static size_t entry_size(const struct list *list)
{
	return strlen(list->ours.variable) + 1 + list->ours.length + 1 + strlen(list->value) + 1;
}

static void write_entry(const struct list *list, char *entry)
{
	char *end = stpcpy(stpcpy(entry, list->ours.variable), "=");
	if (!is_complete(list))
		end = stpcpy(mempcpy(end, list->ours.text, list->ours.length),
			     *list->value ? ":" : "");
	stpcpy(end, list->value);
}

/* Writes the entry without our item. Returns whether any other is left. */
static bool write_entry_without_ours(const struct list *list, char *entry)
{
	char *value = stpcpy(stpcpy(entry, list->ours.variable), "="), *end = value;
	for (const char *item = list->value; *item; item += strspn(item, ": ")) {
		size_t length = strcspn(item, ": ");
		if (length &&
		    (length != list->ours.length || memcmp(item, list->ours.text, length) != 0))
			end = mempcpy(stpcpy(end, end == value ? "" : ":"), item, length);
		item += length;
	}
	*end = '\0';
	return end != value;
}

int start_without_library(program_starter start, const void *context, char *const environment[])
{
	if (!loader_our_path())
		return start(context, environment);
	struct list lists[MOST_LISTS], *preload = &lists[0];
	our_lists(lists);
	size_t count = 0;
	for (; environment && environment[count]; count++)
		take_value(environment[count], preload, 1);
	if (!is_complete(preload) || count > MOST_VARIABLES || entry_size(preload) > LONGEST_LISTS)
		return start(context, environment);

	char *copy[count + 1], **next = copy, entry[entry_size(preload)];
	for (size_t i = 0; i < count; i++) {
		if (!take_value(environment[i], preload, 1))
			*next++ = environment[i];
	}
	if (write_entry_without_ours(preload, entry))
		*next++ = entry;
	*next = NULL;
	return start(context, copy);
}

int start_without_lost_library(program_starter start, const void *context,
			       char *const environment[])
{
	return library_is_readable() ? start(context, environment)
				     : start_without_library(start, context, environment);
}

void hide_lost_library_from_children(void)
{
	static char stand_in[LONGEST_LISTS];
	if (!loader_our_path() || library_is_readable())
		return;
	struct list lists[MOST_LISTS], *preload = &lists[0];
	our_lists(lists);
	for (char **entry = environ; entry && *entry; entry++) {
		if (*entry == stand_in || !take_value(*entry, preload, 1) ||
		    !is_complete(preload) || entry_size(preload) > sizeof stand_in)
			continue;
		write_entry_without_ours(preload, stand_in);
		*entry = stand_in;
	}
}

static void hide_channel(char **environment)
{
	static char stand_in[] = "SHUMAI_WITHDRAWN=1";
	for (; environment && *environment; environment++) {
		if (starts_with(*environment, CHANNEL))
			*environment = stand_in;
	}
}

void hide_channel_from_children(void)
{
	hide_channel(environ);
}

int start_without_channel(program_starter start, const void *context, char *const environment[])
{
	size_t count = 0;
	while (environment && environment[count])
		count++;
	char *copy[count + 1];
	for (size_t i = 0; i <= count; i++)
		copy[i] = i < count ? environment[i] : NULL;
	hide_channel(copy);
	return start(context, copy);
}

int start_with_our_variables(program_starter start, const void *context, char *const environment[])
{
	if (!library_is_readable())
		return start_without_library(start, context, environment);
	struct list lists[MOST_LISTS];
	size_t list_count = our_lists(lists), count = 0, size = 1;
	bool has_channel = false, has_lists = true;
	for (; environment && environment[count]; count++) {
		take_value(environment[count], lists, list_count);
		has_channel |= starts_with(environment[count], CHANNEL);
	}
	for (size_t i = 0; i < list_count; i++) {
		has_lists &= is_complete(&lists[i]);
		size += entry_size(&lists[i]);
	}
	if ((has_channel && has_lists) || count > MOST_VARIABLES || size > LONGEST_LISTS)
		return start(context, environment);

	char *copy[count + MOST_LISTS + 2], **next = copy, entries[size], *entry = entries;
	for (size_t i = 0; i < count; i++) {
		if (!take_value(environment[i], lists, list_count))
			*next++ = environment[i];
	}
	for (size_t i = 0; i < list_count; entry += entry_size(&lists[i++]))
		write_entry(&lists[i], *next++ = entry);
	if (!has_channel)
		*next++ = channel_entry;
	*next = NULL;
	return start(context, copy);
}
