#include "perf/record.h"

#include "symbolizer/machine.h"

struct cursor {
	const uint64_t *words;
	size_t left;
	bool overran;
};

static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
	const uint64_t *words = cursor->words;
	cursor->overran |= count > cursor->left;
	if (cursor->overran)
		return NULL;
	cursor->words += count;
	cursor->left -= count;
	return words;
}

static uint64_t take_word(struct cursor *cursor)
{
	const uint64_t *word = take_words(cursor, 1);
	return word ? *word : 0;
}

static void take_pair(struct cursor *cursor, pid_t *first, pid_t *second)
{
	uint64_t word = take_word(cursor);
	pid_t pair[2];
	memcpy(pair, &word, sizeof pair);
	*first = pair[0];
	*second = pair[1];
}

static const char *take_text(struct cursor *cursor)
{
	const char *text = (const char *)cursor->words;
	cursor->overran = cursor->overran || !memchr(text, '\0', cursor->left * sizeof(uint64_t));
	return text;
}

/* The chain starts with a word that says whose frames follow; we ask for the kernel's only. */
static void take_kernel_frames(struct cursor *cursor, struct perf_record *record)
{
	uint64_t count = take_word(cursor);
	const uint64_t *frames = take_words(cursor, count);
	size_t depth = 0;
	if (frames && count > 0 && frames[0] == PERF_CONTEXT_KERNEL) {
		while (depth + 1 < count && frames[depth + 1] < PERF_CONTEXT_MAX)
			depth++;
	}
	record->sample.kernel_frames = depth ? frames + 1 : NULL;
	record->sample.kernel_depth = depth;
}

static void take_user_state(struct cursor *cursor, struct perf_record *record)
{
	struct snapshot *snapshot = &record->sample.snapshot;
	uint64_t abi = take_word(cursor);
	const uint64_t *registers =
		take_words(cursor, abi ? __builtin_popcountll(perf_user_registers) : 0);
	uint64_t room = take_word(cursor);
	const uint64_t *stack = take_words(cursor, room / sizeof(uint64_t));
	uint64_t filled = room ? take_word(cursor) : 0;

	*snapshot = (struct snapshot){ 0 };
	record->sample.stack_room = room;
	record->sample.has_user_state = abi && !cursor->overran;
	if (!record->sample.has_user_state)
		return;
	perf_registers_to_snapshot(registers, snapshot);
	/* The stack of 32-bit code would be misread. */
	if (abi == PERF_SAMPLE_REGS_ABI_64)
		snapshot->pieces[0] =
			(struct stack_piece){ snapshot->registers[MACHINE_SP],
					      MIN(filled, room & ~UINT64_C(7)), stack };
}

static void take_mapping(struct cursor *cursor, struct perf_record *record)
{
	record->mapping.start = take_word(cursor);
	record->mapping.size = take_word(cursor);
	record->mapping.offset = take_word(cursor);
	take_word(cursor); /* the device */
	record->mapping.inode = take_word(cursor);
	take_words(cursor, 2); /* the inode's generation; protection and flags */
	record->mapping.path = take_text(cursor);
}

bool perf_record_parse(const void *bytes, size_t size, struct perf_record *record)
{
	struct cursor cursor = { bytes, size / sizeof(uint64_t), false };
	const struct perf_event_header *header = (const void *)take_words(&cursor, 1);
	if (!header)
		return false;
	record->type = header->type;
	take_pair(&cursor, &record->pid, &record->tid);
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		take_word(&cursor); /* the time */
		take_kernel_frames(&cursor, record);
		take_user_state(&cursor, record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(&cursor, record);
		break;
	case PERF_RECORD_COMM:
		record->naming.name = take_text(&cursor);
		record->naming.by_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->parent.pid = record->tid;
		take_pair(&cursor, &record->tid, &record->parent.tid);
		break;
	case PERF_RECORD_LOST:
		record->lost = take_word(&cursor);
		break;
	case PERF_RECORD_THROTTLE:
		break;
	default:
		return false;
	}
	return !cursor.overran;
}
