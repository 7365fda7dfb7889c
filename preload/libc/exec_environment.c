/* Puts back the variables that load the agent, where a program has cleared or overwritten them. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/exec.h"
#include "preload/libc/interpose.h"

#define PRELOAD "LD_PRELOAD="
#define CHANNEL SHARED_VARIABLE "="

enum {
	/* The copy is on the stack: a child of vfork must not allocate. */
	MOST_VARIABLES = 4096,
	LONGEST_PRELOAD = 8192,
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

struct survey {
	size_t count;
	const char *preloads; /* the value of LD_PRELOAD */
	bool has_channel;
};

static struct survey survey_of(char *const environment[])
{
	struct survey survey = { 0, "", false };
	for (; environment && environment[survey.count]; survey.count++) {
		const char *entry = environment[survey.count];
		if (starts_with(entry, PRELOAD))
			survey.preloads = entry + strlen(PRELOAD);
		survey.has_channel |= starts_with(entry, CHANNEL);
	}
	return survey;
}

int start_with_our_variables(program_starter start, const void *context, char *const environment[])
{
	const struct survey survey = survey_of(environment);
	const char *library = our_library();
	bool is_preloaded = library && strstr(survey.preloads, library);
	/* After a chroot, the loader would complain of a library that it cannot find. */
	if (!library || (is_preloaded && survey.has_channel) || survey.count > MOST_VARIABLES ||
	    strlen(survey.preloads) > LONGEST_PRELOAD ||
	    SYSCALL(SYS_faccessat, AT_FDCWD, library, R_OK) != 0)
		return start(context, environment);

	char preload[sizeof PRELOAD + strlen(survey.preloads) + 1 + strlen(library)];
	char *end = stpcpy(stpcpy(preload, PRELOAD), survey.preloads);
	if (!is_preloaded)
		stpcpy(stpcpy(end, *survey.preloads ? ":" : ""), library);

	char *copy[survey.count + 3];
	size_t count = 0;
	for (size_t i = 0; i < survey.count; i++) {
		if (!starts_with(environment[i], PRELOAD))
			copy[count++] = environment[i];
	}
	copy[count++] = preload;
	if (!survey.has_channel)
		copy[count++] = channel_entry;
	copy[count] = NULL;
	return start(context, copy);
}
