/* The result folder: what is on disk after each run, and what cannot be made to happen to it. */
#include "synthetic.h"

#include "analysis/derive.h"
#include "store/journal.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void add_sampled_run(const Sweep *sweep, int threads)
{
	sweep_add(sweep, threads, run_of(1, json("{'profile': {'samples': 10}}")),
		  tree_of("main;work", 10), tree_of("main;wait", 5));
}

/* The runs that the folder holds; its profile must hold just as many. */
static int runs_on_disk(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Folder) folder = folder_open(path, &error);
	g_auto(Results) results = { 0 };
	results_load(folder, &results, &error);
	g_assert_no_error(error);
	const struct point *point = results.items[0]->points.items[0];
	g_autoptr(CallTree) tree = profile_load(folder, &point->profile.cpu, &error);
	g_autoptr(GBytes) folded = folder_read(folder, point->profile.cpu.folded, &error);
	g_assert_no_error(error);
	g_autofree char *expected = g_strdup_printf("main;work %u\n", 10 * point->runs.len);
	if (!point->profile.held)
		g_assert_cmpstr(g_bytes_get_data(folded, NULL), ==, expected);
	g_assert_cmpfloat(call_tree_total(tree), ==, point->profile.sampling.samples);
	return (int)point->runs.len;
}

static void assert_files(const char *path, const char *expected)
{
	g_autoptr(Folder) folder = folder_open(path, NULL);
	g_auto(GStrv) names = folder_list(folder, "", NULL);
	g_autofree char *all = g_strjoinv(" ", names + 2);
	g_assert_cmpstr(all, ==, expected);
}

static void assert_refused(const char *arguments, const char *cause)
{
	g_autoptr(GError) error = NULL;
	g_auto(Sweep) sweep = sweep_try(arguments, &error);
	g_assert_null(sweep.store);
	g_assert_nonnull(strstr(error->message, cause));
}

static void every_run_is_on_disk_at_once(void)
{
	g_auto(Sweep) sweep = sweep_open("-o deep/out -t 2 -r 4 true");
	for (int run = 1; run <= 3; run++) {
		add_sampled_run(&sweep, 2);
		g_assert_cmpint(runs_on_disk("deep/out"), ==, run);
	}
	sweep_finish(&sweep);
	g_assert_cmpint(runs_on_disk("deep/out"), ==, 3);
	assert_files(
		"deep/out/true.files",
		"t2-cpu.folded t2-cpu.stacks t2-cpu.svg t2-wait.folded t2-wait.stacks t2-wait.svg");
}

static void a_kill_at_any_moment_leaves_a_consistent_folder(void)
{
	for (int trial = 0; trial < 25; trial++) {
		g_autofree char *path = g_strdup_printf("out-%d", trial);
		int ready[2];
		g_assert_no_errno(pipe(ready));
		pid_t writer = fork();
		if (!writer) {
			Sweep sweep = sweep_open("-o %s -r 2 true", path);
			/* Every other trial starts where the journal does. */
			for (int run = 0; run < (trial % 2 ? 32 : 1); run++)
				add_sampled_run(&sweep, 0);
			close(ready[1]);
			for (;;)
				add_sampled_run(&sweep, 0);
		}
		close(ready[1]);
		g_assert_cmpint(read(ready[0], &(char){ 0 }, 1), ==, 0);
		close(ready[0]);
		g_usleep(137 * trial);
		kill(writer, SIGKILL);
		waitpid(writer, NULL, 0);
		g_assert_cmpint(runs_on_disk(path), >=, trial % 2 ? 32 : 1);
	}
}

