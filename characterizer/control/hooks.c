#include "characterizer/control/hooks.h"

#include <pub_tool_hashtable.h>
#include <pub_tool_xarray.h>

#include "characterizer/base/arch.h"
#include "characterizer/base/channel.h"
#include "characterizer/control/agent.h"
#include "characterizer/control/window.h"

struct hook {
	struct hook *next;
	Addr address;
	uint32_t kinds;		 /* a bit for each enum hook_kind */
	uint32_t resolver_of;	 /* the kinds that the function it returns will get */
	uint32_t resolved_kinds; /* here such a resolver returns */
	char name[NAME_BYTES];
};

struct mapping {
	Addr start;
	Addr end;
	Addr link; /* shumai.h's pointer to the agent, or 0 */
};

static VgHashTable *hooks;
static XArray *mappings;

static struct hook *hook_at(Addr address)
{
	struct hook *hook = VG_(HT_lookup)(hooks, address);
	if (!hook) {
		hook = NEW(struct hook, 1);
		hook->address = address;
		VG_(HT_add_node)(hooks, hook);
	}
	return hook;
}

static XArray *new_mappings(void)
{
	return VG_(newXA)(VG_(malloc), "shumai", VG_(free), sizeof(struct mapping));
}

void hooks_start(void)
{
	hooks = VG_(HT_construct)("shumai");
	mappings = new_mappings();
	agent_start();
	for (enum hook_kind kind = TOOL_HOOK_BEGIN; kind <= TOOL_HOOK_NEXT_ROUND; kind++)
		hook_at(agent_stub(kind))->kinds = 1U << kind;
}

static void withdraw(enum hook_kind kind)
{
	VG_(HT_ResetIter)(hooks);
	for (struct hook *hook; (hook = VG_(HT_Next)(hooks));) {
		hook->kinds &= ~(1U << kind);
		hook->resolver_of &= ~(1U << kind);
	}
}

static void obey(const struct hook_order *order, struct mapping *mapping)
{
	if (order->kind == TOOL_HOOK_LINK) {
		mapping->link = order->address;
		return;
	}
	if (order->supersedes)
		withdraw(order->kind);
	struct hook *hook = hook_at(order->address);
	*(order->indirect ? &hook->resolver_of : &hook->kinds) |= 1U << order->kind;
	if (order->kind == TOOL_HOOK_RUNTIME_CALL)
		VG_(strncpy)(hook->name, order->name, NAME_BYTES - 1);
}

void hooks_code_mapped(Addr start, SizeT length, bool at_startup)
{
	const NSegment *segment = VG_(am_find_nsegment)(start);
	const char *path =
		segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
	if (!path)
		return;
	struct mapping mapping = { start, start + length };
	struct mapping_message message = { mapping.start, mapping.end,
					   segment->offset + start - segment->start, segment->ino,
					   at_startup };
	VG_(strncpy)(message.path, path, PATH_BYTES - 1);
	channel_send(TOOL_MAPPING, &message,
		     offsetof(struct mapping_message, path) + VG_(strlen)(message.path) + 1);
	for (struct hook_order order; channel_receive(&order, sizeof order), order.kind;)
		obey(&order, &mapping);
	VG_(addToXA)(mappings, &mapping);
}

void hooks_restart(void)
{
	XArray *inherited = mappings;
	mappings = new_mappings();
	for (Word i = 0; i < VG_(sizeXA)(inherited); i++) {
		const struct mapping *mapping = VG_(indexXA)(inherited, i);
		hooks_code_mapped(mapping->start, mapping->end - mapping->start, false);
	}
	VG_(deleteXA)(inherited);
}

void hooks_unmapped(Addr start, SizeT length)
{
	bool was_code = false;
	for (Word i = VG_(sizeXA)(mappings) - 1; i >= 0; i--) {
		const struct mapping *mapping = VG_(indexXA)(mappings, i);
		was_code |= mapping->start < start + length && start < mapping->end;
		if (start <= mapping->start && mapping->end <= start + length)
			VG_(removeIndexXA)(mappings, i);
	}
	if (!was_code)
		return;
	stacks_forget_addresses();
	for (struct thread *thread = NULL; (thread = thread_next(thread));)
		thread->stack.in_step = false;
	VG_(HT_ResetIter)(hooks);
	for (struct hook *hook; (hook = VG_(HT_Next)(hooks));) {
		if (hook->address - start < length) {
			VG_(HT_remove_at_Iter)(hooks);
			VG_(free)(hook);
		}
	}
}

/* Relocation overwrites `shumai_link`, so it is set again here, before any marker can run. */
void hooks_before_new_code(Addr address)
{
	for (Word i = 0; i < VG_(sizeXA)(mappings); i++) {
		const struct mapping *mapping = VG_(indexXA)(mappings, i);
		if (mapping->link && address >= mapping->start && address < mapping->end)
			agent_link(mapping->link);
	}
}

bool hooks_exist_at(Addr address)
{
	return VG_(HT_lookup)(hooks, address);
}

bool hooks_is_stub(Addr address)
{
	return address >= agent_stub(TOOL_HOOK_BEGIN) &&
	       address <= agent_stub(TOOL_HOOK_NEXT_ROUND);
}

static void enter_function(struct thread *thread)
{
	if (thread->frame_return)
		return;
	thread->frame_stack_pointer = VG_(get_SP)(thread->id);
	thread->frame_return = arch_return_address(thread->id);
	window_begin(thread);
}

/* A thread that starts and stops its own phases leaves the others' alone. */
static void stop_phase(struct thread *thread)
{
	if (thread->mark_depth) {
		window_end(thread);
		thread->stops_itself = true;
	}
	for (struct thread *other = NULL; !thread->stops_itself && (other = thread_next(other));)
		if (other->mark_depth)
			window_end(other);
}

static void act(struct thread *thread, const struct hook *hook, enum hook_kind kind)
{
	switch (kind) {
	case TOOL_HOOK_FUNCTION:
		enter_function(thread);
		break;
	case TOOL_HOOK_STOP:
		stop_phase(thread);
		break;
	case TOOL_HOOK_START:
		if (!thread->mark_depth)
			window_begin(thread);
		break;
	case TOOL_HOOK_RUNTIME_CALL:
		if (window_measures(thread))
			count_set_calls(thread_count_set(thread), hook->name)->calls++;
		break;
	default:
		agent_serve(thread, kind);
	}
}

Addr hooks_run(struct thread *thread, Addr address)
{
	struct hook *hook = hook_at(address);
	for (uint32_t kinds = hook->kinds; kinds; kinds &= kinds - 1)
		act(thread, hook, __builtin_ctz(kinds));

	struct hook *added = NULL;
	if (hook->resolver_of) {
		added = hook_at(arch_return_address(thread->id));
		added->resolved_kinds = hook->resolver_of;
	} else if (hook->resolved_kinds) {
		added = hook_at(guest_word(thread->id, arch.result));
		added->kinds |= hook->resolved_kinds;
		hook->resolved_kinds = 0;
	}
	return added ? added->address : 0;
}
