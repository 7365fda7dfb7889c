#include "target/family.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/pattern.h"

static void add(struct usage *sum, enum usage_value which, uint64_t more)
{
	usage_set(sum, which, sum->values[which] + more);
}

static void add_reaped_children(struct usage *sum, pid_t pid)
{
	char text[1024];
	unsigned long minor, major, user, system;
	const char *rest = proc_read(pid, 0, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
	/* cminflt, cmajflt, cutime and cstime of proc(5). */
	if (!rest || sscanf(rest, ") %*s %*s %*s %*s %*s %*s %*s %*s %lu %*s %lu %*s %*s %lu %lu",
			    &minor, &major, &user, &system) != 4)
		return;
	uint64_t tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
	add(sum, USAGE_MINOR_FAULTS, minor);
	add(sum, USAGE_MAJOR_FAULTS, major);
	add(sum, USAGE_CPU_NS, (user + system) * tick_ns);
	add(sum, USAGE_SYSTEM_NS, system * tick_ns);
}

static struct usage sum_over(const GArray *tree)
{
	struct usage sum = { 0 };
	for (guint i = 0; i < tree->len; i++) {
		pid_t pid = g_array_index(tree, pid_t, i);
		struct usage own = { 0 };
		if (!proc_process_usage(pid, &own))
			continue;
		proc_process_io(pid, &own);
		for (int which = 0; which < USAGE_VALUES; which++) {
			if (usage_knows(&own, which))
				add(&sum, which, own.values[which]);
		}
		add_reaped_children(&sum, pid);
	}
	return sum;
}

/* A child that is reaped between its parent's reading and its own would be in neither. */
struct usage family_usage(pid_t pid)
{
	const int most_tries = 50;
	for (int tries = 1;; tries++) {
		g_autoptr(GArray) before = proc_tree(pid);
		struct usage sum = sum_over(before);
		g_autoptr(GArray) after = proc_tree(pid);
		if (tries == most_tries ||
		    (after->len >= before->len &&
		     memcmp(before->data, after->data, before->len * sizeof(pid_t)) == 0))
			return sum;
	}
}

bool family_discards_usage(pid_t pid)
{
	static const char label[] = "\nSigIgn:";
	g_autoptr(GArray) tree = proc_tree(pid);
	for (guint i = 0; i < tree->len; i++) {
		char status[4096] = "";
		proc_read(g_array_index(tree, pid_t, i), 0, "status", status, sizeof status);
		const char *mask = strstr(status, label);
		if (mask && g_ascii_strtoull(mask + strlen(label), NULL, 16) >> (SIGCHLD - 1) & 1)
			return true;
	}
	return false;
}

/* Adds the name that /proc/PID/fd gives to each socket that listens. */
static void add_listeners(GHashTable *names, pid_t pid)
{
	/* The state TCP_LISTEN and the flag __SO_ACCEPTCON, and then the inode. */
	static const char tcp[] = "^ *(?:\\S+ +){3}0A +(?:\\S+ +){5}(\\d+)";
	static const char *const tables[][2] = {
		{ "tcp", tcp },
		{ "tcp6", tcp },
		{ "unix", "^(?:\\S+ +){3}00010000 +(?:\\S+ +){2}(\\d+)" }
	};
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_autofree char *path = g_strdup_printf("/proc/%d/net/%s", pid, tables[i][0]);
		g_autofree char *text = NULL;
		g_file_get_contents(path, &text, NULL, NULL);
		g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
		g_autoptr(Pattern) pattern = pattern_compile(tables[i][1], NULL);
		for (char **line = lines; *line; line++) {
			if (!pattern_search(pattern, *line, -1))
				continue;
			g_autofree char *inode = pattern_group(pattern, 1);
			g_hash_table_add(names, g_strdup_printf("socket:[%s]", inode));
		}
	}
}

bool family_listens(pid_t pid)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	add_listeners(names, pid);
	g_autoptr(GArray) tree = proc_tree(pid);
	for (guint i = 0; i < tree->len; i++) {
		g_autofree char *path =
			g_strdup_printf("/proc/%d/fd", g_array_index(tree, pid_t, i));
		g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
		for (const char *fd; folder && (fd = g_dir_read_name(folder));) {
			g_autofree char *link = g_build_filename(path, fd, NULL);
			g_autofree char *name = g_file_read_link(link, NULL);
			if (name && g_hash_table_contains(names, name))
				return true;
		}
	}
	return false;
}

static bool any_thread(pid_t pid, bool (*test)(pid_t pid, pid_t tid, const void *context),
		       const void *context)
{
	g_autoptr(GArray) tree = proc_tree(pid);
	for (guint i = 0; i < tree->len; i++) {
		pid_t member = g_array_index(tree, pid_t, i);
		g_autoptr(GArray) tids = proc_threads(member);
		for (guint j = 0; j < tids->len; j++) {
			if (test(member, g_array_index(tids, pid_t, j), context))
				return true;
		}
	}
	return false;
}

static bool is_active(pid_t pid, pid_t tid, const void *unused G_GNUC_UNUSED)
{
	char text[256];
	const char *rest =
		proc_read(pid, tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
	return rest && (g_str_has_prefix(rest, ") R") || g_str_has_prefix(rest, ") D"));
}

bool family_is_active(pid_t pid)
{
	return any_thread(pid, is_active, NULL);
}

static bool waits_to_read(pid_t pid, pid_t tid, const void *context)
{
	const struct stat *wanted = context;
	char text[64];
	long call;
	unsigned fd;
	if (!proc_read(pid, tid, "syscall", text, sizeof text) ||
	    sscanf(text, "%ld %x", &call, &fd) != 2 ||
	    (call != SYS_read && call != SYS_readv && call != SYS_splice))
		return false;
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/fd/%u", pid, tid, fd);
	struct stat file;
	return stat(path, &file) == 0 && file.st_dev == wanted->st_dev &&
	       file.st_ino == wanted->st_ino;
}

bool family_waits_to_read(pid_t pid, int fd)
{
	struct stat wanted;
	return fstat(fd, &wanted) == 0 && any_thread(pid, waits_to_read, &wanted);
}
