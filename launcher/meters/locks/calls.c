#include "meters/locks/calls.h"

#include <sys/syscall.h>

#include "flamegraph/library_code.h"
#include "meters/locks/runtime_locks.h"

enum {
	FRAMES_READ = 6
};

static const struct {
	long number;
	enum activity activity;
} activities[] = {
	{ SYS_futex, ACTIVITY_OBJECT },
	{ SYS_wait4, ACTIVITY_CHILD },
	{ SYS_waitid, ACTIVITY_CHILD },
	{ SYS_nanosleep, ACTIVITY_TIMER },
	{ SYS_clock_nanosleep, ACTIVITY_TIMER },
	{ SYS_ppoll, ACTIVITY_POLL },
	{ SYS_pselect6, ACTIVITY_POLL },
	{ SYS_epoll_pwait, ACTIVITY_POLL },
#ifdef SYS_epoll_pwait2
	{ SYS_epoll_pwait2, ACTIVITY_POLL },
#endif
#ifdef SYS_poll
	{ SYS_poll, ACTIVITY_POLL },
	{ SYS_select, ACTIVITY_POLL },
	{ SYS_epoll_wait, ACTIVITY_POLL },
#endif
};

static const long io_calls[] = {
	SYS_read,	  SYS_write,	       SYS_readv,	   SYS_writev,	  SYS_pread64,
	SYS_pwrite64,	  SYS_preadv,	       SYS_pwritev,	   SYS_preadv2,	  SYS_pwritev2,
	SYS_fsync,	  SYS_fdatasync,       SYS_msync,	   SYS_sync,	  SYS_syncfs,
	SYS_openat,	  SYS_sync_file_range, SYS_fallocate,	   SYS_ftruncate, SYS_sendfile,
	SYS_splice,	  SYS_recvfrom,	       SYS_recvmsg,	   SYS_recvmmsg,  SYS_sendto,
	SYS_sendmsg,	  SYS_sendmmsg,	       SYS_accept,	   SYS_accept4,	  SYS_connect,
	SYS_io_getevents, SYS_io_submit,       SYS_io_uring_enter,
};

/* To poll no descriptors is to sleep. Those of poll are counted by its second argument. */
static bool polls_nothing(const struct system_call *call)
{
	return call->arguments[0] == 0 && call->arguments[1] == 0;
}

enum activity call_activity(const struct system_call *call)
{
	for (size_t i = 0; i < G_N_ELEMENTS(activities); i++) {
		enum activity activity = activities[i].activity;
		if (activities[i].number == call->number)
			return activity == ACTIVITY_POLL && polls_nothing(call) ? ACTIVITY_TIMER
										: activity;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(io_calls); i++) {
		if (io_calls[i] == call->number)
			return ACTIVITY_IO;
	}
	return call->number < 0 ? ACTIVITY_IO : ACTIVITY_OTHER;
}

/* Parts of library functions' names, in lower case. The first that matches decides. */
static const struct {
	const char *part;
	enum lock_kind kind;
} kinds[] = {
	{ "lll_lock_wa", LOCK_MUTEX },	     { "kmpc_critical", LOCK_MUTEX },
	{ "pthread_mutex_", LOCK_MUTEX },    { "rwlock", LOCK_RWLOCK },
	{ "pthread_cond_", LOCK_CONDITION }, { "condvar", LOCK_CONDITION },
	{ "sem_wait", LOCK_SEMAPHORE },	     { "sem_timedwait", LOCK_SEMAPHORE },
	{ "barrier", LOCK_BARRIER },	     { "pthread_spin_lock", LOCK_SPIN },
	{ "mutex::lock", LOCK_MUTEX },	     { "gomp_mutex_lock", LOCK_MUTEX },
	{ "gomp_critical", LOCK_MUTEX },     { "omp_set_lock", LOCK_MUTEX },
	{ "mutex>::lock", LOCK_MUTEX },
};

/* In lower case; NULL for the user's code. A library function without a name gives "". */
static char *library_function_name(struct symbolizer *symbolizer, location_t location,
				   bool *in_c_library)
{
	struct address_node node;
	struct function function = { 0 };
	const char *path = symbolizer_address_of(location, &node).path;
	if (path[0] != '[')
		module_function_at(symbolizer_module_of(symbolizer, location), node.address,
				   &function);
	g_autofree char *name =
		function.linkage_name ? symbolizer_demangle(function.linkage_name) : g_strdup("");
	/* A static program has the C library's functions in its own file. */
	*in_c_library = module_is_c_library(path) || g_str_has_prefix(name, "__") ||
			g_str_has_prefix(name, "pthread_");
	bool is_library = *in_c_library || module_is_library(path) ||
			  frame_is_library(&(struct frame){ name }, true);
	*in_c_library &= !g_str_equal(name, "syscall");
	return is_library || g_str_equal(name, "syscall") ? g_ascii_strdown(name, -1) : NULL;
}

struct waiting_function waiting_function_of(struct symbolizer *symbolizer,
					    const struct stacks *stacks, uint32_t stack)
{
	struct waiting_function found = { LOCK_FUTEX };
	g_autoptr(GArray) locations = stacks_locations(stacks, stack);
	found.runtime_lock = runtime_lock_at(symbolizer, locations);
	if (runtime_lock_holds_up(found.runtime_lock))
		return (struct waiting_function){ LOCK_MUTEX, .runtime_lock = found.runtime_lock };
	struct address_node node;
	while (locations->len &&
	       g_str_equal(
		       symbolizer_address_of(g_array_index(locations, location_t, 0), &node).path,
		       "[kernel]"))
		g_array_remove_index(locations, 0);
	for (guint depth = 0; depth < MIN(locations->len, FRAMES_READ); depth++) {
		bool in_c_library;
		g_autofree char *name = library_function_name(
			symbolizer, g_array_index(locations, location_t, depth), &in_c_library);
		if (!name)
			break;
		found.in_c_library |= depth == 0 && in_c_library;
		found.waits |= strstr(name, "wait") != NULL;
		found.wakes |= strstr(name, "wake") || strstr(name, "unlock");
		found.joins = strstr(name, "pthread_") && strstr(name, "join");
		for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !found.kind; i++)
			found.kind = strstr(name, kinds[i].part) ? kinds[i].kind : LOCK_FUTEX;
		if (found.kind || found.joins)
			break;
	}
	return found;
}
