#include "meters/sharing/lines.h"

#include "flamegraph/id_table.h"

enum {
	RECENT_USES = 4096,
	MOST_USERS = 256,
	LEAST_TRANSFERS = 3,
	CONVINCING_CHANGES = 20,
};

/* An access follows another closely if it comes within so many sampling intervals. */
static const double CLOSE_INTERVALS = 2;
/*
 * Where loads take the misses, few samples fall on the stores that cause them. So a read after
 * another thread's read counts against contention as only this much of a repeat.
 */
static const double READ_AFTER_READ = 0.1;

struct line_user {
	pid_t tid;
	uint32_t first_access;
	double last_seconds, last_write_seconds;
	/* Its accesses that closely followed another thread's; and those that followed its own. */
	unsigned transfers;
	double repeats;
	double weight;
	/* The part of it that a spread line counts too, and that line's instruction. */
	double spread_weight;
	uint64_t spread_pc;
	bool retired;
};

struct line_table {
	GHashTable *lines;
	GDestroyNotify free_notes;
	struct line_use recent[RECENT_USES]; /* the last use of each line, by its hash */
};

static guint hash_line(const void *pointer)
{
	const struct tracked_line *line = pointer;
	return (guint)hash_mix(hash_mix(0, line->space), line->number);
}

static gboolean lines_are_equal(const void *first, const void *second)
{
	const struct tracked_line *a = first, *b = second;
	return a->space == b->space && a->number == b->number && a->spread == b->spread;
}

struct line_table *line_table_new(GDestroyNotify free_notes)
{
	struct line_table *table = g_new0(struct line_table, 1);
	table->lines = g_hash_table_new(hash_line, lines_are_equal);
	table->free_notes = free_notes;
	return table;
}

static gboolean free_line(void *key, void *value G_GNUC_UNUSED, void *table)
{
	struct tracked_line *line = key;
	if (line->notes)
		((struct line_table *)table)->free_notes(line->notes);
	g_array_unref(line->users);
	g_free(line);
	return true;
}

void line_table_free(struct line_table *table)
{
	g_hash_table_foreach_remove(table->lines, free_line, table);
	g_hash_table_unref(table->lines);
	g_free(table);
}

static bool is_close(const struct line_use *use, double seconds)
{
	return fabs(use->seconds - seconds) < CLOSE_INTERVALS * use->interval;
}

static struct line_user *user_at(const struct tracked_line *line, guint index)
{
	return &g_array_index(line->users, struct line_user, index);
}

/* A new user takes the place of the one that has been away longest, if there is no room. */
static struct line_user *find_user(struct tracked_line *line, pid_t tid)
{
	guint place = 0;
	for (guint i = 0; i < line->users->len; i++) {
		if (user_at(line, i)->tid == tid)
			return user_at(line, i);
		if (user_at(line, i)->last_seconds < user_at(line, place)->last_seconds)
			place = i;
	}
	if (line->users->len < MOST_USERS)
		place = g_array_set_size(line->users, line->users->len + 1)->len - 1;
	else
		line->displaced_weight += user_at(line, place)->weight;
	*user_at(line, place) =
		(struct line_user){ tid, line->latest.number + 1, -INFINITY, -INFINITY };
	return user_at(line, place);
}

static bool is_transfer(const struct tracked_line *line, const struct line_user *user,
			const struct line_use *use)
{
	for (guint i = 0; i < line->users->len; i++) {
		const struct line_user *other = user_at(line, i);
		double seconds =
			use->access.writes ? other->last_seconds : other->last_write_seconds;
		if (other != user && seconds >= user->last_seconds && is_close(use, seconds))
			return true;
	}
	return false;
}

/* What came before a thread's first access may be the work of the thread that it replaces. */
static bool came_between(const struct latest_access *latest, const struct line_user *user)
{
	return latest->tid != user->tid && latest->number > user->first_access;
}

static void count_changes(struct tracked_line *line, const struct line_user *user,
			  const struct memory_access *access)
{
	unsigned offset = access->address % CACHE_LINE_BYTES;
	bool of_bytes = false;
	line->changes += came_between(&line->latest, user);
	line->latest = (struct latest_access){ line->latest.number + 1, user->tid };
	for (unsigned i = offset; i < MIN(offset + access->size, CACHE_LINE_BYTES); i++) {
		line->written |= (uint64_t)access->writes << i;
		of_bytes |=
			(line->written >> i & 1) && came_between(&line->latest_to_byte[i], user);
		line->latest_to_byte[i] = line->latest;
	}
	line->changes_of_bytes += of_bytes;
}

