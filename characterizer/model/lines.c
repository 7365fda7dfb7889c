#include "characterizer/model/lines.h"

#include "characterizer/base/channel.h"
#include "characterizer/model/stacks.h"

/* One transfer may be no more than a thread's start, next to what its creator still writes. */
enum {
	LEAST_FALSE_TRANSFERS = 2
};

/* One thread's view of a shared line. */
struct sharer {
	struct sharer *next;
	uint64_t touched;
	uint64_t authored; /* bytes that it was the last to write */
	uint64_t outdated; /* bytes that others wrote, and that it has not accessed since */
	uint32_t thread;
	uint32_t taken_by;  /* the site of the write that invalidated its copy, or 0 */
	uint32_t sites[2];  /* of its latest transfer */
	uint32_t transfers; /* those that brought it no byte that it went on to access */
	bool latest_counted;
};

struct shared_line {
	struct sharer *sharers;
	/* From the sharers that were settled. */
	uint64_t touched;
	uint64_t touched_twice;
};

struct flow_entry {
	struct key key;
	uint64_t bytes;
};

/* A thread's view of a line, as it was at a checkpoint. */
struct memento {
	uint64_t touched;
	uint32_t transfers;
	uint32_t checkpoint;
};

struct shadow lines = SHADOW_OF(struct line);
struct table flows = TABLE_OF(struct flow_entry);
bool lines_are_remembered;

static struct shadow mementos = SHADOW_OF(struct memento);
static uint32_t checkpoints;
static struct sharer *spare_sharers;

static struct sharer *new_sharer(struct sharer initial)
{
	struct sharer *sharer = spare_sharers;
	if (sharer)
		spare_sharers = sharer->next;
	else
		sharer = shadow_allocate(&lines, sizeof *sharer);
	*sharer = initial;
	return sharer;
}

void line_adopt(struct line *line)
{
	if (count_set_numbered(line_owner(line))) {
		struct sharer first = { .thread = line_owner(line),
					.touched = line->known[USE_READ],
					.authored = line->known[USE_WRITE] };
		line->shared = shadow_allocate(&lines, sizeof *line->shared);
		line->shared->sharers = new_sharer(first);
		line->state |= LINE_SHARED;
	} else {
		line_set_owner(line, current->totals.thread);
		line->known[USE_READ] = line->known[USE_WRITE] = 0;
	}
}

/* Adds a sharer's bytes and transfers to the totals, before it is removed from the line. */
static void settle(struct shared_line *line, uint64_t number, const struct sharer *sharer)
{
	struct count_set *count_set = count_set_numbered(sharer->thread);
	if (!count_set)
		return;
	count_set->totals.footprint_bytes += count_bytes(sharer->touched);
	line->touched_twice |= line->touched & sharer->touched;
	line->touched |= sharer->touched;
	if (sharer->transfers >= LEAST_FALSE_TRANSFERS) {
		struct false_sharing_message message = { sharer->thread,
							 sharer->transfers,
							 { sharer->sites[0], sharer->sites[1] },
							 number,
							 sharer->touched };
		SEND(TOOL_FALSE_SHARING, message);
	}
}

static bool is_obsolete(const struct sharer *sharer)
{
	const struct count_set *count_set = count_set_numbered(sharer->thread);
	return !count_set || (count_set->ended && !sharer->authored && !settings.keep_last);
}

/* Moves the current thread's sharer to the front, and keeps the list to those that matter. */
static struct sharer *own_sharer(struct shared_line *line, uint64_t number)
{
	struct sharer **first = &line->sharers, *own = *first;
	if (own->thread == current->totals.thread)
		return own;
	own = NULL;
	uint64_t authored = 0;
	for (struct sharer **link = first, *sharer; !own && (sharer = *link);) {
		if (sharer->thread == current->totals.thread) {
			*link = sharer->next;
			own = sharer;
		} else if (is_obsolete(sharer)) {
			settle(line, number, sharer);
			*link = sharer->next;
			sharer->next = spare_sharers;
			spare_sharers = sharer;
		} else {
			authored |= sharer->authored;
			link = &sharer->next;
		}
	}
	if (!own)
		own = new_sharer(
			(struct sharer){ .thread = current->totals.thread, .outdated = authored });
	own->next = *first;
	return *first = own;
}

/* A transfer counts as false until the thread accesses a byte that another has changed. */
static void follow_transfers(struct sharer *own, uint64_t bytes, Addr site)
{
	if (own->taken_by) {
		own->sites[0] = stacks_site(site);
		own->sites[1] = own->taken_by;
		own->taken_by = 0;
		own->transfers++;
		own->latest_counted = true;
	}
	if (own->latest_counted && (bytes & own->outdated)) {
		own->transfers--;
		own->latest_counted = false;
	}
}

