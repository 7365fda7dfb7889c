#include "target/trace/inject.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "target/code.h"
#include "target/trace/agent_loader.h"
#include "target/trace/denial.h"
#include "target/trace/handover.h"
#include "target/trace/seccomp.h"

#define OUR_FILES "/memfd:shumai-"

bool inject_finds_agent(const GArray *mappings)
{
	return agent_code_among(mappings);
}

bool inject_finds_preloaded_agent(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		if (strstr(g_array_index(mappings, struct mapping, i).path, "/" PRELOAD_LIBRARY))
			return true;
	}
	return false;
}

static bool agent_refused(long result, GError **error)
{
	if (result == -EUSERS)
		return !FAIL(error,
			     "another shumai-exec is measuring it; wait for that one to end");
	if (result == -EBUSY)
		return !FAIL(error,
			     "a signal handler has interrupted one of its markers; try again");
	return remote_failed(result, "start the agent", error);
}

static bool is_channel(const GArray *mappings, guint index)
{
	return index < mappings->len &&
	       g_str_has_prefix(g_array_index(mappings, struct mapping, index).path,
				"/memfd:" INJECT_CHANNEL_NAME);
}

static void unmap_channels(struct hold *hold)
{
	const GArray *mappings = hold_mappings(hold);
	const struct mapping *all = (const struct mapping *)mappings->data;
	for (guint i = 0; i < mappings->len; i++) {
		if (!is_channel(mappings, i))
			continue;
		uint64_t start = all[i].start;
		while (is_channel(mappings, i + 1) && all[i + 1].start == all[i].end)
			i++;
		hold_syscall(hold, SYS_munmap, start, all[i].end - start, 0, 0, 0, 0);
	}
}

static bool has_channel(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		if (is_channel(mappings, i))
			return true;
	}
	return false;
}

static long leave_channel(struct hold *hold, uint64_t base)
{
	const struct inject_request leave = { 0 };
	const uint64_t null = 0;
	long link = agent_call(hold, base, &leave);
	if (link <= 0)
		return link;
	return hold_write(hold, link, &null, sizeof null) ? agent_call(hold, base, &leave) : -ESRCH;
}

bool inject_withdraw(struct hold *hold, GError **error)
{
	const struct mapping *code = agent_code_among(hold_mappings(hold));
	if (!code || !has_channel(hold_mappings(hold)))
		return true;
	if (!hold_all(hold, error) || !hold_move_out(hold, code->start, code->end, error) ||
	    agent_refused(leave_channel(hold, code->start), error))
		return false;
	unmap_channels(hold);
	return true;
}

/* Descriptors, of a launcher that was killed between making a file and closing it. */
static GArray *find_leftover_files(const struct hold *hold)
{
	GArray *found = g_array_new(false, false, sizeof(int));
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", hold_tid(hold));
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *link = g_build_filename(path, name, NULL);
		g_autofree char *file = g_file_read_link(link, NULL);
		if (file && g_str_has_prefix(file, OUR_FILES))
			g_array_append_val(found, (int){ (int)g_ascii_strtoll(name, NULL, 10) });
	}
	return found;
}

/* Whether a launcher that lives has started the process: its hooks lead to an agent of its own. */
static bool is_being_launched(const struct hold *hold)
{
	const GArray *mappings = hold_mappings(hold);
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		uint32_t launcher = 0;
		if (g_str_has_prefix(mapping->path, "/SYSV00000000") && mapping->offset == 0 &&
		    hold_read(hold, mapping->start + offsetof(struct shared, launcher), &launcher,
			      sizeof launcher) &&
		    launcher & FUTEX_TID_MASK &&
		    (inject_finds_agent(mappings) || inject_finds_preloaded_agent(mappings)))
			return true;
	}
	return false;
}

/* Returns where the image starts, with no channel; or 0. */
static uint64_t provide_image(struct hold *hold, GError **error)
{
	g_autoptr(GArray) leftovers = find_leftover_files(hold);
	if ((is_being_launched(hold) && agent_refused(-EUSERS, error)) ||
	    !check_no_shadow_stack(hold_tid(hold), error) || !seccomp_allows_agent(hold, error) ||
	    !inject_withdraw(hold, error))
		return 0;
	for (guint i = 0; i < leftovers->len; i++)
		hold_syscall(hold, SYS_close, g_array_index(leftovers, int, i), 0, 0, 0, 0, 0);
	const struct mapping *code = agent_code_among(hold_mappings(hold));
	return code ? code->start : agent_load(hold, error);
}

/* A segment's number may mean another one in the target's namespace. */
static bool is_our_channel(struct hold *hold, uint64_t address, const struct channel *channel)
{
	uint64_t token = 0;
	return hold_read(hold, address, &token, sizeof token) && token == channel->token;
}

static uint64_t start_agent(struct hold *hold, uint64_t base, long address,
			    const struct channel *channel, GError **error)
{
	if (remote_failed(address, "map the memory that it is to share with us", error))
		return 0;
	size_t size = channel_size(channel);
	hold_syscall(hold, SYS_madvise, address, size, MADV_DONTDUMP, 0, 0, 0);
	long table = is_our_channel(hold, address, channel)
			     ? agent_call(hold, base, &(struct inject_request){ address })
			     : -EINVAL;
	if (!agent_refused(table, error)) {
		hold_provide_thread_pointer(hold, agent_zero_word(base));
		return table;
	}
	if (channel->segment >= 0)
		hold_syscall(hold, SYS_shmdt, address, 0, 0, 0, 0, 0);
	else
		hold_syscall(hold, SYS_munmap, address, size, 0, 0, 0, 0);
	return 0;
}

uint64_t inject_into_segment(struct hold *hold, const struct channel *channel, GError **error)
{
	uint64_t base = agent_load(hold, error);
	if (!base)
		return 0;
	long address = hold_syscall(hold, SYS_shmat, channel->segment, 0, 0, 0, 0, 0);
	if (address > 0 && is_our_channel(hold, address, channel))
		hold_syscall(hold, SYS_mprotect, address + sizeof(struct shared),
			     channel_size(channel) - sizeof(struct shared), PROT_NONE, 0, 0, 0);
	return start_agent(hold, base, address, channel, error);
}

/* All but the channel's head is without access until the agent needs it. */
uint64_t inject_into_file(struct hold *hold, const struct channel *channel, int channel_fd,
			  GError **error)
{
	uint64_t base = provide_image(hold, error);
	if (!base)
		return 0;
	long fd = hand_over(hold, channel_fd, agent_scratch(base));
	if (remote_failed(fd, "receive the memory that it is to share with us", error))
		return 0;
	long address = remote_map(hold, channel_size(channel), PROT_NONE, fd);
	hold_syscall(hold, SYS_close, fd, 0, 0, 0, 0, 0);
	if (address > 0)
		hold_syscall(hold, SYS_mprotect, address, sizeof(struct shared),
			     PROT_READ | PROT_WRITE, 0, 0, 0);
	return start_agent(hold, base, address, channel, error);
}
