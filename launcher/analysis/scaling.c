/*
 * A run of n threads has n times its window in thread time. Each cause takes a share of that, and a
 * unit of work takes n / speed of it. So with the ideal speed-up I and the real one S, a cause
 * whose share went from b at the baseline to p has cost p I - b S, and the four add up to I - S.
 */
#include "analysis/scaling.h"

#include <math.h>

#include "analysis/finding.h"
#include "analysis/growth.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "analysis/waiting.h"
#include "store/profiles.h"

/* A point, its trees, and the shares of its thread time. */
typedef struct {
	cJSON *point;
	const cJSON *run; /* the typical one: a mean would blame what disturbed a single run */
	struct call_tree *cpu;
	struct call_tree *wait;
	double shares[LOSS_COUNT];
} Account;

static void account_clear(Account *account)
{
	g_clear_pointer(&account->cpu, call_tree_free);
	g_clear_pointer(&account->wait, call_tree_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Account, account_clear)

static double time_of(const Account *account, const char *key)
{
	return json_number(json_get(account->run, "time"), key);
}

/* Thread-seconds in which work was held up: not idling, and not waiting for others to finish. */
static double held_up_seconds(const Account *account)
{
	double coordinating = waiting_of_coordinators(account->run, point_threads(account->point));
	double blocked = waiting_blocked(account->run);
	struct peer_waits waits = waiting_for_peers(account->wait);
	return fmax(0, blocked * (1 - waits.at_barriers) -
			       fmax(blocked * waits.joining, coordinating));
}

/* `least_working` is the share that the work would take at the baseline's cost. */
static void split_thread_time(const cJSON *result, Account *account, double least_working)
{
	double whole = json_point_workers(result, account->point) * run_seconds(account->run);
	double on_cpu = time_of(account, "cpu") / whole;
	/*
	 * OpenMP spins at its barriers for a while: that is waiting too. Its share is that of all
	 * runs together, so it is believed only as far as this run has CPU time to spare.
	 */
	double spinning = fmin(on_cpu * waiting_for_peers(account->cpu).at_barriers,
			       fmax(0, on_cpu - least_working));
	double *shares = account->shares;
	shares[LOSS_CPU_COST] = on_cpu - spinning;
	shares[LOSS_CPU_WAIT] = time_of(account, "runnable") / whole;
	double unused = 1 - shares[LOSS_CPU_COST] - shares[LOSS_CPU_WAIT];
	shares[LOSS_BLOCKING] = fmin(held_up_seconds(account) / whole, fmax(unused, 0));
	shares[LOSS_SERIAL] = unused - shares[LOSS_BLOCKING];
}

static bool load_if_present(const struct folder *folder, const cJSON *point, enum profile_kind kind,
			    struct call_tree **tree, GError **error)
{
	return !profile_exists(point, kind, NULL) ||
	       (*tree = profile_load(folder, point, kind, NULL, error));
}

static bool account_open(Account *account, const struct folder *folder, GError **error)
{
	account->run = json_point_typical_run(account->point);
	bool by_time = !json_text(json_get(account->point, "profile"), "event");
	return (!by_time ||
		load_if_present(folder, account->point, PROFILE_CPU, &account->cpu, error)) &&
	       load_if_present(folder, account->point, PROFILE_WAIT, &account->wait, error);
}

static bool is_complete(const Account *account)
{
	return isfinite(account->shares[LOSS_SERIAL]) && isfinite(time_of(account, "blocked"));
}

static bool compare_functions(const struct folder *folder, const cJSON *result, const Account *base,
			      const Account *account, GError **error)
{
	cJSON *scaling = json_get(account->point, "scaling");
	struct weighed_profile before = { base->cpu, point_cpu_per_work(result, base->point) };
	struct weighed_profile after = { account->cpu, point_cpu_per_work(result, account->point) };
	if (!growth_describe(scaling, before, after, GROWTH_UP))
		return true;
	g_autofree char *label = json_point_label(result, account->point);
	g_autofree char *title =
		g_strdup_printf("%s against %d", label, point_threads(base->point));
	g_autofree char *path =
		point_file_path(result, point_threads(account->point), "difference.svg");
	return growth_draw(scaling, base->cpu, account->cpu, title, folder, path, error);
}

static bool explain_point(const struct folder *folder, const cJSON *result, const Account *base,
			  cJSON *point, GError **error)
{
	g_auto(Account) account = { point };
	if (!account_open(&account, folder, error))
		return false;
	double efficiency = json_number(json_get(point, "summary"), "efficiency");
	split_thread_time(result, &account, base->shares[LOSS_CPU_COST] * efficiency);
	if (!is_complete(base) || !is_complete(&account)) {
		json_unavailable(point, "scaling", "the threads' time was not measured");
		return true;
	}
	double ideal = json_number(json_get(point, "summary"), "ideal");
	double speedup = json_number(json_get(point, "summary"), "speedup");
	cJSON *scaling = json_object(point, "scaling");
	json_set_number(scaling, "lost", ideal - speedup);
	for (int cause = 0; cause < LOSS_COUNT; cause++)
		json_set_number(json_object(scaling, "causes"), cause_keys[cause],
				account.shares[cause] * ideal - base->shares[cause] * speedup);
	waiting_describe_worst(scaling, account.wait);
	if (!compare_functions(folder, result, base, &account, error))
		return false;
	finding_derive(result, base->point, point);
	return true;
}

bool scaling_explain(const struct folder *folder, cJSON *result, GError **error)
{
	g_auto(Account) base = { speedup_baseline(result) };
	if (!account_open(&base, folder, error))
		return false;
	split_thread_time(result, &base, 0);
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		json_set(point, "scaling", cJSON_CreateNull());
		if (base.point && json_number(json_get(point, "summary"), "ideal") > 1 &&
		    !explain_point(folder, result, &base, point, error))
			return false;
	}
	return true;
}
