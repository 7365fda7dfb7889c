/*
 * A Valgrind tool that characterizes a program's window. It is started by shumai-exec, and joins
 * the core's events to the parts in the folders beside this file.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "characterizer/base/channel.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_options.h>

#include "characterizer/control/agent.h"
#include "characterizer/control/execution.h"
#include "characterizer/control/hooks.h"
#include "characterizer/control/report.h"
#include "characterizer/control/window.h"
#include "characterizer/guest/requests.h"
#include "characterizer/translate/instrument.h"

#define UNUSED __attribute__((unused))

static const char *launcher_folder;

/*
 * The linker sends the core's reading of line tables here. The launcher names the code, and the
 * core would only spend time on them, or give up at a newer DWARF than it knows.
 */
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void)
{
}

static Bool take_option(const HChar *option)
{
	return VG_STR_CLO(option, "--launcher", launcher_folder);
}

static void print_usage(void)
{
	VG_(printf)("    --launcher=<folder>       where shumai-exec listens\n");
}

static void start(void)
{
	if (!launcher_folder) {
		VG_(fmsg)("this tool is for `shumai-exec characterize` to start\n");
		VG_(exit)(1);
	}
	instrument_configure_vex();
	channel_open(launcher_folder);
	report_forget();
	hooks_start();
}

static void finish(UNUSED Int status)
{
	window_report(NULL);
}

static IRSB *translate(VgCallbackClosure *closure, IRSB *code, UNUSED const VexGuestLayout *layout,
		       const VexGuestExtents *extents, UNUSED const VexArchInfo *host,
		       UNUSED IRType guest_word, UNUSED IRType host_word)
{
	return execution_translate(code, closure->nraddr, extents->base[0]);
}

static void on_startup_mapping(Addr address, SizeT length, UNUSED Bool readable,
			       UNUSED Bool writable, Bool executable, UNUSED ULong debug_info)
{
	if (executable)
		hooks_code_mapped(address, length, true);
}

static void on_protection(Addr address, SizeT length, UNUSED Bool readable, UNUSED Bool writable,
			  Bool executable)
{
	if (executable)
		hooks_code_mapped(address, length, false);
}

static void on_mapping(Addr address, SizeT length, Bool readable, Bool writable, Bool executable,
		       UNUSED ULong debug_info)
{
	hooks_unmapped(address, length);
	on_protection(address, length, readable, writable, executable);
}

static void on_thread_created(ThreadId parent, ThreadId child)
{
	if (parent != VG_INVALID_THREADID)
		window_thread_created(thread_numbered(child));
	else
		window_carry_on(thread_numbered(child));
	execution_retranslate();
}

static void on_thread_ended(ThreadId id)
{
	window_thread_ended(thread_numbered(id));
}

/* A child may outlive the launcher's folder, and the core gives up if it cannot create its log. */
static void log_no_more(void)
{
	for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
		const HChar **option = VG_(indexXA)(VG_(args_for_valgrind), i);
		if (VG_(strstr)(*option, "--log-file=") == *option)
			*option = "--log-file=/dev/null";
	}
}

static void on_forked(ThreadId id)
{
	log_no_more();
	channel_reopen();
	window_restart(thread_numbered(id));
	hooks_restart();
}

static void after_signal(ThreadId id, UNUSED Int signal)
{
	thread_numbered(id)->stack.in_step = false;
}

static void before_signal(ThreadId id, Int signal, UNUSED Bool on_signal_stack)
{
	after_signal(id, signal);
}

/* A search of PATH tries many files. The core refuses all but an executable one. */
static bool is_executable(Addr path)
{
	enum {
		MAY_EXECUTE = 1
	};
	return !sr_isError(
		VG_(do_syscall)(__NR_faccessat, VKI_AT_FDCWD, path, MAY_EXECUTE, 0, 0, 0, 0, 0));
}