static void add_use(struct tracked_line *line, const struct line_use *use)
{
	struct line_user *user = find_user(line, use->tid);
	if (is_transfer(line, user, use))
		user->transfers++;
	else if (is_close(use, user->last_seconds))
		user->repeats += came_between(&line->latest, user) ? READ_AFTER_READ : 1;
	/* One thread is enough: the other may be sampled there far more often. */
	line->contended |= user->transfers >= LEAST_TRANSFERS && user->transfers >= user->repeats;
	count_changes(line, user, &use->access);
	user->last_seconds = line->last_seconds = use->seconds;
	if (use->access.writes)
		user->last_write_seconds = use->seconds;
	line->busy_seconds += use->weight ? use->interval : 0;
	user->weight += use->weight;
	line->weight += use->weight;
	line->spinning_weight += use->spins ? use->weight : 0;
	line->atomic_weight += use->access.atomic ? use->weight : 0;
	if (use->access.atomic && !line->contended) {
		user->spread_weight += use->weight;
		user->spread_pc = use->pc;
	}
}

static int heaviest_first(const void *first, const void *second)
{
	double a = (*(struct tracked_line *const *)first)->weight;
	double b = (*(struct tracked_line *const *)second)->weight;
	return (a < b) - (a > b);
}

static void add_to_array(void *line, void *value G_GNUC_UNUSED, void *array)
{
	g_ptr_array_add(array, line);
}

static GPtrArray *sorted_lines(const struct line_table *table)
{
	GPtrArray *lines = g_ptr_array_new();
	g_hash_table_foreach(table->lines, add_to_array, lines);
	g_ptr_array_sort(lines, heaviest_first);
	return lines;
}

/* Half go at once, which gives new lines the time to gain weight. */
static void drop_light_lines(struct line_table *table)
{
	g_autoptr(GPtrArray) lines = sorted_lines(table);
	for (guint i = lines->len / 2; i < lines->len; i++) {
		g_hash_table_remove(table->lines, lines->pdata[i]);
		free_line(lines->pdata[i], NULL, table);
	}
}

static struct tracked_line *add_line(struct line_table *table, const struct tracked_line *key)
{
	if (g_hash_table_size(table->lines) == MOST_TRACKED_LINES)
		drop_light_lines(table);
	struct tracked_line *line = g_memdup2(key, sizeof *key);
	line->users = g_array_new(false, false, sizeof(struct line_user));
	g_hash_table_add(table->lines, line);
	return line;
}

static bool in_same_line(const struct line_use *a, const struct line_use *b)
{
	return a->space == b->space &&
	       a->access.address / CACHE_LINE_BYTES == b->access.address / CACHE_LINE_BYTES;
}

static bool takes_line_from(const struct line_use *use, const struct line_use *last)
{
	return in_same_line(use, last) && last->tid != use->tid &&
	       (last->access.writes || use->access.writes) && is_close(use, last->seconds);
}

static struct tracked_line *add_spread_use(struct line_table *table, const struct line_use *use,
					   const struct line_use *last)
{
	struct tracked_line key = { use->space, use->pc, .spread = true };
	struct tracked_line *line =
		g_hash_table_lookup(table->lines, &key) ?: add_line(table, &key);
	bool changes = in_same_line(use, last) && last->tid != use->tid;
	line->weight += use->weight;
	line->spinning_weight += use->spins ? use->weight : 0;
	line->returns += in_same_line(use, last) && !changes;
	line->changes += changes;
	line->changes_of_bytes += changes && last->access.address == use->access.address;
	struct line_user *user = find_user(line, use->tid);
	user->transfers += changes;
	user->weight += use->weight;
	/* It takes more changes to show that the bytes always differ than that they do not. */
	line->contended = line->changes >= (line->changes_of_bytes ? 2 * LEAST_TRANSFERS
								   : CONVINCING_CHANGES) &&
			  2 * line->changes >= line->returns;
	return line;
}

/* A line that has become contended stands for itself, so its earlier uses must not count twice. */
static void take_from_spread_lines(struct line_table *table, const struct tracked_line *line)
{
	for (guint i = 0; i < line->users->len; i++) {
		const struct line_user *user = user_at(line, i);
		struct tracked_line key = { line->space, user->spread_pc, .spread = true };
		struct tracked_line *spread = g_hash_table_lookup(table->lines, &key);
		if (!spread || !(user->spread_weight > 0 && spread->weight > 0))
			continue;
		struct line_user *there = find_user(spread, user->tid);
		double taken = fmin(user->spread_weight, there->weight);
		spread->spinning_weight *= 1 - taken / spread->weight;
		spread->weight -= taken;
		there->weight -= taken;
	}
}

enum suspicion {
	UNTRACKED,
	TRACKED,
	ATOMIC,
	CONTENDED,
};

static enum suspicion suspicion_of(const struct line_table *table, const struct line_use *use)
{
	struct tracked_line key = { use->space, use->access.address / CACHE_LINE_BYTES };
	const struct tracked_line *line = g_hash_table_lookup(table->lines, &key);
	if (line && line->contended)
		return CONTENDED;
	if (!use->access.atomic)
		return line ? TRACKED : UNTRACKED;
	key.number = use->pc;
	key.spread = true;
	line = g_hash_table_lookup(table->lines, &key);
	return line && line->contended ? CONTENDED : ATOMIC;
}

