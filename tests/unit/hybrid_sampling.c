/* The sampler where one CPU refuses the event, as a hybrid CPU's other kind of core does. */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "meters/perf_sampler.h"
#include "perf/open.h"

static int refusing_cpu, refusal;

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	struct perf_event_attr sized = *attr;
	sized.size = sizeof sized;
	errno = attr->sample_period && cpu == refusing_cpu ? refusal : 0;
	return errno ? -1 : (int)syscall(SYS_perf_event_open, &sized, pid, cpu, group, 0);
}

static void only_a_core_that_lacks_the_event_is_passed_over(void)
{
	const struct settings settings = { .frequency = 997, .sample_event = "page-faults" };
	static const int refusals[] = { 0, ENOENT, EINVAL };
	refusing_cpu = sched_getcpu();
	for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
		g_autoptr(GError) error = NULL;
		refusal = refusals[i];
		struct perf_sampler *sampler = perf_sampler_new(&settings, getpid(), &error);
		if (!sampler) {
			g_test_skip(error->message);
			return;
		}
		g_assert_cmpint(perf_sampler_follow(sampler, getpid(), false, NULL), ==,
				refusal != EINVAL);
		g_assert_cmpint(perf_sampler_facts(sampler).cores_lack_event, ==,
				refusal == ENOENT);
		perf_sampler_free(sampler);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/hybrid_sampling/only_a_core_that_lacks_the_event_is_passed_over",
			only_a_core_that_lacks_the_event_is_passed_over);
	return g_test_run();
}
