#include "characterizer/model/ilp.h"

#include "characterizer/base/channel.h"
#include "characterizer/base/pair.h"
#include "characterizer/base/shadow.h"
#include "characterizer/model/counts.h"

enum {
	WORD_SHIFT = 3,
	NEIGHBOURS_SHIFT = 9,
	/* Far more words than a window spans, or a burst touches. */
	WORD_TABLE_SHIFT = 14,
};

/* A cycle on each machine. Doubles, since the baseline x86-64 has a vector maximum only for them.
 */
struct cycles {
	double_pair pairs[ILP_LANES / 2];
};

#define LANE(cycles, i) ((cycles).pairs[(i) / 2][(i) % 2])

struct schedule {
	struct cycles ready[SLOTS];
	struct cycles retired;
	double floor; /* of the machine without a window */
	double latest[ILP_TYPES];

	/* Since the last collection. */
	struct cycles collected;
	uint64_t typed_instructions[ILP_TYPES];
	uint64_t typed_cycles[ILP_TYPES];

	size_t position;
	size_t ring_mask;
	/* For each coming instruction, when the one a window before it retired. */
	struct cycles room[];
};

static struct word {
	uint64_t number;
	uint32_t thread;
	bool is_worth_keeping;
	struct cycles written;
	struct cycles accessed;
} words[1 << WORD_TABLE_SHIFT];

/* Until sampling starts, what the machine without a window needs of words that left the table. */
struct old_word {
	uint64_t written;
	uint64_t accessed : 44;
	uint64_t thread : 20;
};

static struct shadow old_words = SHADOW_OF(struct old_word);

static inline void delay(struct cycles *cycles, const struct cycles *until)
{
#pragma GCC unroll 2
	for (size_t i = 0; i < LENGTH(cycles->pairs); i++)
		cycles->pairs[i] = pair_max(cycles->pairs[i], until->pairs[i]);
}

static inline void advance(struct cycles *cycles)
{
#pragma GCC unroll 2
	for (size_t i = 0; i < LENGTH(cycles->pairs); i++)
		cycles->pairs[i] += 1;
}

static struct old_word *old_word_numbered(uint64_t number)
{
	return (struct old_word *)shadow_origin(&old_words, number) + number;
}

static void replace_word(struct word *word, uint64_t number)
{
	bool has_seen_all = current->burst_weight == 1;
	if (word->is_worth_keeping)
		*old_word_numbered(word->number) =
			(struct old_word){ LANE(word->written, 0), LANE(word->accessed, 0),
					   word->thread };
	*word = (struct word){ .number = number,
			       .thread = current->totals.thread,
			       .is_worth_keeping = has_seen_all };
	if (!has_seen_all)
		return;
	const struct old_word *old = old_word_numbered(number);
	if (old->thread == word->thread) {
		LANE(word->written, 0) = old->written;
		LANE(word->accessed, 0) = old->accessed;
	}
}

static inline struct word *word_numbered(uint64_t number)
{
	/* Neighbours stay together, for the prefetcher. */
	uint64_t start = (number >> NEIGHBOURS_SHIFT) * GOLDEN_RATIO >> (64 - WORD_TABLE_SHIFT);
	struct word *word = &words[(start + number) % LENGTH(words)];
	if (word->number != number || word->thread != current->totals.thread)
		replace_word(word, number);
	return word;
}

#define FOR_EACH_WORD(number, address, access)                                                     \
	for (uint64_t number = (address) >> WORD_SHIFT;                                            \
	     (address) && (number) << WORD_SHIFT < (address) + (access)->size; (number)++)

static inline void wait_for_memory(struct cycles *cycles, Addr address, const struct access *access)
{
	FOR_EACH_WORD(number, address, access)
	{
		const struct word *word = word_numbered(number);
		delay(cycles, access->is_write ? &word->accessed : &word->written);
	}
}

