/* Memory bandwidth monitoring for a group of tasks, through the resctrl file system. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/kernel_files.h"
#include "meters/bandwidth/source.h"
#include "meters/bandwidth/tasks.h"
#include "perf/access.h"

#define GROUPS "fs/resctrl/mon_groups"
#define GROUP_PREFIX "shumai-exec-"

struct group {
	char *folder; /* below /sys */
	GStrv domains;
	double last;
	double sum;
};

static void stop(void *state)
{
	struct group *group = state;
	g_autofree char *path = sysfs_path("%s", group->folder);
	rmdir(path);
	g_free(group->folder);
	g_strfreev(group->domains);
	g_free(group);
}
typedef struct group Group;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, stop)

/* The hardware has few groups, and a launcher that was killed could not give its own back. */
static void remove_abandoned_groups(void)
{
	g_auto(GStrv) names = sysfs_list(GROUPS);
	for (char **name = names; *name; name++) {
		guint64 owner;
		if (!g_str_has_prefix(*name, GROUP_PREFIX) ||
		    !g_ascii_string_to_unsigned(*name + strlen(GROUP_PREFIX), 10, 1, INT_MAX,
						&owner, NULL))
			continue;
		g_autofree char *path = sysfs_path(GROUPS "/%s", *name);
		if (kill((pid_t)owner, 0) != 0 && errno == ESRCH)
			rmdir(path);
	}
}

bool resctrl_check(GError **error)
{
	if (!sysfs_exists("fs/resctrl"))
		return ABSENT(error, "this CPU or kernel has no resctrl");
	if (!sysfs_exists("fs/resctrl/info"))
		return FAIL(error, "it is not mounted" REMEDY_FOLLOWS
				   "sudo mount -t resctrl resctrl /sys/fs/resctrl");
	g_autofree char *features = sysfs_read("fs/resctrl/info/L3_MON/mon_features");
	if (!features || !strstr(features, "mbm_total_bytes"))
		return FAIL(error, "this CPU does not monitor bandwidth");
	g_autofree char *groups = sysfs_path(GROUPS);
	if (access(groups, W_OK) != 0)
		return FAIL(error,
			    "this user cannot write to %s" REMEDY_FOLLOWS "sudo shumai-exec ...",
			    groups);
	return true;
}

/* A task is in one group at a time, and taking it would spoil its owner's figures. */
static bool check_unmonitored(pid_t pid, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/cpu_resctrl_groups", pid);
	g_autofree char *text = kernel_file_read(path);
	const char *name = text ? strstr(text, "mon:") : NULL;
	if (name && name[strlen("mon:")])
		return FAIL(error, "the target is in the group %s already", name + strlen("mon:"));
	return true;
}

static bool add_tasks(const struct group *group, const struct meter_context *context,
		      GError **error)
{
	g_autofree char *path = sysfs_path("%s/tasks", group->folder);
	g_autoptr(GArray) tasks = target_tasks(context);
	int file = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	int failure = file < 0 ? errno : 0;
	for (guint i = 0; i < tasks->len && !failure; i++) {
		if (dprintf(file, "%d\n", g_array_index(tasks, pid_t, i)) < 0 && errno != ESRCH)
			failure = errno;
	}
	if (file >= 0)
		close(file);
	if (!failure)
		return true;
	g_autofree char *status = sysfs_read("fs/resctrl/info/last_cmd_status");
	return FAIL(error, "cannot move the target into a group: %s",
		    status && !g_str_equal(status, "ok") ? status : g_strerror(failure));
}

static void *start(const struct meter_context *context, bool asked G_GNUC_UNUSED, GError **error)
{
	if (!resctrl_check(error) || !check_unmonitored(context->pid, error))
		return NULL;
	remove_abandoned_groups();
	g_autoptr(Group) group = g_new0(struct group, 1);
	group->folder = g_strdup_printf(GROUPS "/" GROUP_PREFIX "%d", getpid());
	g_autofree char *path = sysfs_path("%s", group->folder);
	if (mkdir(path, 0755) != 0 && errno != EEXIST) {
		bool exhausted = errno == EBUSY || errno == ENOSPC;
		(void)FAIL(error, "cannot make a group: %s",
			   exhausted ? "all monitoring IDs are in use, or were freed too recently"
				     : g_strerror(errno));
		return NULL;
	}
	group->domains = sysfs_list("%s/mon_data", group->folder);
	return add_tasks(group, context, error) ? g_steal_pointer(&group) : NULL;
}

static bool read_total(const struct group *group, bool ends_interval, double *total, GError **error)
{
	int domains = 0;
	for (char **domain = group->domains; *domain; domain++) {
		if (!g_str_has_prefix(*domain, "mon_L3_"))
			continue;
		g_autofree char *text =
			sysfs_read("%s/mon_data/%s/mbm_total_bytes", group->folder, *domain);
		guint64 bytes = 0;
		/* AMD's counters answer so until the first reading has started them. */
		bool starting = !ends_interval && g_strcmp0(text, "Unavailable") == 0;
		if (starting) {
			g_free(text);
			text = sysfs_read("%s/mon_data/%s/mbm_total_bytes", group->folder, *domain);
		}
		if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &bytes, NULL))
			return FAIL(error, "the counter of %s reads \"%s\"", *domain,
				    text ? text : "");
		*total += (double)bytes;
		domains++;
	}
	return domains || FAIL(error, "the group has no counters");
}

static bool read_group(void *state, bool ends_interval, GError **error)
{
	struct group *group = state;
	double total = 0;
	if (!read_total(group, ends_interval, &total, error))
		return false;
	if (ends_interval && total < group->last)
		return FAIL(error, "its counters were reset inside the window");
	group->sum += ends_interval ? total - group->last : 0;
	group->last = total;
	return true;
}

static bool take(void *state, struct traffic *traffic, GError **error G_GNUC_UNUSED)
{
	struct group *group = state;
	traffic->bytes[TRAFFIC_TOTAL] = group->sum;
	traffic->bias =
		"traffic beyond L3; whether write-backs count depends on the CPU's generation";
	group->sum = 0;
	return true;
}

const struct bandwidth_source resctrl_source = {
	.kind = BANDWIDTH_RESCTRL,
	.start = start,
	.read = read_group,
	.take = take,
	.stop = stop,
};
