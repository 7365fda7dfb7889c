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

bool server_blocks_are_needed(const struct contest *contest)
{
	bool has_one_menu = menu_at(contest, 0).count == contest->pairings->len;
	const GPtrArray *configurations = contest->sides[0].plan->configurations;
	for (guint i = 0; i < configurations->len; i++) {
		const struct configuration *configuration = configurations->pdata[i];
		if (configuration->settings.load && !(has_one_menu && configuration->has_side))
			return true;
	}
	return false;
}

int server_blocks_count(int repeat)
{
	return MIN(repeat, MAX(LEAST_BLOCKS, 2 * (int)(sqrt(repeat) / 2)));
}

/* The counts go up in one round and down in the next, as in a sweep. */
static bool play_round(struct contest *contest, int side, struct menu menu, int round,
		       bool is_warm_up, GError **error)
{
	bool sound = true;
	for (guint i = 0; sound && i < menu.count; i++)
		sound = contest_run(contest, side, &menu.items[round % 2 ? menu.count - 1 - i : i],
				    is_warm_up, error);
	return sound;
}

static bool warm_up(struct contest *contest, int side, struct menu menu, GError **error)
{
	int rounds = contest_configuration(contest, side, menu.items)->settings.warmup;
	bool sound = true;
	contest->progress.due += contest->progress.due ? rounds * (int)menu.count : 0;
	for (int round = 0; sound && round < rounds; round++)
		sound = play_round(contest, side, menu, round, true, error);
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

static bool profile(struct contest *contest, int side, struct menu menu, int most, GError **error)
{
	bool sound = true;
	for (guint i = 0; i < menu.count; i++) {
		while (sound && !interrupts_seen() &&
		       contest_wants_profiled_run(contest, side, &menu.items[i], most))
			sound = profile_once(contest, side, &menu.items[i], error);
	}
	return sound;
}

/* Where the number of rounds is still open, this side settles it for all further turns. */
static bool play_rounds(struct contest *contest, int side, struct menu menu, double seconds,
			GError **error)
{
	int *rounds = &menu.items->rounds;
	g_autoptr(GTimer) timer = g_timer_new();
	for (int done = 0; (!*rounds || done < *rounds) && !interrupts_seen();) {
		if (!play_round(contest, side, menu, done++, false, error))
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
		double turn_seconds = seconds / 2 * menu.count / contest->pairings->len;
		next += menu.count;
		head->first = block % 2 ? g_random_boolean() : !head->first;
		if (repeat)
			head->rounds = repeat / blocks + (block <= repeat % blocks);
		for (int turn = 0; sound && turn < 2; turn++) {
			int side = head->first ^ turn;
			sound = warm_up(contest, side, menu, error) &&
				(block > 1 || profile(contest, side, menu,
						      repeat ?: MOST_PROFILED_RUNS, error)) &&
				play_rounds(contest, side, menu, turn_seconds, error);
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
		sound = warm_up(contest, side, (struct menu){ &only, 1 }, error);
		for (int run = 0; sound && run < runs; run++)
			sound = profile_once(contest, side, pairing, error);
		sound = end_turn(contest, sound, error);
	}
	return sound;
}