static inline void occupy_memory(const struct cycles *cycles, Addr address,
				 const struct access *access)
{
	FOR_EACH_WORD(number, address, access)
	{
		struct word *word = word_numbered(number);
		delay(&word->accessed, cycles);
		if (access->is_write)
			word->written = *cycles;
	}
}

static inline void retire(struct schedule *schedule, const struct cycles *done, int type)
{
	delay(&schedule->retired, done);
#pragma GCC unroll 4
	for (int i = 1; i < ILP_LANES; i++) {
		size_t waiting =
			(schedule->position + settings.ilp_windows[i]) & schedule->ring_mask;
		LANE(schedule->room[waiting], i) = LANE(schedule->retired, i);
	}
	schedule->position++;
	schedule->typed_instructions[type]++;
	schedule->typed_cycles[type] += LANE(*done, 0) > schedule->latest[type];
	schedule->latest[type] = VG_MAX(schedule->latest[type], LANE(*done, 0));
}

static void write_registers(struct schedule *schedule, const struct path *path)
{
	/* A source may be a register that the path also overwrites. */
	struct cycles moved[REGISTER_SLOTS];
	const struct register_write *writes = path->writes;
	unsigned moves = 0, count = path->write_count;
	for (; moves < count && writes[moves].source < REGISTER_SLOTS; moves++)
		moved[moves] = schedule->ready[writes[moves].source];
	for (unsigned i = 0; i < moves; i++)
		schedule->ready[writes[i].target] = moved[i];
	for (unsigned i = moves; i < count; i++)
		schedule->ready[writes[i].target] = schedule->ready[writes[i].source];
}

void ilp_add(const struct path *path, const Addr *addresses)
{
	struct schedule *schedule = current->schedule;
	const struct access *accesses = path->block->accesses;
	unsigned first = 0;
	for (unsigned i = 0; i < path->instruction_count; i++) {
		const struct instruction *instruction = &path->block->instructions[i];
		unsigned end = VG_MIN(first + instruction->access_count, path->access_count);
		struct cycles cycles = schedule->room[schedule->position & schedule->ring_mask];
		LANE(cycles, 0) = schedule->floor;
		for (unsigned j = 0; j < instruction->source_count; j++)
			delay(&cycles, &schedule->ready[instruction->sources[j]]);
		for (unsigned j = first; j < end; j++)
			wait_for_memory(&cycles, addresses[j], &accesses[j]);

		advance(&cycles);
		schedule->ready[FIRST_RESULT_SLOT + i] = cycles;
		for (; first < end; first++)
			occupy_memory(&cycles, addresses[first], &accesses[first]);
		retire(schedule, &cycles, instruction->type);
	}
	write_registers(schedule, path);
}

static struct schedule *schedule_new(void)
{
	size_t length = 1;
	for (int i = 1; i < ILP_LANES; i++)
		while (length < settings.ilp_windows[i])
			length *= 2;
	struct schedule *schedule =
		(struct schedule *)NEW(char, sizeof *schedule + length * sizeof(struct cycles));
	schedule->ring_mask = length - 1;
	return schedule;
}

void ilp_resume(void)
{
	if (!current->schedule)
		current->schedule = schedule_new();
	current->schedule->floor = LANE(current->schedule->retired, 0);
}

void ilp_collect(void)
{
	struct schedule *schedule = current->schedule;
	struct sampled *sampled = &current->totals.sampled;
	double weight = current->burst_weight;
	for (int i = 0; i < ILP_LANES; i++)
		sampled->cycles[i] +=
			weight * (LANE(schedule->retired, i) - LANE(schedule->collected, i));
	schedule->collected = schedule->retired;
	for (int type = 0; type < ILP_TYPES; type++) {
		sampled->instructions += weight * schedule->typed_instructions[type];
		sampled->typed_instructions[type] += weight * schedule->typed_instructions[type];
		sampled->typed_cycles[type] += weight * schedule->typed_cycles[type];
		schedule->typed_instructions[type] = schedule->typed_cycles[type] = 0;
	}
}

void ilp_clear(void)
{
	shadow_clear(&old_words);
}