static void a_full_disk_keeps_the_last_good_state(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -r 3 true");
	add_sampled_run(&sweep, 0);
	struct rlimit usual;
	getrlimit(RLIMIT_FSIZE, &usual);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 200, usual.rlim_max });
	g_autoptr(GError) error = NULL;
	g_autoptr(CallTree) tree = tree_of("main;work", 10);
	bool added = store_add_run(sweep.store, configuration_of(&sweep), 0, run_of(1, NULL),
				   &(struct run_profiles){ tree }, &error);
	setrlimit(RLIMIT_FSIZE, &usual);
	g_assert_false(added);
	g_assert_nonnull(strstr(error->message, "cannot write out/true.files/"));
	g_assert_cmpint(runs_on_disk("out"), ==, 1);
	g_assert_false(store_finish(sweep.store, NULL));
	g_assert_cmpint(runs_on_disk("out"), ==, 1);
	g_assert_cmpint(result_point(result_of(&sweep), 0)->summary.count, ==, 2);
}

static void a_result_that_cannot_be_replaced_keeps_its_run_in_the_journal(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -r 3 true");
	add_sampled_run(&sweep, 0);
	g_assert_no_errno(rename("out/true.json", "kept"));
	g_assert_no_errno(mkdir("out/true.json", 0777));
	g_autoptr(CallTree) tree = tree_of("main;work", 10);
	g_assert_false(store_add_run(sweep.store, configuration_of(&sweep), 0,
				     run_of(1, json("{'profile': {'samples': 10}}")),
				     &(struct run_profiles){ tree }, NULL));
	g_assert_no_errno(rmdir("out/true.json"));
	g_assert_no_errno(rename("kept", "out/true.json"));
	g_assert_false(g_file_test("out/true.files/after-2-cpu.svg", G_FILE_TEST_EXISTS));
	g_assert_cmpint(runs_on_disk("out"), ==, 2);
}

static const char JOURNAL[] = "out/true.files/journal";

/* Adds runs until the last three are in the journal alone, and returns their number in all. */
static int fill_journal(const Sweep *sweep)
{
	int runs = 0;
	for (int journaled = 0; journaled < 3; runs++) {
		add_sampled_run(sweep, 1);
		journaled = g_file_test(JOURNAL, G_FILE_TEST_EXISTS) ? journaled + 1 : 0;
		g_assert_cmpint(runs, <, 10000);
	}
	return runs;
}

static void readers_and_resuming_take_in_the_journal(void)
{
	Sweep sweep = sweep_open("-o out -t 1,2 -r 20000 true");
	int runs = fill_journal(&sweep);
	g_assert_cmpint(runs, >, 32);
	g_assert_cmpint(runs_on_disk("out"), ==, runs);
	sweep_close(&sweep);
	size_t size;
	g_autofree char *journal = NULL;
	g_assert_true(g_file_get_contents(JOURNAL, &journal, &size, NULL));

	sweep = sweep_open("-o out --resume -t 1,2 -r 20000 true");
	g_assert_false(g_file_test(JOURNAL, G_FILE_TEST_EXISTS));
	g_assert_cmpint(store_run_count(sweep.store, configuration_of(&sweep), 1), ==, runs);
	sweep_finish(&sweep);
	sweep_close(&sweep);
	assert_files(
		"out/true.files",
		"t1-cpu.folded t1-cpu.stacks t1-cpu.svg t1-wait.folded t1-wait.stacks t1-wait.svg");
	/* As after a kill between the writing of the result and the removal of its journal. */
	g_assert_true(g_file_set_contents(JOURNAL, journal, (gssize)size, NULL));
	g_assert_cmpint(runs_on_disk("out"), ==, runs);
}

