/* Puts back the variables that load the agent, where a program has cleared or overwritten them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/exec.h"
#include "preload/libc/loader.h"

#define CHANNEL SHARED_VARIABLE "="

enum {
	/* The copy is on the stack: a child of vfork must not allocate. */
	MOST_VARIABLES = 4096,
	LONGEST_LISTS = 8192,
	MOST_LISTS = 3,
};

/* A copy, since servers write their titles over the original. */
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
	return failure || (user != 0 && user != segment.shm_perm.uid) ? REACH_NEEDS_LEAVE
								      : WITHIN_REACH;
}

/* A variable that is a list, in which there must be an item of ours. */
struct list {
	const char *prefix;
	const char *ours;
	size_t our_length;
	const char *value;
};

static struct list list_of(const char *prefix, const char *ours, size_t our_length)
{
	return (struct list){ prefix, ours, our_length, "" };
}

/* Returns how many there are. The loader splits LD_PRELOAD at spaces, but not its search path. */
static size_t our_lists(struct list lists[MOST_LISTS])
{
	/* AddressSanitizer refuses to start if another library comes before it. */
	static const char any_order[] = "verify_asan_link_order=0";
	const char *path = loader_our_path(), *slash = strrchr(path, '/');
	const char *name = slash && strchr(path, ' ') ? slash + 1 : path;
	lists[0] = list_of("LD_PRELOAD=", name, strlen(name));
	lists[1] = list_of("ASAN_OPTIONS=", any_order, strlen(any_order));
	if (name == path)
		return 2;
	lists[2] = list_of("LD_LIBRARY_PATH=", path, slash - path);
	return 3;
}

static struct list *list_set_by(const char *entry, struct list *lists, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (starts_with(entry, lists[i].prefix))
			return &lists[i];
	}
	return NULL;
}

static bool is_complete(const struct list *list)
{
	return memmem(list->value, strlen(list->value), list->ours, list->our_length);
}

static size_t entry_size(const struct list *list)
{
	return strlen(list->prefix) + list->our_length + 1 + strlen(list->value) + 1;
}

static void write_entry(const struct list *list, char *entry)
{
	char *end = stpcpy(entry, list->prefix);
	if (!is_complete(list))
		end = stpcpy(mempcpy(end, list->ours, list->our_length), *list->value ? ":" : "");
	stpcpy(end, list->value);
}

/* Writes the entry without our item. Returns whether any other is left. */
static bool write_entry_without_ours(const struct list *list, char *entry)
{
	char *value = stpcpy(entry, list->prefix), *end = value;
	for (const char *item = list->value; *item; item += strspn(item, ": ")) {
		size_t length = strcspn(item, ": ");
		if (length && (length != list->our_length || memcmp(item, list->ours, length) != 0))
			end = mempcpy(stpcpy(end, end == value ? "" : ":"), item, length);
		item += length;
	}
	*end = '\0';
	return end != value;
}

int start_without_lost_library(program_starter start, const void *context,
			       char *const environment[])
{
	if (!loader_our_path() || library_is_readable())
		return start(context, environment);
	struct list lists[MOST_LISTS], *preload = &lists[0];
	our_lists(lists);
	size_t count = 0;
	for (; environment && environment[count]; count++) {
		if (starts_with(environment[count], preload->prefix))
			preload->value = environment[count] + strlen(preload->prefix);
	}
	if (!is_complete(preload) || count > MOST_VARIABLES || entry_size(preload) > LONGEST_LISTS)
		return start(context, environment);

	char *copy[count + 1], **next = copy, entry[entry_size(preload)];
	for (size_t i = 0; i < count; i++) {
		if (!starts_with(environment[i], preload->prefix))
			*next++ = environment[i];
	}
	if (write_entry_without_ours(preload, entry))
		*next++ = entry;
	*next = NULL;
	return start(context, copy);
}

int start_with_our_variables(program_starter start, const void *context, char *const environment[])
{
	if (!library_is_readable())
		return start_without_lost_library(start, context, environment);
	struct list lists[MOST_LISTS];
	size_t list_count = our_lists(lists), count = 0, size = 1;
	bool has_channel = false, has_lists = true;
	for (; environment && environment[count]; count++) {
		struct list *list = list_set_by(environment[count], lists, list_count);
		if (list)
			list->value = environment[count] + strlen(list->prefix);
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
		if (!list_set_by(environment[i], lists, list_count))
			*next++ = environment[i];
	}
	for (size_t i = 0; i < list_count; entry += entry_size(&lists[i++]))
		write_entry(&lists[i], *next++ = entry);
	if (!has_channel)
		*next++ = channel_entry;
	*next = NULL;
	return start(context, copy);
}
