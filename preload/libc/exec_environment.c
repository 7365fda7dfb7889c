/* Puts back the variables that load the agent, where a program has cleared or overwritten them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/exec.h"
#include "preload/libc/interpose.h"

#define PRELOAD "LD_PRELOAD="
#define CHANNEL SHARED_VARIABLE "="

enum {
	/* The copy is on the stack: a child of vfork must not allocate. */
	MOST_VARIABLES = 4096,
	LONGEST_LISTS = 8192,
};

/* A copy, since servers write their titles over the original. */
static char channel_entry[64];

static bool starts_with(const char *text, const char *prefix)
{
	while (*prefix && *text == *prefix)
		text++, prefix++;
	return !*prefix;
}

/* glibc has not set `environ` yet, and passes it; musl passes nothing. */
__attribute__((constructor)) static void remember_channel(int argc, char **argv, char **passed)
{
	(void)argc, (void)argv;
	for (char **entry = environ ? environ : passed; entry && *entry; entry++) {
		if (!starts_with(*entry, CHANNEL))
			continue;
		for (size_t i = 0; (*entry)[i] && i < sizeof channel_entry - 1; i++)
			channel_entry[i] = (*entry)[i];
		return;
	}
}

static const char *our_library(void)
{
	static const char *path;
	Dl_info found;
	if (!path && dladdr(channel_entry, &found))
		path = found.dli_fname;
	return path;
}

static bool library_is_readable(void)
{
	return our_library() && SYSCALL(SYS_faccessat, AT_FDCWD, our_library(), R_OK) == 0;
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
	const char *value;
};

static bool is_complete(const struct list *list)
{
	return strstr(list->value, list->ours);
}

static size_t entry_size(const struct list *list)
{
	return strlen(list->prefix) + strlen(list->ours) + 1 + strlen(list->value) + 1;
}

static char *complete_entry(const struct list *list, char *entry)
{
	char *end = stpcpy(entry, list->prefix);
	if (!is_complete(list))
		end = stpcpy(stpcpy(end, list->ours), *list->value ? ":" : "");
	stpcpy(end, list->value);
	return entry;
}

int start_with_our_variables(program_starter start, const void *context, char *const environment[])
{
	struct list preloads = { PRELOAD, our_library(), "" };
	/* AddressSanitizer refuses to start if another library comes before it. */
	struct list options = { "ASAN_OPTIONS=", "verify_asan_link_order=0", "" };
	bool has_channel = false;
	size_t count = 0;
	for (; environment && environment[count]; count++) {
		const char *entry = environment[count];
		if (starts_with(entry, preloads.prefix))
			preloads.value = entry + strlen(preloads.prefix);
		if (starts_with(entry, options.prefix))
			options.value = entry + strlen(options.prefix);
		has_channel |= starts_with(entry, CHANNEL);
	}
	/* After a chroot, the loader would complain of a library that it cannot find. */
	if (!preloads.ours || (has_channel && is_complete(&preloads) && is_complete(&options)) ||
	    count > MOST_VARIABLES ||
	    entry_size(&preloads) + entry_size(&options) > LONGEST_LISTS || !library_is_readable())
		return start(context, environment);

	char *copy[count + 4], **next = copy;
	char preloads_entry[entry_size(&preloads)], options_entry[entry_size(&options)];
	for (size_t i = 0; i < count; i++) {
		if (!starts_with(environment[i], preloads.prefix) &&
		    !starts_with(environment[i], options.prefix))
			*next++ = environment[i];
	}
	*next++ = complete_entry(&preloads, preloads_entry);
	*next++ = complete_entry(&options, options_entry);
	if (!has_channel)
		*next++ = channel_entry;
	*next = NULL;
	return start(context, copy);
}
