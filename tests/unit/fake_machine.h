/* A sysfs tree written by the test, and a perf_open that answers as its PMUs would. */
#ifndef TESTS_FAKE_MACHINE_H
#define TESTS_FAKE_MACHINE_H

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "perf/events.h"

#define INTEL(model) "cpu:type:x86,ven0000fam0006mod00" model ":feature:,0000"
#define AMD(family, model) "cpu:type:x86,ven0002fam00" family "mod00" model ":feature:,0000"
#define INTEL_CORE_FORMATS                                                                         \
	"event=config:0-7 umask=config:8-15 inv=config:23 cmask=config:24-31 "                     \
	"offcore_rsp=config1:0-63"

struct opened {
	struct perf_event_attr attr;
	pid_t pid;
	int cpu;
};

static struct {
	char *root;
	GArray *opened;
	/* Gives the errno for an attr, or 0. */
	int (*refuse)(const struct perf_event_attr *attr);
	/* What each counter advances by between two readings; 1,000 counts, unshared, if NULL. */
	struct count (*advance)(const struct perf_event_attr *attr);
	int group_size, largest_group;
	/* A larger group opens, and then never runs, as beside the NMI watchdog. */
	int free_counters;
} fake;

/* From now on the counter reads 0, and so do its times. */
static inline void starve(int counter)
{
	int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	g_assert_no_errno(dup3(zeros, counter, O_CLOEXEC));
	close(zeros);
}

/* The counter is a pipe that holds its next readings. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	fake.group_size = group < 0 ? 1 : fake.group_size + 1;
	errno = fake.group_size > fake.largest_group ? EINVAL : fake.refuse ? fake.refuse(attr) : 0;
	if (errno)
		return -1;
	struct opened opened = { *attr, pid, cpu };
	g_array_append_val(fake.opened, opened);
	struct count step = fake.advance ? fake.advance(attr) : (struct count){ 1000, 100, 100 };
	int ends[2];
	g_assert_no_errno(pipe2(ends, O_CLOEXEC));
	for (uint64_t i = 1; i <= 16; i++) {
		uint64_t reading[] = { i * (uint64_t)step.value, i * (uint64_t)step.enabled,
				       i * (uint64_t)step.running };
		g_assert_no_errno(write(ends[1], reading, sizeof reading));
	}
	close(ends[1]);
	if (fake.group_size > fake.free_counters)
		starve(group < 0 ? ends[0] : group);
	return ends[0];
}

G_GNUC_PRINTF(2, 3) static inline void put(const char *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *relative = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *path = g_build_filename(fake.root, relative, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *line = g_strconcat(text, "\n", NULL);
	g_mkdir_with_parents(folder, 0700);
	unlink(path);
	g_assert_true(
		g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* `pairs` is "NAME=CONTENT NAME=CONTENT". */
static inline void put_each(const char *pmu, const char *folder, const char *pairs)
{
	g_auto(GStrv) each = g_strsplit(pairs, " ", -1);
	for (char **pair = each; *pair; pair++) {
		g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
		put(parts[1], "bus/event_source/devices/%s/%s/%s", pmu, folder, parts[0]);
	}
}

static inline void put_pmu(const char *pmu, const char *files, const char *formats,
			   const char *events)
{
	put_each(pmu, ".", files);
	put_each(pmu, "format", formats);
	put_each(pmu, "events", events);
}

/* A machine with nothing but a CPU: an x86 modalias, or an Arm MIDR. */
static inline void new_machine(const char *cpu)
{
	static int machines;
	g_free(fake.root);
	if (fake.opened)
		g_array_unref(fake.opened);
	fake = (__typeof__(fake)){
		.root = g_strdup_printf("%s/sys%d", g_get_user_cache_dir(), machines++),
		.opened = g_array_new(false, false, sizeof(struct opened)),
		.largest_group = INT_MAX,
		.free_counters = INT_MAX,
	};
	g_setenv("SHUMAI_SYSFS", fake.root, true);
	put(cpu, "devices/system/cpu/%s",
	    g_str_has_prefix(cpu, "cpu:") ? "modalias" : "cpu0/regs/identification/midr_el1");
}

static inline void new_x86_machine(const char *cpu)
{
	new_machine(cpu);
	put_pmu("cpu", "type=4", INTEL_CORE_FORMATS, "mem-stores=event=0xd0,umask=0x82");
}

#define assert_contains(text, part)                                                                \
	g_assert_cmpstr(strstr((text) ? (text) : "", part) ? (part) : (text), ==, part)

static inline const char *reason_for(const cJSON *run, const char *key)
{
	return json_text(json_get(run, "unavailable"), key);
}

#endif
