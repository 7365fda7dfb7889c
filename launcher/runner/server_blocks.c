#include "runner/server_blocks.h"

#include "target/interrupts.h"

enum {
	/* With fewer, Student's t makes the interval too wide for any verdict. */
	LEAST_BLOCKS = 4,
	MOST_PROFILED_RUNS = 10,
};

/* Neighbouring pairings that one start of a server can serve. */
struct menu {
	struct pairing *items;
	guint count;
};

static struct menu menu_at(const struct contest *contest, guint first)
{
	struct menu menu = { &g_array_index(contest->pairings, struct pairing, first), 1 };
	bool takes_count = contest_configuration(contest, 0, menu.items)->server_takes_count ||
			   contest_configuration(contest, 1, menu.items)->server_takes_count;
	while (!takes_count && first + menu.count < contest->pairings->len &&
	       menu.items[menu.count].configuration == menu.items->configuration)
		menu.count++;
	return menu;
}

/* The servers that are up together: one side's, or both if {side} keeps them apart. */
struct turn {
	struct menu menu;
	int first, sides;
};

/* Returns how many turns it takes to serve the menu on both sides. */
static int plan_turns(const struct contest *contest, struct menu menu, struct turn turns[2])
{
	int first = menu.items->first;
	bool together = contest_configuration(contest, 0, menu.items)->has_side;
	turns[0] = (struct turn){ menu, first, together ? 2 : 1 };
	turns[1] = (struct turn){ menu, !first, 1 };
	return together ? 1 : 2;
}

bool server_blocks_are_needed(const struct contest *contest)
{
	const GPtrArray *configurations = contest->sides[0].plan->configurations;
	for (guint i = 0; i < configurations->len; i++) {
		const struct configuration *configuration = configurations->pdata[i];
		if (configuration->settings.load)
			return true;
	}
	return false;
}

int server_blocks_count(int repeat)
{
	return MIN(repeat, MAX(LEAST_BLOCKS, 2 * (int)(sqrt(repeat) / 2)));
}

/* The counts go up in one round and down in the next, as in a sweep. So do a turn's sides. */
static bool play_round(struct contest *contest, struct turn turn, int round, bool is_warm_up,
		       GError **error)
{
	int runs = (int)turn.menu.count * turn.sides;
	bool sound = true;
	for (int i = 0; sound && i < runs; i++) {
		int place = round % 2 ? runs - 1 - i : i;
		sound = contest_run(contest, turn.first ^ (place % turn.sides),
				    &turn.menu.items[place / turn.sides], is_warm_up, error);
	}
	return sound;
}

static bool warm_up(struct contest *contest, struct turn turn, GError **error)
{
	int rounds = contest_configuration(contest, turn.first, turn.menu.items)->settings.warmup;
	bool sound = true;
	if (contest->progress.due)
		contest->progress.due += rounds * (int)turn.menu.count * turn.sides;
	for (int round = 0; sound && round < rounds; round++)
		sound = play_round(contest, turn, round, true, error);
	return sound;
}

static bool profile_once(struct contest *contest, int side, const struct pairing *pairing,
			 GError **error)
{
	contest->progress.due += contest->progress.due > 0;
	contest->profiling = true;
	bool sound = contest_run(contest, side, pairing, false, error);
	contest->profiling = false;
	return sound;
}

static bool profile(struct contest *contest, struct turn turn, int most, GError **error)
{
	bool sound = true;
	for (int i = 0; i < (int)turn.menu.count * turn.sides; i++) {
		const struct pairing *pairing = &turn.menu.items[i / turn.sides];
		int side = turn.first ^ (i % turn.sides);
		while (sound && !interrupts_seen() &&
		       contest_wants_profiled_run(contest, side, pairing, most))
			sound = profile_once(contest, side, pairing, error);
	}
	return sound;
}

/* Where the number of rounds is still open, this turn settles it for all further ones. */
static bool play_rounds(struct contest *contest, struct turn turn, double seconds, GError **error)
{
	int *rounds = &turn.menu.items->rounds;
	g_autoptr(GTimer) timer = g_timer_new();
	for (int done = 0; (!*rounds || done < *rounds) && !interrupts_seen();) {
		if (!play_round(contest, turn, done++, false, error))
			return false;
		if (!*rounds && g_timer_elapsed(timer, NULL) * (done + 1) / done > seconds)
			*rounds = done;
	}
	return true;
}

static bool end_turn(struct contest *contest, bool sound, GError **error)
{
	return contest_stop_servers(contest, sound ? error : NULL) && sound;
}

/* Each side goes first once in every two blocks, so that a drift of the machine cancels. */
bool server_blocks_play(struct contest *contest, double seconds, GError **error)
{
	int repeat = contest->repeat, block = contest->pass, blocks = server_blocks_count(repeat);
	bool sound = true;
	for (guint next = 0; sound && next < contest->pairings->len;) {
		struct menu menu = menu_at(contest, next);
		struct pairing *head = menu.items;
		double menu_seconds = seconds * menu.count / contest->pairings->len;
		next += menu.count;
		head->first = block % 2 ? g_random_boolean() : !head->first;
		if (repeat)
			head->rounds = repeat / blocks + (block <= repeat % blocks);
		struct turn turns[2];
		for (int i = 0, count = plan_turns(contest, menu, turns); sound && i < count; i++) {
			sound = warm_up(contest, turns[i], error) &&
				(block > 1 ||
				 profile(contest, turns[i], repeat ?: MOST_PROFILED_RUNS, error)) &&
				play_rounds(contest, turns[i], menu_seconds / count, error);
			sound = end_turn(contest, sound, error);
		}
	}
	return sound;
}

bool server_blocks_profile(struct contest *contest, const struct pairing *pairing, int runs,
			   GError **error)
{
	struct pairing only = *pairing;
	bool sound = true;
	for (int side = 0; sound && runs && side < 2; side++) {
		sound = warm_up(contest, (struct turn){ { &only, 1 }, side, 1 }, error);
		for (int run = 0; sound && run < runs; run++)
			sound = profile_once(contest, side, pairing, error);
		sound = end_turn(contest, sound, error);
	}
	return sound;
}