static void the_journal_holds_new_thread_counts_regions_and_notes(void)
{
	Sweep sweep = sweep_open("-o out -t 1,2 -r 2 true");
	add_sampled_run(&sweep, 1);
	struct journal *journal = journal_new(store_folder(sweep.store), result_of(&sweep));
	g_autoptr(CallTree) tree = tree_of("main;commit", 3);
	g_autoptr(GHashTable) regions = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(regions, "commit", tree);
	g_autoptr(Run) run = run_of(0.5, NULL);
	struct notes notes = { 0 };
	named_number_set(&notes.load_results, "keys", 7);
	for (int number = 1; number <= 2; number++)
		g_assert_true(journal_add_run(journal, 2, number, run,
					      &(struct run_profiles){ tree, .regions = regions }));
	g_assert_true(journal_add_notes(journal, &notes));
	model_clear(notes, &notes);
	journal_free(journal);
	sweep_close(&sweep);

	for (int resumed = 0; resumed < 2; resumed++) {
		g_autoptr(Folder) folder = folder_open("out", NULL);
		g_auto(Results) results = { 0 };
		g_assert_true(results_load(folder, &results, NULL));
		const struct point *point = result_point(results.items[0], 2);
		g_assert_cmpint(point->profile.held, ==, !resumed);
		g_assert_cmpfloat(point->summary.speedup, ==, 2);
		g_assert_cmpfloat(named_number(&results.items[0]->notes.load_results, "keys"), ==,
				  7);
		g_assert_cmpstr(point->profile.hottest.items[0]->place.name, ==, "commit");
		g_autoptr(CallTree) region =
			profile_load(folder, point_profile(point, PROFILE_REGION, "commit"), NULL);
		g_assert_cmpfloat(call_tree_total(region), ==, 6);
		sweep = sweep_open("-o out --resume -t 1,2 -r 2 true");
		sweep_close(&sweep);
	}
}

static void a_journal_cut_anywhere_gives_its_whole_runs(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1 -r 20000 true");
	int runs = fill_journal(&sweep);
	struct stat status;
	g_assert_no_errno(stat(JOURNAL, &status));
	for (off_t size = status.st_size - 1, least = runs; size >= 0; size -= 13) {
		g_assert_no_errno(truncate(JOURNAL, size));
		int found = runs_on_disk("out");
		g_assert_true(found < runs && (found == least || found == least - 1));
		least = found;
	}
	g_assert_true(g_file_set_contents(JOURNAL, "something else\n", -1, NULL));
	g_autoptr(GError) error = NULL;
	g_auto(Results) results = { 0 };
	g_assert_false(results_load(store_folder(sweep.store), &results, &error));
	g_assert_nonnull(strstr(error->message, "journal is damaged"));
}

static double bytes_written(void)
{
	g_autofree char *io = NULL;
	g_file_get_contents("/proc/self/io", &io, NULL, NULL);
	return io ? g_ascii_strtod(strstr(io, "wchar:") + strlen("wchar:"), NULL) : NAN;
}

static void many_runs_are_not_written_many_times(void)
{
	double before = bytes_written();
	if (isnan(before)) {
		g_test_skip("this kernel does not count I/O");
		return;
	}
	g_auto(Sweep) sweep = sweep_open("-o out -r 2000 true");
	for (int run = 0; run < 2000; run++)
		add_sampled_run(&sweep, 0);
	sweep_finish(&sweep);
	struct stat status;
	g_assert_no_errno(stat("out/true.json", &status));
	/* To write it after every run would come to a thousand times its size. */
	g_assert_cmpfloat(bytes_written() - before, <, 100.0 * (double)status.st_size);
	g_assert_cmpint(runs_on_disk("out"), ==, 2000);
}

static void a_long_config_is_kept_once(void)
{
	g_autofree char *comment = g_strnfill(9000, '#');
	g_autofree char *config = g_strconcat("size = [1, 2]\n", comment, NULL);
	g_assert_true(g_file_set_contents("long.toml", config, -1, NULL));
	g_auto(Sweep) sweep = sweep_open("-o out -c long.toml true");
	for (guint i = 2; i-- > 0;)
		g_assert_true(store_add_run(sweep.store, sweep.plan->configurations->pdata[i], 0,
					    run_of(1, NULL), NULL, NULL));
	struct result *const *results = store_results(sweep.store)->items;
	g_assert_cmpstr(results[0]->plan.config_text, ==, config);
	g_assert_null(results[1]->plan.config_text);
	g_assert_cmpstr(results[1]->plan.config_sha256, ==, sweep.plan->config_sha256);
}

