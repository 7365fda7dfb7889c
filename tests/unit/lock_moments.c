/* What the lock meter concludes from one look at two threads, and a sample of the first. */
#include "base/clock.h"
#include "meters/locks/alone.h"
#include "meters/locks/blame.h"
#include "meters/locks/ended.h"

static const double LOOK_AT = 1, LOOKS_APART = 0.01, SAMPLES_APART = 0.001;

struct scene {
	struct evidence evidence;
	struct look look;
};

/* Thread 1 runs on CPU 0, and was sampled that many seconds after the look. */
static void scene_init(struct scene *scene, struct thread_state second, double sampled_after)
{
	evidence_init(&scene->evidence, NULL);
	scene->evidence.cpus = 2;
	struct thread_state first = { { 1, ACTIVITY_RUNNING },
				      ended_open_account(&scene->evidence, 1) };
	second.doing.tid = 2;
	second.account = ended_open_account(&scene->evidence, 2);
	scene->look = (struct look){ clock_ticks(LOOK_AT), LOOKS_APART,
				     g_array_new(false, false, sizeof(struct thread_state)) };
	g_array_append_val(scene->look.threads, first);
	g_array_append_val(scene->look.threads, second);
	struct recent_sample sample = { clock_ticks(LOOK_AT + sampled_after), SAMPLES_APART,
					first.doing, first.account };
	g_array_append_val(scene->evidence.samples, sample);
}

static void scene_clear(struct scene *scene)
{
	g_array_unref(scene->look.threads);
	evidence_clear(&scene->evidence);
}

static bool is_proven(bool waiter_has_run, double sampled_after)
{
	struct scene scene;
	scene_init(&scene,
		   (struct thread_state){ { .activity = ACTIVITY_OBJECT, .object = 1 },
					  .owner = 1,
					  .has_run = waiter_has_run },
		   sampled_after);
	blame_sleepers(&scene.evidence, &scene.look);
	g_assert_cmpuint(scene.evidence.edges.count, ==, 1);
	bool proven = ((struct edge *)id_set_at(&scene.evidence.edges, 1))->proven > 0;
	scene_clear(&scene);
	return proven;
}

static void only_a_sample_during_the_wait_proves_a_hold(void)
{
	g_assert_true(is_proven(false, -SAMPLES_APART / 2));
	/* The wait may have begun after the sample, or ended before it. */
	g_assert_false(is_proven(true, -SAMPLES_APART / 2));
	g_assert_false(is_proven(false, SAMPLES_APART / 2));
	/* An owner that waits for a CPU may have taken the lock after its last sample. */
	g_assert_false(is_proven(false, -5 * SAMPLES_APART));
}

/* Thread 2 is ready to run on that CPU. Thread 1 has waited for its own for that share of 1 s. */
static unsigned busy_threads(int pinned_cpu, double queued)
{
	struct scene scene;
	scene_init(&scene,
		   (struct thread_state){ { .activity = ACTIVITY_RUNNING },
					  .pinned_cpu = pinned_cpu,
					  .works = true },
		   0);
	struct account *first = account_at(&scene.evidence, 0);
	struct account *second = account_at(&scene.evidence, 1);
	first->inside = second->inside = 1;
	first->sampled = second->sampled = 0.5;
	first->seen_asleep = 0.5 - queued;
	alone_add(&scene.evidence, &scene.look, 0);
	unsigned busy = ((struct company *)id_set_at(&scene.evidence.companies, 1))->busy;
	scene_clear(&scene);
	return busy / COMPANY_STEPS;
}

static void a_thread_that_yields_its_cpu_is_no_company(void)
{
	g_assert_cmpuint(busy_threads(0, 0), ==, 1);
	g_assert_cmpuint(busy_threads(0, 0.4), ==, 2);
	/* On another CPU it may be waiting behind another program. */
	g_assert_cmpuint(busy_threads(1, 0), ==, 2);
	g_assert_cmpuint(busy_threads(-1, 0), ==, 2);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/locks/proven-holds", only_a_sample_during_the_wait_proves_a_hold);
	g_test_add_func("/locks/yielding-threads", a_thread_that_yields_its_cpu_is_no_company);
	return g_test_run();
}
