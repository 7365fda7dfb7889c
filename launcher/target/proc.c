#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/kernel_files.h"

enum {
	PATH_SIZE = 64,
	TEXT_SIZE = 4096,
	/* Fields of `stat`, counted from the one after the name. */
	STAT_PARENT = 1,
	STAT_MINOR_FAULTS = 7,
	STAT_MAJOR_FAULTS = 9,
	STAT_USER_TICKS = 11,
	STAT_SYSTEM_TICKS = 12,
	STAT_START_TICKS = 19,
	STAT_FIELDS,
	STAT_TICK_NS = 10000000,
};

static const char *path_of(char path[PATH_SIZE], pid_t pid, pid_t tid, const char *file)
{
	if (tid)
		snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", pid, tid, file);
	else
		snprintf(path, PATH_SIZE, "/proc/%d/%s", pid, file);
	return path;
}

bool proc_read(pid_t pid, pid_t tid, const char *file, char *text, size_t size)
{
	char path[PATH_SIZE];
	return kernel_file_start(path_of(path, pid, tid, file), text, size);
}

int proc_open(pid_t pid, pid_t tid, const char *file)
{
	char path[PATH_SIZE];
	return open(path_of(path, pid, tid, file), O_RDONLY | O_CLOEXEC);
}

static char *read_whole(pid_t pid, pid_t tid, const char *file)
{
	char path[PATH_SIZE];
	return kernel_file_read(path_of(path, pid, tid, file));
}

GArray *proc_threads(pid_t pid)
{
	char path[PATH_SIZE];
	GArray *tids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GDir) folder = g_dir_open(path_of(path, pid, 0, "task"), 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		pid_t tid = (pid_t)text_next_number(&name);
		g_array_append_val(tids, tid);
	}
	return tids;
}

GArray *proc_children(pid_t pid, pid_t tid)
{
	GArray *pids = g_array_new(false, false, sizeof(pid_t));
	g_autofree char *list = read_whole(pid, tid, "children");
	const char *rest = list ? list : "";
	for (pid_t child; (child = (pid_t)text_next_number(&rest));)
		g_array_append_val(pids, child);
	return pids;
}

GArray *proc_tree(pid_t pid)
{
	GArray *tree = g_array_new(false, false, sizeof(pid_t));
	g_array_append_val(tree, pid);
	for (guint next = 0; next < tree->len; next++) {
		pid_t parent = g_array_index(tree, pid_t, next);
		g_autoptr(GArray) tids = proc_threads(parent);
		for (guint i = 0; i < tids->len; i++) {
			g_autoptr(GArray) children =
				proc_children(parent, g_array_index(tids, pid_t, i));
			g_array_append_vals(tree, children->data, children->len);
		}
	}
	return tree;
}

void proc_signal_tree(pid_t pid, int signal_number)
{
	g_autoptr(GArray) tree = proc_tree(pid);
	for (guint i = 0; i < tree->len; i++) {
		kill(g_array_index(tree, pid_t, i), signal_number);
		kill(g_array_index(tree, pid_t, i), SIGCONT);
	}
}

/* A thread that has ended has no memory, and so a size of 0. */
bool proc_thread_is_running(pid_t tid)
{
	char text[PATH_SIZE];
	return proc_read(tid, 0, "statm", text, sizeof text) && text[0] != '0';
}

static pid_t running_thread(pid_t pid)
{
	if (proc_thread_is_running(pid))
		return pid;
	g_autoptr(GArray) tids = proc_threads(pid);
	for (guint i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		if (tid != pid && proc_thread_is_running(tid))
			return tid;
	}
	return 0;
}

bool proc_is_running(pid_t pid)
{
	return running_thread(pid) != 0;
}

pid_t proc_live_id(pid_t pid)
{
	return running_thread(pid) ?: pid;
}

/* The name is in parentheses and may hold any character, so the fields follow the last one. */
static bool read_stat(pid_t pid, pid_t tid, uint64_t fields[STAT_FIELDS], char *name)
{
	char text[TEXT_SIZE];
	if (!proc_read(pid, tid, "stat", text, sizeof text))
		return false;
	char *name_start = strchr(text, '('), *name_end = strrchr(text, ')');
	if (!name_start || !name_end || strlen(name_end) < 4)
		return false;
	*name_end = '\0';
	if (name)
		g_strlcpy(name, name_start + 1, TASK_NAME_SIZE);
	const char *rest = name_end + 3;
	for (int field = STAT_PARENT; field < STAT_FIELDS; field++)
		fields[field] = text_next_number(&rest);
	return true;
}

pid_t proc_parent(pid_t pid)
{
	uint64_t fields[STAT_FIELDS];
	return read_stat(pid, 0, fields, NULL) ? (pid_t)fields[STAT_PARENT] : 0;
}

pid_t proc_innermost_id(const char *status, const char *label)
{
	const char *line = strstr(status, label), *end = line ? strchr(line + 1, '\n') : NULL;
	if (!end)
		return 0;
	const char *last = memrchr(line, '\t', end - line);
	return last && last != line + strlen(label) ? (pid_t)text_next_number(&last) : 0;
}

time_t proc_start_time(pid_t pid)
{
	uint64_t fields[STAT_FIELDS];
	struct timespec uptime;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	time_t now = time(NULL);
	if (!read_stat(pid, 0, fields, NULL))
		return now;
	return now - uptime.tv_sec +
	       (time_t)(fields[STAT_START_TICKS] * STAT_TICK_NS / 1000000000) - 1;
}

bool proc_thread_exists(pid_t pid, pid_t tid)
{
	return tgkill(pid, tid, 0) == 0 || errno == EPERM;
}