static void receive(const struct sharer *own, uint64_t bytes)
{
	for (const struct sharer *other = own->next; other && bytes; other = other->next) {
		if (!(other->authored & bytes))
			continue;
		struct flow_entry *flow = table_entry(&flows, own->thread, other->thread);
		flow->bytes += count_bytes(other->authored & bytes);
		bytes &= ~other->authored;
	}
}

static void overwrite(struct sharer *own, uint64_t bytes, Addr site)
{
	own->authored |= bytes;
	for (struct sharer *other = own->next; other; other = other->next) {
		other->authored &= ~bytes;
		other->outdated |= bytes;
		if (!other->taken_by)
			other->taken_by = stacks_site(site);
	}
}

void line_share(struct shared_line *line, uint64_t number, uint64_t bytes, bool is_write, Addr site)
{
	struct sharer *own = own_sharer(line, number);
	follow_transfers(own, bytes, site);
	if (is_write)
		overwrite(own, bytes, site);
	else
		receive(own, bytes & own->outdated);
	own->touched |= bytes;
	own->outdated &= ~bytes;
}

static struct sharer *sharer_of(const struct line *line, uint32_t thread)
{
	struct sharer *sharer = line->shared->sharers;
	while (sharer && sharer->thread != thread)
		sharer = sharer->next;
	return sharer;
}

void line_remember(const struct line *line, uint64_t number)
{
	struct memento *memento = (struct memento *)shadow_origin(&mementos, number) + number;
	if (memento->checkpoint == checkpoints)
		return;
	const struct sharer *own;
	if (!(line->state & LINE_SHARED))
		*memento = (struct memento){ line->known[USE_READ], 0, checkpoints };
	else if ((own = sharer_of(line, current->totals.thread)))
		*memento = (struct memento){ own->touched, own->transfers, checkpoints };
	else
		*memento = (struct memento){ .checkpoint = checkpoints };
}

void lines_start_remembering(void)
{
	checkpoints++;
	lines_are_remembered = true;
}

static void restore(struct line *line, const struct memento *memento, uint32_t thread)
{
	if (line->state & LINE_SHARED) {
		struct sharer *own = sharer_of(line, thread);
		own->touched = memento->touched;
		own->transfers = memento->transfers;
	} else {
		line->known[USE_READ] = memento->touched;
	}
}

void lines_go_back(uint32_t thread)
{
	for (struct chunk *chunk = NULL; (chunk = table_next(&mementos.chunks, chunk));) {
		const struct memento *memento = (const struct memento *)chunk->records;
		for (int i = 0; i < CHUNK_RECORDS; i++)
			if (memento[i].checkpoint == checkpoints)
				restore(line_numbered(chunk->key.major + i), &memento[i], thread);
	}
}

void lines_restamp(const uint32_t *renumbered)
{
	for (struct chunk *chunk = NULL; (chunk = table_next(&lines.chunks, chunk));) {
		struct line *line = (struct line *)chunk->records;
		for (int i = 0; i < CHUNK_RECORDS; i++)
			line[i].stamp = renumbered[line[i].stamp];
	}
}

static void add_to_footprints(struct line *line, uint64_t number, struct process_message *process)
{
	if (line->state & LINE_SHARED) {
		struct shared_line *shared = line->shared;
		for (struct sharer *sharer = shared->sharers; sharer; sharer = sharer->next)
			settle(shared, number, sharer);
		process->shared_bytes += count_bytes(shared->touched_twice);
		process->footprint_bytes += count_bytes(shared->touched);
		process->footprint_lines += shared->touched != 0;
	} else if (count_set_numbered(line_owner(line))) {
		unsigned bytes = count_bytes(line->known[USE_READ]);
		count_set_numbered(line_owner(line))->totals.footprint_bytes += bytes;
		process->footprint_bytes += bytes;
		process->footprint_lines += bytes > 0;
	}
}

void lines_report(struct process_message *process)
{
	for (struct chunk *chunk = NULL; (chunk = table_next(&lines.chunks, chunk));) {
		struct line *line = (struct line *)chunk->records;
		for (int i = 0; i < CHUNK_RECORDS; i++)
			if (line[i].stamp)
				add_to_footprints(&line[i], chunk->key.major + i, process);
	}
	for (struct flow_entry *flow = NULL; (flow = table_next(&flows, flow));) {
		struct flow_message message = { flow->key.major, flow->key.minor, flow->bytes };
		SEND(TOOL_FLOW, message);
	}
}

void lines_clear(void)
{
	shadow_clear(&lines);
	shadow_clear(&mementos);
	table_clear(&flows);
	spare_sharers = NULL;
}
