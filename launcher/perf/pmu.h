/* The PMUs that the kernel describes in sysfs, and how their events are encoded. */
#ifndef PERF_PMU_H
#define PERF_PMU_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#define NO_PMU "this machine has no PMU (most virtual machines hide it)"
#define COUNTS_A_SOCKET                                                                            \
	"it counts a whole socket, not threads; memory traffic comes with --bandwidth"

GStrv pmu_names(void);
/* The PMUs inside the cores: none in most virtual machines, several on a hybrid CPU. */
GStrv pmu_core_names(void);

/* The number for perf_event_attr's `type`; -1 if there is no such PMU. */
int pmu_type(const char *pmu);
/* For a PMU that counts a whole socket, the CPUs (of int) to open it on; otherwise NULL. */
GArray *pmu_socket_cpus(const char *pmu);
/* For one kind of core's PMU, its CPUs (of int); NULL if sysfs lists none. */
GArray *pmu_core_cpus(const char *pmu);

GStrv pmu_event_names(const char *pmu);
bool pmu_has_event(const char *pmu, const char *event);
/* Whether any core's PMU lists it. On Arm an event that is not listed opens, and stays at 0. */
bool pmu_cores_have_event(const char *event);

/*
 * Sets the type and configs from terms as perf takes them: "event=0x3c,inv", "cas_count_read".
 * `scale` receives what a named event's count is to be multiplied by, and `unit` its unit or NULL.
 * Either may be NULL.
 */
bool pmu_encode(const char *pmu, const char *terms, struct perf_event_attr *attr, double *scale,
		char **unit, GError **error);

#endif