static void a_folder_in_use_or_with_results_is_refused(void)
{
	Sweep first = sweep_open("-o out true");
	assert_refused("-o out true", "another shumai-exec is writing");
	add_sampled_run(&first, 0);
	assert_refused("-o out --resume true", "another shumai-exec is writing");
	sweep_close(&first);
	assert_refused("-o out true", "--resume");
	assert_refused("-o out/true.json true", "Not a directory");
}

static void a_folder_that_stays_empty_is_removed(void)
{
	Sweep sweep = sweep_open("-o out true");
	sweep_close(&sweep);
	g_assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
}

static void write_program(const char *text)
{
	g_assert_true(g_file_set_contents_full("program", text, -1, G_FILE_SET_CONTENTS_NONE, 0755,
					       NULL));
}

static void resuming_adds_only_what_is_missing(void)
{
	write_program("#!/bin/sh\n");
	Sweep sweep = sweep_open("-o out --resume -t 1,2 -r 1 ./program");
	add_sampled_run(&sweep, 1);
	sweep_close(&sweep);

	assert_refused("-o out --resume -t 1,4 -r 1 ./program", "\"threads\"");
	assert_refused("-o out --resume -t 1,2 -r 1 ./program more", "command");
	assert_refused("-o out --resume -t 1,2 -r 1 -F 99 ./program", "config differs");
	assert_refused("-o out --resume -t 1,2 -r 1 true", "no longer names it");

	sweep = sweep_open("-o out --resume -t 1,2 -r 1 ./program");
	g_assert_false(store_wants_run(sweep.store, configuration_of(&sweep), 1));
	g_assert_true(store_wants_run(sweep.store, configuration_of(&sweep), 2));
	sweep_close(&sweep);

	sweep = sweep_open("-o out --resume -t 1,2 -r 2 ./program");
	g_assert_true(store_wants_run(sweep.store, configuration_of(&sweep), 1));
	add_sampled_run(&sweep, 1);
	g_assert_cmpstr(text_at(sweep_finish(&sweep), "bench_results.0.profile.svg"), ==,
			"program.files/t1-cpu.svg");
	sweep_close(&sweep);
	g_assert_cmpint(runs_on_disk("out"), ==, 2);

	write_program("#!/bin/sh\nexit 0\n");
	assert_refused("-o out --resume -t 1,2 -r 2 ./program", "binary");
}

static int runs_until_precise(const char *options, double noise, int status)
{
	static int count;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_auto(Sweep) sweep = sweep_open("-o out-%d %s true", count++, options);
	while (store_wants_run(sweep.store, configuration_of(&sweep), 0))
		sweep_add_plain(&sweep, 0, exp(noise * normal_value(random)),
				json("{'status': %d}", status));
	const cJSON *result = sweep_finish(&sweep);
	const struct point *point = result_point(result_of(&sweep), 0);
	double reached = estimate_precision(point_median(point));
	g_assert_cmpint(mentions(at(result, "warnings"), "--budget"), ==, reached > 0.01);
	return (int)point->runs.len;
}

static void precision_repeats_until_tight_or_out_of_time(void)
{
	g_assert_cmpint(runs_until_precise("--precision 1%", 0, 0), ==, 6);
	g_assert_cmpint(runs_until_precise("--precision 1%", 0.03, 0), >, 15);
	g_assert_cmpint(runs_until_precise("--precision 1% -r 2 --budget 0.000001", 0.5, 0), ==, 2);
	g_assert_cmpint(runs_until_precise("--precision 1% -r 2", 0.5, 1), ==, 2);
}

