#include "characterizer/control/execution.h"

#include "characterizer/base/channel.h"
#include "characterizer/control/hooks.h"
#include "characterizer/control/window.h"
#include "characterizer/model/targets.h"
#include "characterizer/model/trace.h"
#include "characterizer/translate/decode.h"
#include "characterizer/translate/instrument.h"

/* Tracing this many blocks outside the window costs about as much as retranslating without it. */
enum {
	IDLE_BLOCKS = 50 * 1000 * 1000
};

/* The launcher names the code while the target runs, if it hears of it: a few times a second. */
enum {
	BLOCKS_PER_FLUSH = 1 << 24
};

static struct instrumentation instrumentation;
static bool wants_precise_faults;
static uint64_t blocks, blocks_when_open;
static bool has_been_open;
static Addr newly_hooked;

static void consume_trace(void)
{
	uint64_t *end;
	VG_(get_shadow_regs_area)
	(running->id, (UChar *)&end, 1,
	 SHADOW_REGISTERS_OFFSET + offsetof(struct shadow_registers, trace_end), sizeof end);
	if (!running->is_measured)
		running->stack.in_step = false;
	else if (end > trace)
		trace_consume(thread_count_set(running), end);
}

/* Gets ready for more of the running thread's trace. */
static void resume(void)
{
	running->is_measured = window_measures(running) && instrumentation.traces;
	call_stack = &running->stack;
	if (running->is_measured && !call_stack->in_step)
		stack_unwind(call_stack, running->id, hooks_is_stub(VG_(get_IP)(running->id)));

	struct shadow_registers registers = {
		.trace_end = trace,
		.frame_stack_pointer =
			running->frame_return ? running->frame_stack_pointer : ~(Addr)0,
		.frame_return = running->frame_return,
	};
	VG_(set_shadow_regs_area)
	(running->id, 1, SHADOW_REGISTERS_OFFSET, sizeof registers, (const UChar *)&registers);
}

static bool wants_trace(void)
{
	if (window_is_open()) {
		has_been_open = true;
		blocks_when_open = blocks;
	}
	return has_been_open && blocks - blocks_when_open < IDLE_BLOCKS;
}

void execution_retranslate(void)
{
	if (wants_trace() != instrumentation.traces ||
	    wants_precise_faults != instrumentation.precise_faults) {
		instrumentation.traces = wants_trace();
		instrumentation.precise_faults = wants_precise_faults;
		VG_(discard_translations)(VKI_PAGE_SIZE, ~(Addr)0 - VKI_PAGE_SIZE, "shumai");
	} else if (newly_hooked) {
		VG_(discard_translations)(newly_hooked, 1, "shumai");
	}
	newly_hooked = 0;
}

void execution_need_precise_faults(void)
{
	wants_precise_faults = true;
}

static void on_full_trace(void)
{
	consume_trace();
	resume();
}

static bool has_left_frame(const struct thread *thread)
{
	Addr stack_pointer = VG_(get_SP)(thread->id);
	Addr signal_stack = VG_(thread_get_altstack_min)(thread->id);
	SizeT size = VG_(thread_get_altstack_size)(thread->id);
	bool is_in_handler = stack_pointer - signal_stack < size &&
			     thread->frame_stack_pointer - signal_stack >= size;
	return stack_pointer >= thread->frame_stack_pointer && !is_in_handler;
}

static void on_frame_left(void)
{
	if (!has_left_frame(running))
		return;
	consume_trace();
	running->frame_return = 0;
	window_end(running);
	resume();
}

static UWord on_hook(Addr address)
{
	if (running->resumes_at == address) {
		running->resumes_at = 0;
		return false;
	}
	consume_trace();
	newly_hooked = hooks_run(running, address);
	resume();
	if (newly_hooked || (wants_trace() && !instrumentation.traces))
		running->resumes_at = address;
	return running->resumes_at == address;
}

static void on_undecoded(Addr address)
{
	struct undecoded_message message = { .address = address };
	for (size_t i = 0; i < sizeof message.bytes; i++)
		if (VG_(am_is_valid_for_client)(address + i, 1, VKI_PROT_READ))
			message.bytes[i] = *(const uint8_t *)(address + i);
	SEND(TOOL_UNDECODED, message);
}

static struct instrumentation instrumentation = {
	.is_hooked = hooks_exist_at,
	.on_full_trace = on_full_trace,
	.on_frame_left = on_frame_left,
	.on_undecoded = on_undecoded,
	.on_hook = on_hook,
};

IRSB *execution_translate(IRSB *code, Addr jumped_to, Addr address)
{
	hooks_before_new_code(address);
	instrumentation.watches_frames = settings.opener == OPENED_BY_FUNCTION;
	return instrument(&instrumentation, code, jumped_to, address);
}

void execution_discard(Addr jumped_to, VexGuestExtents extents)
{
	trace_settle();
	block_discard(jumped_to, extents.base[0]);
}

void execution_start(ThreadId id, ULong blocks_so_far)
{
	blocks = blocks_so_far;
	running = thread_numbered(id);
	if (!running->tid)
		running->tid = VG_(gettid)();
	resume();
}

void execution_stop(ThreadId id, ULong blocks_so_far)
{
	tl_assert(running->id == id);
	if (blocks / BLOCKS_PER_FLUSH != blocks_so_far / BLOCKS_PER_FLUSH)
		channel_flush();
	blocks = blocks_so_far;
	consume_trace();
	execution_retranslate();
	for (Addr address; (address = targets_take_news());)
		VG_(discard_translations)(address, 1, "shumai");
}
