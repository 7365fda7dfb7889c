#include "characterizer/control/agent.h"

#include "characterizer/base/arch.h"
#include "characterizer/base/channel.h"
#include "characterizer/control/window.h"

enum {
	STUBS = TOOL_HOOK_NEXT_ROUND - TOOL_HOOK_BEGIN + 1
};

static struct agent_page {
	Addr functions[STUBS];
	uint8_t stubs[STUBS][sizeof arch.return_code];
} * page;

void agent_start(void)
{
	page = mapped_or_exit(VG_(am_mmap_anon_float_client)(
		VKI_PAGE_SIZE, VKI_PROT_READ | VKI_PROT_WRITE | VKI_PROT_EXEC));
	for (int i = 0; i < STUBS; i++) {
		VG_(memcpy)(page->stubs[i], arch.return_code, sizeof arch.return_code);
		page->functions[i] = (Addr)page->stubs[i];
	}
}

Addr agent_stub(enum hook_kind kind)
{
	return (Addr)page->stubs[kind - TOOL_HOOK_BEGIN];
}

static bool write_word(Addr address, uint64_t word)
{
	bool is_writable = VG_(am_is_valid_for_client)(address, sizeof word, VKI_PROT_WRITE);
	if (is_writable)
		*(uint64_t *)address = word;
	return is_writable;
}

void agent_link(Addr link)
{
	write_word(link, (Addr)page->functions);
}

void read_name(char name[NAME_BYTES], Addr address)
{
	size_t length = 0;
	for (; length < NAME_BYTES - 1; length++, address++) {
		bool is_new_page = length == 0 || VG_IS_PAGE_ALIGNED(address);
		if (is_new_page && !VG_(am_is_valid_for_client)(address, 1, VKI_PROT_READ))
			break;
		if (!(name[length] = *(const char *)address))
			break;
	}
	name[length] = '\0';
}

static uint64_t argument(const struct thread *thread, int index)
{
	return guest_word(thread->id, arch.arguments[index]);
}

static void send_note(const struct thread *thread)
{
	struct note_message note = { .value = *(const double *)argument(thread, 1),
				     .after_window = window_has_opened() };
	read_name(note.key, argument(thread, 0));
	SEND(TOOL_NOTE, note);
}

/* A process runs one round of shumai_run: the launcher starts another for the next. */
static void answer_next_round(const struct thread *thread)
{
	uint64_t threads = 0;
	if (window_next_round() && write_word(argument(thread, 0), settings.round_nanoseconds))
		threads = settings.round_threads;
	VG_(set_shadow_regs_area)(thread->id, 0, arch.result, sizeof threads, (UChar *)&threads);
}

void agent_serve(struct thread *thread, enum hook_kind kind)
{
	char name[NAME_BYTES];
	switch (kind) {
	case TOOL_HOOK_BEGIN:
	case TOOL_HOOK_END:
		if (settings.opener == OPENED_BY_MARKERS)
			(kind == TOOL_HOOK_BEGIN ? window_begin : window_end)(thread);
		break;
	case TOOL_HOOK_REGION_BEGIN:
	case TOOL_HOOK_REGION_END:
		read_name(name, argument(thread, 0));
		(kind == TOOL_HOOK_REGION_BEGIN ? window_region_begin : window_region_end)(thread,
											   name);
		break;
	case TOOL_HOOK_ADD_OPS:
		window_add_operations(thread, argument(thread, 0));
		break;
	case TOOL_HOOK_NOTE:
		send_note(thread);
		break;
	default:
		answer_next_round(thread);
	}
}