static void planted_links_redirect_no_write(void)
{
	g_assert_no_errno(mkdir("elsewhere", 0777));
	g_auto(Sweep) sweep = sweep_open("-o out true");
	g_assert_no_errno(symlink("../elsewhere", "out/true.files"));
	g_autofree char *log = NULL;
	g_assert_cmpint(store_create_log(sweep.store, configuration_of(&sweep), 0, &log, NULL), ==,
			-1);

	g_assert_no_errno(remove("out/true.files"));
	g_assert_no_errno(mkdir("out/true.files", 0777));
	g_assert_no_errno(symlink("../elsewhere/result", "out/true.json"));
	g_assert_no_errno(symlink("../../elsewhere/graph", "out/true.files/cpu.svg"));
	g_assert_no_errno(symlink("../../elsewhere/log", "out/true.files/run-1.log"));
	g_assert_no_errno(
		close(store_create_log(sweep.store, configuration_of(&sweep), 0, &log, NULL)));
	add_sampled_run(&sweep, 0);
	assert_files("elsewhere", "");
}

static void only_another_users_link_to_the_folder_is_refused(void)
{
	g_assert_no_errno(chmod(".", 0777));
	g_assert_no_errno(mkdir("elsewhere", 0777));
	g_assert_no_errno(symlink("elsewhere", "link"));
	Sweep own = sweep_open("-o link/out true");
	sweep_close(&own);
	if (lchown("link", 65534, 65534) != 0 || geteuid() == 65534) {
		g_test_skip("only root can make a link that is another user's");
		return;
	}
	assert_refused("-o link true", "another user's link");
	assert_refused("-o link/out true", "another user's link");
}

static void reads_stay_inside_the_folder(void)
{
	g_assert_true(g_file_set_contents("outside", "private", -1, NULL));
	g_autoptr(Folder) folder = folder_create("out", NULL);
	g_assert_no_errno(symlink("../outside", "out/link"));
	g_assert_no_errno(symlink("..", "out/up"));
	g_assert_no_errno(mkfifo("out/pipe", 0666));
	g_autofree char *absolute = g_canonicalize_filename("outside", NULL);
	const char *const paths[] = { "../outside", "./../outside", absolute, "link",
				      "up/outside", "pipe",	    "..",     "" };
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_assert_null(folder_read(folder, paths[i], NULL));
		folder_remove(folder, paths[i]);
	}
	g_assert_true(g_file_test("outside", G_FILE_TEST_EXISTS));
}

static void any_region_name_gets_files_of_its_own(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -r 2 true");
	g_autofree char *long_name = g_strnfill(500, 'x');
	char *const names[] = { "../../a", "a/b", "a_b", "A_b", "", "bad\xff", long_name };
	g_autoptr(GHashTable) regions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							      (GDestroyNotify)call_tree_free);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		g_hash_table_insert(regions, names[i], tree_of("main", (double)i + 1));
	for (int run = 0; run < 2; run++)
		g_assert_true(store_add_run(sweep.store, configuration_of(&sweep), 0,
					    run_of(1, NULL),
					    &(struct run_profiles){ .regions = regions }, NULL));
	sweep_finish(&sweep);
	profiles_drop(result_of(&sweep));
	const struct point *point = result_point(result_of(&sweep), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = g_utf8_make_valid(names[i], -1);
		g_autoptr(CallTree) tree =
			profile_load(store_folder(sweep.store),
				     point_profile(point, PROFILE_REGION, name), NULL);
		g_assert_cmpfloat(call_tree_total(tree), ==, 2 * (i + 1));
	}
}

static void runs_without_codes_keep_their_meaning(void)
{
	g_autoptr(Folder) folder = folder_create("out", NULL);
	g_autoptr(cJSON) old = json(
		"{'format': 1, 'config': {'name': 'a'}, 'bench_results': [{'runs': ["
		"{'status': 0, 'warnings': ['up to 11%% only fills a cold cache']}, "
		"{'status': 0, 'warnings': ['up to 12%% only fills a cold cache']}, "
		"{'status': 0, 'failure': 'interrupted'}, {'status': -1}, {'status': '0'}, {}]}]}");
	g_assert_true(folder_write(folder, "a.json", json_print, old, NULL));
	g_auto(Results) results = { 0 };
	g_assert_true(results_load(folder, &results, NULL));
	result_derive(results.items[0], NULL);
	const struct point *point = result_point(results.items[0], 0);
	g_assert_cmpint(point->failed_runs, ==, 3);
	g_assert_cmpint(point_finished_runs(point), ==, 5);
	g_assert_cmpint(results.items[0]->warnings.len, ==, 1);
}

