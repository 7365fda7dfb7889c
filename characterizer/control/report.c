#include "characterizer/control/report.h"

#include <pub_tool_clientstate.h>

#include "characterizer/base/channel.h"
#include "characterizer/control/threads.h"
#include "characterizer/model/branches.h"
#include "characterizer/model/checkpoint.h"
#include "characterizer/model/ilp.h"
#include "characterizer/model/lines.h"
#include "characterizer/model/memory.h"
#include "characterizer/model/trace.h"

static void send_count_set(const struct count_set *count_set)
{
	branches_report(count_set);
	stacks_report(count_set);
	for (struct calls_entry *entry = NULL; (entry = table_next(&count_set->calls, entry));)
		SEND(TOOL_CALLS, entry->totals);
	for (struct region_entry *entry = NULL; (entry = table_next(&count_set->regions, entry));)
		SEND(TOOL_REGION, entry->totals);
	SEND(TOOL_THREAD, count_set->totals);
}

void report_send(struct process_message *process)
{
	VG_(strncpy)(process->program, VG_(basename)(VG_(args_the_exename)), NAME_BYTES - 1);
	lines_report(process);
	for (const struct count_set *count_set = NULL; (count_set = count_set_next(count_set));)
		send_count_set(count_set);
	SEND(TOOL_PROCESS, *process);
	channel_flush();
}

void report_forget(void)
{
	trace_release();
	checkpoint_drop();
	for (struct thread *thread = NULL; (thread = thread_next(thread));)
		thread->count_set = NULL;
	for (struct count_set *count_set; (count_set = count_set_next(NULL));)
		count_set_drop(count_set);
	memory_clear();
	ilp_clear();
}