static bool usage_from_stat(pid_t pid, pid_t tid, struct usage *usage, char *name)
{
	uint64_t fields[STAT_FIELDS];
	if (!read_stat(pid, tid, fields, name))
		return false;
	usage_set(usage, USAGE_MINOR_FAULTS, fields[STAT_MINOR_FAULTS]);
	usage_set(usage, USAGE_MAJOR_FAULTS, fields[STAT_MAJOR_FAULTS]);
	usage_set(usage, USAGE_SYSTEM_NS, fields[STAT_SYSTEM_TICKS] * STAT_TICK_NS);
	usage_set(usage, USAGE_CPU_NS,
		  (fields[STAT_USER_TICKS] + fields[STAT_SYSTEM_TICKS]) * STAT_TICK_NS);
	return true;
}

static void usage_from_switches(pid_t pid, pid_t tid, struct usage *usage)
{
	char text[TEXT_SIZE];
	uint64_t voluntary, forced;
	if (proc_read(pid, tid, "sched", text, sizeof text)) {
		usage_from_sched(usage, text);
		usage_from_label(usage, USAGE_SWITCHES, text, "nr_switches");
	} else if (proc_read(pid, tid, "status", text, sizeof text) &&
		   text_labelled_number(text, "voluntary_ctxt_switches", &voluntary) &&
		   text_labelled_number(text, "nonvoluntary_ctxt_switches", &forced)) {
		usage_set(usage, USAGE_SWITCHES, voluntary + forced);
	}
}

static void usage_from_io_file(pid_t pid, pid_t tid, struct usage *usage)
{
	char text[TEXT_SIZE];
	if (!proc_read(pid, tid, "io", text, sizeof text))
		return;
	usage_from_io(usage, text);
	usage_from_label(usage, USAGE_DISK_READ, text, "read_bytes:");
	usage_from_label(usage, USAGE_DISK_WRITTEN, text, "write_bytes:");
}

bool proc_thread_usage(pid_t pid, pid_t tid, struct usage *usage, char name[TASK_NAME_SIZE])
{
	char text[PATH_SIZE];
	struct usage fresh = { .known = 0 };
	const char *schedstat = proc_read(pid, tid, "schedstat", text, sizeof text) ? text : "";
	usage_from_schedstat(&fresh, schedstat);
	uint64_t cpu_ns = schedstat_parse(schedstat).cpu_ns;
	if (cpu_ns && cpu_ns == usage->values[USAGE_CPU_NS] &&
	    fresh.values[USAGE_RUNNABLE_NS] == usage->values[USAGE_RUNNABLE_NS])
		return true;
	if (!usage_from_stat(pid, tid, &fresh, name))
		return false;
	if (cpu_ns)
		usage_set(&fresh, USAGE_CPU_NS, cpu_ns);
	usage_from_switches(pid, tid, &fresh);
	usage_from_io_file(pid, tid, &fresh);
	*usage = fresh;
	return true;
}

bool proc_process_usage(pid_t pid, struct usage *usage)
{
	clockid_t clock;
	struct timespec cpu;
	usage->known = 0;
	if (!usage_from_stat(pid, 0, usage, NULL))
		return false;
	if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &cpu) == 0)
		usage_set(usage, USAGE_CPU_NS, cpu.tv_sec * UINT64_C(1000000000) + cpu.tv_nsec);
	return true;
}

void proc_process_io(pid_t pid, struct usage *usage)
{
	usage_from_io_file(pid, 0, usage);
}

bool resident_parse(const char *status, struct resident *resident)
{
	uint64_t now, anonymous, peak, huge = 0;
	if (!text_labelled_number(status, "VmRSS:", &now) ||
	    !text_labelled_number(status, "RssAnon:", &anonymous) ||
	    !text_labelled_number(status, "VmHWM:", &peak))
		return false;
	/* The kernel leaves explicit huge pages, such as a database's buffers, out of the others.
	 */
	text_labelled_number(status, "HugetlbPages:", &huge);
	*resident = (struct resident){ (now + huge) * 1024, MIN(anonymous, now) * 1024,
				       MAX(peak, now + huge) * 1024 };
	return true;
}

bool proc_memory(pid_t pid, struct resident *resident)
{
	char text[TEXT_SIZE];
	return proc_read(pid, 0, "status", text, sizeof text) && resident_parse(text, resident);
}

bool mapping_is_anonymous(const struct mapping *mapping)
{
	const char *path = mapping->path;
	return path[0] != '/' || g_str_has_prefix(path, "//anon") ||
	       g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/anon_hugepage") ||
	       g_str_has_prefix(path, "/SYSV");
}

static void clear_mapping(void *mapping)
{
	g_free(((struct mapping *)mapping)->path);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE   PATH" */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	mapping->start = g_ascii_strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	mapping->end = g_ascii_strtoull(line + 1, &line, 16);
	if (strlen(line) < sizeof " rwxp")
		return false;
	mapping->executable = line[3] == 'x';
	mapping->shared = line[4] == 's';
	mapping->offset = g_ascii_strtoull(line + sizeof " rwxp", &line, 16);
	line = *line ? strchr(line + 1, ' ') : NULL;
	if (!line)
		return false;
	mapping->inode = g_ascii_strtoull(line, &line, 10);
	mapping->path = g_strdup(line + strspn(line, " "));
	return true;
}

GArray *proc_mappings(pid_t pid)
{
	g_autofree char *text = read_whole(proc_live_id(pid), 0, "maps");
	if (!text || !*text)
		return NULL;
	GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
	g_array_set_clear_func(mappings, clear_mapping);
	char *rest = text;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mapping mapping;
		if (parse_mapping(line, &mapping))
			g_array_append_val(mappings, mapping);
	}
	return mappings;
}