void line_table_divide(const struct line_table *table, double weight, struct line_use *uses,
		       unsigned count)
{
	enum suspicion strongest = UNTRACKED;
	unsigned first = 0, parts = 0;
	for (unsigned i = 0; i < count; i++) {
		enum suspicion suspicion = suspicion_of(table, &uses[i]);
		if (suspicion > strongest) {
			strongest = suspicion;
			first = i;
			parts = 0;
		}
		uses[i].weight = suspicion == strongest && !(strongest == CONTENDED && parts);
		parts += uses[i].weight > 0;
	}
	for (unsigned i = 0; i < count; i++)
		uses[i].weight *= i < first ? 0 : weight / parts;
}

struct tracked_line *line_table_add(struct line_table *table, const struct line_use *use)
{
	struct tracked_line key = { use->space, use->access.address / CACHE_LINE_BYTES };
	struct tracked_line *line = g_hash_table_lookup(table->lines, &key);
	struct line_use *last = &table->recent[hash_line(&key) % RECENT_USES];
	if (!line && takes_line_from(use, last)) {
		line = add_line(table, &key);
		line->first_seconds = last->seconds - last->interval;
		add_use(line, last);
	}
	if (line) {
		bool was_contended = line->contended;
		add_use(line, use);
		if (line->contended && !was_contended)
			take_from_spread_lines(table, line);
	}
	if (use->access.atomic && !(line && line->contended))
		line = add_spread_use(table, use, last);
	*last = *use;
	return line;
}

struct forgetting {
	struct line_table *table;
	pid_t tid;
};

static bool is_called(const struct line_user *user, pid_t tid)
{
	return (user->retired ? RETIRED_USERS : user->tid) == tid;
}

static gboolean forget_user(void *key, void *value, void *data)
{
	const struct forgetting *forgetting = data;
	struct tracked_line *line = key;
	if (forgetting->tid == RETIRED_USERS)
		line->displaced_weight = 0;
	double kept = line->displaced_weight;
	for (guint i = line->users->len; i-- > 0;) {
		if (is_called(user_at(line, i), forgetting->tid))
			g_array_remove_index_fast(line->users, i);
		else
			kept += user_at(line, i)->weight;
	}
	if (kept < line->weight) {
		line->spinning_weight *= kept / line->weight;
		line->atomic_weight *= kept / line->weight;
		line->weight = kept;
	}
	return !line->users->len && free_line(line, value, forgetting->table);
}

void line_table_forget(struct line_table *table, pid_t tid)
{
	g_hash_table_foreach_remove(table->lines, forget_user, &(struct forgetting){ table, tid });
}

static void retire_user(void *key, void *value G_GNUC_UNUSED, void *tid)
{
	const struct tracked_line *line = key;
	for (guint i = 0; i < line->users->len; i++)
		user_at(line, i)->retired |= user_at(line, i)->tid == GPOINTER_TO_INT(tid);
}

void line_table_retire(struct line_table *table, pid_t tid)
{
	g_hash_table_foreach(table->lines, retire_user, GINT_TO_POINTER(tid));
}

static bool is_still_contended(const struct tracked_line *line)
{
	if (line->spread)
		return line->contended;
	for (guint i = 0; line->contended && i < line->users->len; i++) {
		const struct line_user *user = user_at(line, i);
		if (user->transfers >= LEAST_TRANSFERS && 2 * user->transfers >= user->repeats)
			return true;
	}
	return false;
}

GPtrArray *line_table_contended(const struct line_table *table)
{
	g_autoptr(GPtrArray) lines = sorted_lines(table);
	GPtrArray *contended = g_ptr_array_new();
	for (guint i = 0; i < lines->len; i++) {
		if (is_still_contended(lines->pdata[i]))
			g_ptr_array_add(contended, lines->pdata[i]);
	}
	return contended;
}

/* Where all bytes are shared, they change hands about as often as the line does. */
enum sharing_kind line_kind(const struct tracked_line *line)
{
	if (line->spread)
		return line->changes_of_bytes ? SHARING_TRUE : SHARING_FALSE;
	return 5 * line->changes_of_bytes >= line->changes ? SHARING_TRUE : SHARING_FALSE;
}

bool line_is_surely_used_at_once(const struct tracked_line *line)
{
	if (line->spread)
		return false;
	double threads_at_once = line->busy_seconds / (line->last_seconds - line->first_seconds);
	if (line->atomic_weight > line->weight / 4)
		return true;
	return line->changes >= CONVINCING_CHANGES &&
	       (line_kind(line) == SHARING_FALSE || threads_at_once > 1.2);
}

unsigned line_threads(const struct tracked_line *line)
{
	unsigned count = 0;
	for (guint i = 0; i < line->users->len; i++)
		count += user_at(line, i)->transfers > 0;
	return MAX(count, 2);
}
