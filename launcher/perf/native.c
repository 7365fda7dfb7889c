#include "perf/native.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <string.h>

#include "perf/pmu.h"

/* Its perf header redefines the kernel's, so this one structure is restated. */
struct encoding_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

#define FUNCTIONS(X)                                                                               \
	X(pfm_initialize)                                                                          \
	X(pfm_strerror)                                                                            \
	X(pfm_find_event)                                                                          \
	X(pfm_get_os_event_encoding)                                                               \
	X(pfm_get_pmu_info)                                                                        \
	X(pfm_get_event_info)                                                                      \
	X(pfm_get_event_attr_info)                                                                 \
	X(pfm_get_event_next)
#define DECLARE(name) __typeof__(name) *(name);
#define RESOLVE(name) found = found && (pfm.name = dlsym(handle, #name));

static struct {
	FUNCTIONS(DECLARE)
} pfm;

/* Relocating the library's tables takes longer than all the rest of our start-up. */
static bool load(void)
{
	void *handle = dlopen("libpfm.so.4", RTLD_NOW);
	bool found = handle;
	FUNCTIONS(RESOLVE)
	if (!found)
		return false;
	/* With other CPUs' tables at hand, their events can be told from typing mistakes. */
	const char *variable = "LIBPFM_ENCODE_INACTIVE";
	bool set_by_user = g_getenv(variable);
	g_setenv(variable, "1", false);
	int status = pfm.pfm_initialize();
	if (!set_by_user)
		g_unsetenv(variable);
	return status == PFM_SUCCESS;
}

static bool loaded(void)
{
	static bool tried, succeeded;
	if (!tried)
		succeeded = load();
	tried = true;
	return succeeded;
}

static bool pmu_info(int pmu, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof *info };
	return pfm.pfm_get_pmu_info(pmu, info) == PFM_SUCCESS;
}

static bool event_info(int index, pfm_event_info_t *info)
{
	*info = (pfm_event_info_t){ .size = sizeof *info };
	return pfm.pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static char *belongs_to(const pfm_pmu_info_t *pmu)
{
	return g_strdup_printf("an event of %s, which libpfm4 does not find here", pmu->desc);
}

static enum native_outcome find_on_other_cpus(const char *name, char **text)
{
	pfm_pmu_info_t pmu;
	for (int id = PFM_PMU_MAX - 1; id > PFM_PMU_NONE; id--) {
		if (!pmu_info(id, &pmu) || pmu.is_present)
			continue;
		g_autofree char *qualified = g_strconcat(pmu.name, "::", name, NULL);
		if (pfm.pfm_find_event(qualified) >= 0) {
			*text = belongs_to(&pmu);
			return NATIVE_ELSEWHERE;
		}
	}
	return NATIVE_UNKNOWN;
}

enum native_outcome native_event_encode(const char *name, struct perf_event_attr *attr, char **text)
{
	if (!loaded())
		return NATIVE_UNKNOWN;
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;
	int index = pfm.pfm_find_event(name);
	if (index == PFM_ERR_NOTFOUND)
		return find_on_other_cpus(name, text);
	bool known = index >= 0 && event_info(index, &event) && pmu_info(event.pmu, &pmu);
	struct perf_event_attr full = { .size = sizeof full };
	struct encoding_request request = { .attr = &full, .size = sizeof request };
	int status = pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
						   &request);
	*attr = (struct perf_event_attr){
		.type = full.type,
		.config = full.config,
		.config1 = full.config1,
		.config2 = full.config2,
		.exclude_user = full.exclude_user,
		.exclude_kernel = full.exclude_kernel,
	};
	if (known && (!pmu.is_present || pmu.type == PFM_PMU_TYPE_UNCORE)) {
		*text = pmu.is_present ? g_strdup(COUNTS_A_SOCKET) : belongs_to(&pmu);
		return NATIVE_ELSEWHERE;
	}
	if (status != PFM_SUCCESS || !known) {
		*text = g_strdup(pfm.pfm_strerror(status));
		return NATIVE_MISTYPED;
	}
	*text = pmu.type == PFM_PMU_TYPE_CORE ? g_strdup(event.desc) : NULL;
	return NATIVE_ENCODED;
}

static void visit_masks(const pfm_event_info_t *event,
			void (*visit)(const char *, const char *, void *), void *data)
{
	bool has_masks = false;
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		g_autofree char *name = g_strconcat(event->name, ":", mask.name, NULL);
		visit(name, mask.desc, data);
		has_masks = true;
	}
	if (!has_masks)
		visit(event->name, event->desc, data);
}

void native_events_visit(void (*visit)(const char *name, const char *description, void *data),
			 void *data)
{
	pfm_pmu_info_t pmu;
	pfm_event_info_t event;
	for (int id = PFM_PMU_NONE; loaded() && id < PFM_PMU_MAX; id++) {
		if (!pmu_info(id, &pmu) || !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0;
		     index = pfm.pfm_get_event_next(index)) {
			if (event_info(index, &event))
				visit_masks(&event, visit, data);
		}
	}
}
