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
	uint64_t touched_twice; /* with the line's `touched`, from the sharers that were settled */
};

struct flow_entry {
	struct key key;
	uint64_t bytes;
};

struct shadow lines = SHADOW_OF(struct line);

static struct table flows = TABLE_OF(struct flow_entry);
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
	if (tally_numbered(line->owner)) {
		struct sharer first = { .thread = line->owner,
					.touched = line->touched,
					.authored = line->written };
		line->shared = shadow_allocate(&lines, sizeof *line->shared);
		line->shared->sharers = new_sharer(first);
		line->is_shared = true;
	} else {
		line->owner = current->totals.thread;
		line->written = 0;
	}
	line->touched = 0;
}

/* Accounts for a sharer that will not be heard of again. */
static void settle(struct line *line, uint64_t number, const struct sharer *sharer)
{
	struct tally *tally = tally_numbered(sharer->thread);
	if (!tally)
		return;
	tally->totals.footprint_bytes += __builtin_popcountl(sharer->touched);
	line->shared->touched_twice |= line->touched & sharer->touched;
	line->touched |= sharer->touched;
	if (sharer->transfers >= LEAST_FALSE_TRANSFERS) {
		struct false_sharing_message message = { sharer->thread,
							 sharer->transfers,
							 { sharer->sites[0], sharer->sites[1] },
							 number };
		SEND(TOOL_FALSE_SHARING, message);
	}
}

static bool is_obsolete(const struct sharer *sharer)
{
	const struct tally *tally = tally_numbered(sharer->thread);
	return !tally || (tally->ended && !sharer->authored && !settings.keep_last);
}

/* Moves the current thread's sharer to the front, and keeps the list to those that matter. */
static struct sharer *own_sharer(struct line *line, uint64_t number)
{
	struct sharer **first = &line->shared->sharers, *own = *first;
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
		flow->bytes += __builtin_popcountl(other->authored & bytes);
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

void line_share(struct line *line, uint64_t number, uint64_t bytes, bool is_write, Addr site)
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
	if (line->is_shared) {
		for (struct sharer *sharer = line->shared->sharers; sharer; sharer = sharer->next)
			settle(line, number, sharer);
		process->shared_bytes += __builtin_popcountl(line->shared->touched_twice);
		process->footprint_bytes += __builtin_popcountl(line->touched);
		process->footprint_lines += line->touched != 0;
	} else if (tally_numbered(line->owner)) {
		unsigned bytes = __builtin_popcountl(line->touched);
		tally_numbered(line->owner)->totals.footprint_bytes += bytes;
		process->footprint_bytes += bytes;
		process->footprint_lines++;
	}
}

void lines_report(struct process_message *process)
{
	for (struct chunk *chunk = NULL; (chunk = table_next(&lines.chunks, chunk));) {
		struct line *line = (struct line *)chunk->records;
		for (int i = 0; i < CHUNK_RECORDS; i++)
			if (line[i].owner)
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
	table_clear(&flows);
	spare_sharers = NULL;
}