static void before_system_call(ThreadId id, UInt number, UWord *arguments, UNUSED UInt count)
{
	if (number == __NR_execveat || (number == __NR_execve && is_executable(arguments[0]))) {
		window_report(thread_numbered(id));
		/* Once the launcher has gone, the next program runs natively. */
		VG_(clo_trace_children) = is_executable((Addr)launcher_folder);
	}
	if (number == __NR_rt_sigaction && arguments[1] &&
	    (arguments[0] == VKI_SIGSEGV || arguments[0] == VKI_SIGBUS))
		execution_need_precise_faults();
}

static bool is_character_device(int fd)
{
	struct vg_stat status;
	return VG_(fstat)(fd, &status) == 0 && VKI_S_ISCHR(status.mode);
}

static void after_system_call(ThreadId id, UInt number, UWord *arguments, UNUSED UInt count,
			      SysRes result)
{
	if ((number == __NR_read || number == __NR_readv) && arguments[0] == 0 && !sr_Res(result) &&
	    is_character_device(0))
		window_note_empty_input();
	if (number == __NR_execve || number == __NR_execveat)
		window_carry_on(thread_numbered(id));
	bool has_printed = (number == __NR_write || number == __NR_writev) &&
			   (arguments[0] == 1 || arguments[0] == 2);
	if (settings.opener == OPENED_BY_OUTPUT && has_printed) {
		char acknowledgement;
		channel_send(TOOL_OUTPUT, NULL, 0);
		channel_receive(&acknowledgement, sizeof acknowledgement);
	}
	/* Another process may have opened the window, and woken this one. */
	execution_retranslate();
}

static void count_call_bytes(struct thread *thread, const UWord *request)
{
	thread->is_paused = false;
	if (!request[1] || !window_measures(thread))
		return;
	char name[NAME_BYTES];
	read_name(name, request[1]);
	struct calls_message *calls = count_set_calls(thread_count_set(thread), name);
	calls->has_bytes = true;
	calls->bytes_sent += request[2];
	calls->bytes_received += request[3];
}

static Bool on_request(ThreadId id, UWord *request, UWord *answer)
{
	if (!VG_IS_TOOL_USERREQ('S', 'H', request[0]))
		return False;
	if (request[0] == REQUEST_PAUSE)
		thread_numbered(id)->is_paused = true;
	else if (request[0] == REQUEST_COUNT_BYTES)
		count_call_bytes(thread_numbered(id), request);
	*answer = request[0] == REQUEST_CPU_COUNT ? settings.reported_cpus : 0;
	return True;
}

static void describe_tool(void)
{
	VG_(details_name)("shumai");
	VG_(details_version)(SHUMAI_VERSION);
	VG_(details_description)("a hardware-independent characterizer");
	VG_(details_copyright_author)("Copyright (C) The shumai-exec authors; GNU GPL 2 or later.");
	VG_(details_bug_reports_to)("the authors of shumai-exec");
	VG_(details_avg_translation_sizeB)(250);
}

static void register_tool(void)
{
	describe_tool();
	VG_(basic_tool_funcs)(start, translate, finish);
	VG_(needs_command_line_options)(take_option, print_usage, print_usage);
	VG_(needs_superblock_discards)(execution_discard);
	VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
	VG_(needs_client_requests)(on_request);
	VG_(track_new_mem_startup)(on_startup_mapping);
	VG_(track_new_mem_mmap)(on_mapping);
	VG_(track_change_mem_mprotect)(on_protection);
	VG_(track_die_mem_munmap)(hooks_unmapped);
	VG_(track_start_client_code)(execution_start);
	VG_(track_stop_client_code)(execution_stop);
	VG_(track_pre_thread_ll_create)(on_thread_created);
	VG_(track_pre_thread_ll_exit)(on_thread_ended);
	VG_(track_pre_deliver_signal)(before_signal);
	VG_(track_post_deliver_signal)(after_signal);
	VG_(atfork)(NULL, NULL, on_forked);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
