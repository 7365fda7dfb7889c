/* The result folder: what is on disk after each run, and what cannot be made to happen to it. */
#include "synthetic.h"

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
	g_autoptr(cJSON) results = results_load(folder, &error);
	g_assert_no_error(error);
	const cJSON *point = at(results, "0.bench_results.0");
	g_autoptr(CallTree) tree = profile_load(folder, point, PROFILE_CPU, NULL, &error);
	g_autoptr(GBytes) folded = folder_read(folder, text_at(point, "profile.folded"), &error);
	g_assert_no_error(error);
	g_autofree char *expected = g_strdup_printf("main;work %d\n", 10 * point_run_count(point));
	g_assert_cmpstr(g_bytes_get_data(folded, NULL), ==, expected);
	g_assert_cmpfloat(call_tree_total(tree), ==, number_at(point, "profile.samples"));
	return point_run_count(point);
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
		g_assert_cmpint(runs_on_disk(path), >=, 1);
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
	sweep_finish(&sweep);
	g_assert_cmpint(runs_on_disk("out"), ==, 1);
}

static void a_result_that_cannot_be_replaced_takes_its_run_back(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1,2 -r 3 true");
	add_sampled_run(&sweep, 1);
	g_assert_no_errno(rename("out/true.json", "kept"));
	g_assert_no_errno(mkdir("out/true.json", 0777));
	g_autoptr(CallTree) tree = tree_of("main;work", 10);
	for (int threads = 1; threads <= 2; threads++)
		g_assert_false(store_add_run(sweep.store, configuration_of(&sweep), threads,
					     run_of(1, NULL), &(struct run_profiles){ tree },
					     NULL));
	g_assert_no_errno(rmdir("out/true.json"));
	g_assert_null(at(sweep_finish(&sweep), "bench_results.1"));
	g_assert_false(g_file_test("out/true.files/t1-after-2-cpu.svg", G_FILE_TEST_EXISTS));
	g_assert_cmpint(runs_on_disk("out"), ==, 1);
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
	double reached = estimate_precision(point_median(at(result, "bench_results.0")));
	g_assert_cmpint(mentions(at(result, "warnings"), "--budget"), ==, reached > 0.01);
	return point_run_count(at(result, "bench_results.0"));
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
	const cJSON *point = at(sweep_finish(&sweep), "bench_results.0");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = g_utf8_make_valid(names[i], -1);
		g_autoptr(CallTree) tree =
			profile_load(store_folder(sweep.store), point, PROFILE_REGION, name, NULL);
		g_assert_cmpfloat(call_tree_total(tree), ==, 2 * (i + 1));
	}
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
		g_assert_null(results_load(folder, &error));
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
	ADD_TEST("store", a_result_that_cannot_be_replaced_takes_its_run_back);
	ADD_TEST("store", a_folder_in_use_or_with_results_is_refused);
	ADD_TEST("store", a_folder_that_stays_empty_is_removed);
	ADD_TEST("store", resuming_adds_only_what_is_missing);
	ADD_TEST("store", precision_repeats_until_tight_or_out_of_time);
	ADD_TEST("store", planted_links_redirect_no_write);
	ADD_TEST("store", only_another_users_link_to_the_folder_is_refused);
	ADD_TEST("store", reads_stay_inside_the_folder);
	ADD_TEST("store", any_region_name_gets_files_of_its_own);
	ADD_TEST("store", damage_is_named);
	return g_test_run();
}
