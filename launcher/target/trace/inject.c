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

static void unmap_channels(struct ptrace_stop *stopped)
{
	const GArray *mappings = ptrace_stop_mappings(stopped);
	const struct mapping *all = (const struct mapping *)mappings->data;
	for (guint i = 0; i < mappings->len; i++) {
		if (!is_channel(mappings, i))
			continue;
		uint64_t start = all[i].start;
		while (is_channel(mappings, i + 1) && all[i + 1].start == all[i].end)
			i++;
		ptrace_stop_syscall(stopped, SYS_munmap, start, all[i].end - start, 0, 0, 0, 0);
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

static long leave_channel(struct ptrace_stop *stopped, uint64_t base)
{
	const struct inject_request leave = { 0 };
	const uint64_t null = 0;
	long link = agent_call(stopped, base, &leave);
	if (link <= 0)
		return link;
	return ptrace_stop_write(stopped, link, &null, sizeof null)
		       ? agent_call(stopped, base, &leave)
		       : -ESRCH;
}

bool inject_withdraw(struct ptrace_stop *stopped, GError **error)
{
	const struct mapping *code = agent_code_among(ptrace_stop_mappings(stopped));
	if (!code || !has_channel(ptrace_stop_mappings(stopped)))
		return true;
	if (!ptrace_stop_all(stopped, error) ||
	    !ptrace_stop_move_out(stopped, code->start, code->end, error) ||
	    agent_refused(leave_channel(stopped, code->start), error))
		return false;
	unmap_channels(stopped);
	return true;
}

/* Descriptors, of a launcher that was killed between making a file and closing it. */
static GArray *find_leftover_files(const struct ptrace_stop *stopped)
{
	GArray *found = g_array_new(false, false, sizeof(int));
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", ptrace_stop_tid(stopped));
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
static bool is_being_launched(const struct ptrace_stop *stopped)
{
	const GArray *mappings = ptrace_stop_mappings(stopped);
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		uint32_t launcher = 0;
		if (g_str_has_prefix(mapping->path, "/SYSV00000000") &&
		    mapping->end - mapping->start == sizeof(struct shared) &&
		    ptrace_stop_read(stopped, mapping->start + offsetof(struct shared, launcher),
				     &launcher, sizeof launcher) &&
		    launcher & FUTEX_TID_MASK &&
		    (inject_finds_agent(mappings) || inject_finds_preloaded_agent(mappings)))
			return true;
	}
	return false;
}

/* Returns where the image starts, with no channel; or 0. */
static uint64_t provide_image(struct ptrace_stop *stopped, GError **error)
{
	g_autoptr(GArray) leftovers = find_leftover_files(stopped);
	if ((is_being_launched(stopped) && agent_refused(-EUSERS, error)) ||
	    !check_no_shadow_stack(ptrace_stop_tid(stopped), error) ||
	    !seccomp_allows_agent(stopped, true, error) || !inject_withdraw(stopped, error))
		return 0;
	for (guint i = 0; i < leftovers->len; i++)
		ptrace_stop_syscall(stopped, SYS_close, g_array_index(leftovers, int, i), 0, 0, 0,
				    0, 0);
	const struct mapping *code = agent_code_among(ptrace_stop_mappings(stopped));
	return code ? code->start : agent_load(stopped, error);
}

/* The segment's ID may name another segment in the target's IPC namespace. */
static bool is_our_channel(struct ptrace_stop *stopped, uint64_t address,
			   const struct channel *channel)
{
	uint64_t token = 0;
	return ptrace_stop_read(stopped, address, &token, sizeof token) && token == channel->token;
}

static uint64_t start_agent(struct ptrace_stop *stopped, uint64_t base, long address,
			    const struct channel *channel, GError **error)
{
	if (remote_failed(address, "map the memory that it is to share with us", error))
		return 0;
	size_t size = sizeof(struct shared);
	ptrace_stop_syscall(stopped, SYS_madvise, address, size, MADV_DONTDUMP, 0, 0, 0);
	long table = is_our_channel(stopped, address, channel)
			     ? agent_call(stopped, base, &(struct inject_request){ address })
			     : -EINVAL;
	if (!agent_refused(table, error)) {
		ptrace_stop_provide_thread_pointer(stopped, agent_zero_word(base));
		return table;
	}
	if (channel->segments[0] >= 0)
		ptrace_stop_syscall(stopped, SYS_shmdt, address, 0, 0, 0, 0, 0);
	else
		ptrace_stop_syscall(stopped, SYS_munmap, address, size, 0, 0, 0, 0);
	return 0;
}

uint64_t inject_into_segment(struct ptrace_stop *stopped, const struct channel *channel,
			     GError **error)
{
	uint64_t base =
		seccomp_allows_agent(stopped, false, error) ? agent_load(stopped, error) : 0;
	if (!base)
		return 0;
	long address = ptrace_stop_syscall(stopped, SYS_shmat, channel->segments[0], 0, 0, 0, 0, 0);
	if (address > 0 && is_our_channel(stopped, address, channel))
		ptrace_stop_syscall(stopped, SYS_munmap, address + sizeof(struct shared),
				    segment_size(0, channel->slot_count) - sizeof(struct shared), 0,
				    0, 0, 0);
	return start_agent(stopped, base, address, channel, error);
}

uint64_t inject_into_file(struct ptrace_stop *stopped, const struct channel *channel,
			  int channel_fd, GError **error)
{
	uint64_t base = provide_image(stopped, error);
	if (!base)
		return 0;
	long fd = hand_over(stopped, channel_fd, agent_scratch(base));
	if (remote_failed(fd, "receive the memory that it is to share with us", error))
		return 0;
	long address = remote_map(stopped, sizeof(struct shared), PROT_READ | PROT_WRITE, fd);
	ptrace_stop_syscall(stopped, SYS_close, fd, 0, 0, 0, 0, 0);
	return start_agent(stopped, base, address, channel, error);
}