static void only_the_latest_configuration_keeps_its_trees(void)
{
	g_assert_true(g_file_set_contents("two.toml", "size = [1, 2]\n", -1, NULL));
	g_auto(Sweep) sweep = sweep_open("-o out -c two.toml true");
	g_autoptr(CallTree) tree = tree_of("main", 10);
	for (guint i = 0; i < 3; i++)
		g_assert_true(store_add_run(sweep.store, sweep.plan->configurations->pdata[i % 2],
					    0, run_of(1, NULL), &(struct run_profiles){ tree },
					    NULL));
	struct result *const *results = store_results(sweep.store)->items;
	g_assert_cmpfloat(call_tree_total(result_point(results[0], 0)->profile.cpu.tree), ==, 20);
	g_assert_null(result_point(results[1], 0)->profile.cpu.tree);
}

static void damage_is_named(void)
{
	static const char *const cases[][2] = {
		{ "{\n\"format\": 1,\n", "line 3 is not valid JSON" },
		{ "", "not valid JSON" },
		{ "[]", "not a result" },
		{ "{\"format\": 2}", "newer" },
		{ "{\"format\": 1, \"config\": {\"name\": \"a\"}, \"bench_results\": [{}]}",
		  "lacks its runs" },
		{ "\xef\xbb\xbf{\"format\": 1,\r\n\"config\": {\"name\": \"a\"}, "
		  "\"bench_results\": [], \"x\": 1e999}",
		  "out of range" },
	};
	g_autoptr(Folder) folder = folder_create("out", NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_assert_true(g_file_set_contents("out/a.json", cases[i][0], -1, NULL));
		g_auto(Results) results = { 0 };
		g_assert_false(results_load(folder, &results, &error));
		g_assert_true(g_str_has_prefix(error->message, "out/a.json: "));
		g_assert_nonnull(strstr(error->message, cases[i][1]));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("store", every_run_is_on_disk_at_once);
	ADD_TEST("store", a_kill_at_any_moment_leaves_a_consistent_folder);
	ADD_TEST("store", a_full_disk_keeps_the_last_good_state);
	ADD_TEST("store", a_result_that_cannot_be_replaced_keeps_its_run_in_the_journal);
	ADD_TEST("store", readers_and_resuming_take_in_the_journal);
	ADD_TEST("store", the_journal_holds_new_thread_counts_regions_and_notes);
	ADD_TEST("store", a_journal_cut_anywhere_gives_its_whole_runs);
	ADD_TEST("store", many_runs_are_not_written_many_times);
	ADD_TEST("store", a_long_config_is_kept_once);
	ADD_TEST("store", a_folder_in_use_or_with_results_is_refused);
	ADD_TEST("store", a_folder_that_stays_empty_is_removed);
	ADD_TEST("store", resuming_adds_only_what_is_missing);
	ADD_TEST("store", precision_repeats_until_tight_or_out_of_time);
	ADD_TEST("store", planted_links_redirect_no_write);
	ADD_TEST("store", only_another_users_link_to_the_folder_is_refused);
	ADD_TEST("store", reads_stay_inside_the_folder);
	ADD_TEST("store", any_region_name_gets_files_of_its_own);
	ADD_TEST("store", runs_without_codes_keep_their_meaning);
	ADD_TEST("store", only_the_latest_configuration_keeps_its_trees);
	ADD_TEST("store", damage_is_named);
	return g_test_run();
}
