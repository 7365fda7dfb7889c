#include "target/code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtimes/runtimes.h"
#include "target/moved_code.h"
#include "target/trace/agent_image.h"

#define DELETED " (deleted)"

enum {
	MOST_HELD_NAMESPACES = 16,
	/* Reading a map takes time from the run, so it is put off until descriptors add up. */
	MOST_IDLE_MAPS = 32,
};

/* A process with generated code. What is needed to find its perf map is kept past its end. */
struct jit {
	struct module *module;
	int tmp_fd; /* one of `tmp_folders` */
	pid_t pid, own_pid;
	uid_t owner;
	time_t started;
	bool is_claimed;
	int taken_map;	/* the descriptor of a claimed map that has been unlinked, or -1 */
	bool is_loaded; /* for good: its process has ended */
};

struct code {
	struct symbolizer *symbolizer;
	GHashTable *modules;	 /* by "INODE PATH" */
	GHashTable *mounts;	 /* descriptors, by namespace */
	GHashTable *tmp_folders; /* descriptors, by "DEVICE INODE" */
	GArray *jits;
	unsigned maps_taken;
	struct module *vdso;
	struct timespec started;
};

static char *perf_map_file(const struct jit *jit)
{
	return g_strdup_printf("perf-%d.map", jit->own_pid);
}

/* /tmp is everybody's: only a file that this process's user wrote during its life is believed. */
static int open_perf_map(const struct jit *jit)
{
	g_autofree char *name = perf_map_file(jit);
	int fd = openat(jit->tmp_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;
	if (fd >= 0 && !(fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
			 status.st_uid == jit->owner && status.st_nlink == 1 &&
			 !(status.st_mode & S_IWOTH) && status.st_mtime >= jit->started)) {
		close(fd);
		return -1;
	}
	return fd;
}

static void take_perf_map(struct jit *jit)
{
	int fd = jit->is_claimed ? open_perf_map(jit) : -1;
	if (fd < 0)
		return;
	g_autofree char *name = perf_map_file(jit);
	unlinkat(jit->tmp_fd, name, 0);
	if (jit->taken_map >= 0)
		close(jit->taken_map);
	jit->taken_map = fd;
}

/* For a map that turns out to be the program's own. */
static void give_back_perf_map(const struct jit *jit)
{
	g_autofree char *name = perf_map_file(jit);
	int fd = openat(jit->tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	if (fchown(fd, jit->owner, -1) != 0 ||
	    sendfile(fd, jit->taken_map, &(off_t){ 0 }, INT_MAX) < 0)
		unlinkat(jit->tmp_fd, name, 0);
	close(fd);
}

static void clear_jit(void *data)
{
	struct jit *jit = data;
	take_perf_map(jit);
	if (jit->taken_map >= 0)
		close(jit->taken_map);
}

/* The module must be one of `jits`. */
static struct jit *jit_of(const struct code *code, const struct module *module)
{
	struct jit *jit = &g_array_index(code->jits, struct jit, code->jits->len - 1);
	while (jit->module != module)
		jit--;
	return jit;
}

static void close_held(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

struct code *code_new(struct symbolizer *symbolizer)
{
	struct code *code = g_new0(struct code, 1);
	code->symbolizer = symbolizer;
	code->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	code->mounts = g_hash_table_new_full(NULL, NULL, NULL, close_held);
	code->tmp_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_held);
	code->jits = g_array_new(false, false, sizeof(struct jit));
	g_array_set_clear_func(code->jits, clear_jit);
	clock_gettime(CLOCK_REALTIME_COARSE, &code->started);
	return code;
}

void code_free(struct code *code)
{
	g_hash_table_unref(code->modules);
	g_hash_table_unref(code->mounts);
	g_array_unref(code->jits);
	g_hash_table_unref(code->tmp_folders);
	g_free(code);
}

/*
 * Some stacked file systems show another inode than the one mapped. There the path must do, if it
 * is the target's own and nothing has been put there since the run began.
 */
static int open_if_same(const struct code *code, const char *path, const struct mapping *mapping,
			bool path_is_enough)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	if (status.st_ino != mapping->inode &&
	    !(path_is_enough && status.st_ctim.tv_sec < code->started.tv_sec))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Shared memory has inode numbers of its own, which are as small as those of a file in tmpfs. */
static bool may_be_the_program(const struct mapping *mapping, const char *program)
{
	if (!mapping_is_anonymous(mapping) && !g_str_has_prefix(mapping->path, "/memfd:"))
		return true;
	g_autofree char *path = g_file_read_link(program, NULL);
	return g_strcmp0(path, mapping->path) == 0;
}

int code_open_mapped_file(const struct code *code, pid_t pid, const struct mapping *mapping)
{
	pid = proc_live_id(pid);
	g_autofree char *in_its_root = g_strdup_printf("/proc/%d/root%s", pid, mapping->path);
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *by_address = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						      pid, mapping->start, mapping->end);
	const char *paths[] = { in_its_root, mapping->path, program, by_address };
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (paths[i] == program && !may_be_the_program(mapping, program))
			continue;
		int fd = open_if_same(code, paths[i], mapping, false);
		if (fd >= 0)
			return fd;
	}
	return open_if_same(code, in_its_root, mapping, !g_str_has_suffix(mapping->path, DELETED));
}

static int open_folder_in_root(pid_t pid, const char *folder)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/root%s", proc_live_id(pid), folder);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static struct module *open_module(struct code *code, pid_t pid, const struct mapping *mapping)
{
	/* Only root could open it again. */
	if (agent_image_is(mapping->path)) {
		size_t size;
		const void *image = agent_image(&size);
		return symbolizer_open_image(code->symbolizer, "[shumai-agent]", image, size);
	}
	size_t length = strlen(mapping->path);
	if (g_str_has_suffix(mapping->path, DELETED))
		length -= strlen(DELETED);
	g_autofree char *name = g_strndup(mapping->path, length);
	int fd = code_open_mapped_file(code, pid, mapping);
	if (fd < 0)
		return symbolizer_open_missing(code->symbolizer, name);
	int root_fd = open_folder_in_root(pid, "/");
	struct module *module = symbolizer_open_file(code->symbolizer, fd, name, root_fd);
	if (root_fd >= 0)
		close(root_fd);
	return module;
}

/* The processes that see the same /tmp share one descriptor. */
static int hold_tmp_folder(struct code *code, pid_t pid)
{
	int fd = open_folder_in_root(pid, "/tmp");
	if (fd < 0)
		fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return fd;
	g_autofree char *key =
		g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	void *held;
	if (g_hash_table_lookup_extended(code->tmp_folders, key, NULL, &held)) {
		close(fd);
		return GPOINTER_TO_INT(held);
	}
	g_hash_table_insert(code->tmp_folders, g_steal_pointer(&key), GINT_TO_POINTER(fd));
	return fd;
}

/* A process that has ended already is taken to have shared our view and our user. */
static struct jit describe_jit(struct code *code, pid_t pid)
{
	struct jit jit = { .tmp_fd = hold_tmp_folder(code, pid),
			   .pid = pid,
			   .own_pid = pid,
			   .owner = geteuid(),
			   .started = code->started.tv_sec,
			   .taken_map = -1 };
	char status[4096];
	if (!proc_read(pid, 0, "status", status, sizeof status))
		return jit;
	const char *users = strstr(status, "\nUid:");
	if (users) {
		text_next_number(&users);
		jit.owner = (uid_t)text_next_number(&users);
	}
	pid_t inner = proc_innermost_id(status, "\nNStgid:");
	jit.own_pid = inner ? inner : pid;
	jit.started = MIN(jit.started, proc_start_time(pid));
	return jit;
}

static bool has_own_jit(const struct code *code, const struct process *process)
{
	return process->jit && jit_of(code, process->jit)->pid == process->pid;
}

static struct module *jit_module(struct code *code, struct process *process)
{
	if (has_own_jit(code, process))
		return process->jit;
	struct jit jit = describe_jit(code, process->pid);
	jit.module = process->jit = symbolizer_open_jit(code->symbolizer);
	g_array_append_val(code->jits, jit);
	return jit.module;
}

/* Every 64-bit process has the same vdso, so the launcher reads its own. */
static struct module *vdso_module(struct code *code, const struct mapping *mapping)
{
	const void *image = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT
	if (!image || mapping->start <= UINT32_MAX)
		return symbolizer_open_missing(code->symbolizer, mapping->path);
	if (!code->vdso)
		code->vdso = symbolizer_open_image(code->symbolizer, mapping->path, image,
						   mapping->end - mapping->start);
	return code->vdso;
}

/* A container's mounts would vanish with its last process, before debug files on them are read. */
static void keep_mounts(struct code *code, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/mnt", proc_live_id(pid));
	struct stat status;
	if (stat(path, &status) == 0 && g_hash_table_size(code->mounts) < MOST_HELD_NAMESPACES &&
	    !g_hash_table_contains(code->mounts, GSIZE_TO_POINTER(status.st_ino)))
		g_hash_table_insert(code->mounts, GSIZE_TO_POINTER(status.st_ino),
				    GINT_TO_POINTER(open(path, O_RDONLY | O_CLOEXEC)));
}

struct module *code_module(struct code *code, struct process *process,
			   const struct mapping *mapping)
{
	if (g_str_equal(mapping->path, "[vdso]"))
		return vdso_module(code, mapping);
	if (mapping_is_anonymous(mapping))
		return jit_module(code, process);
	g_autofree char *key = g_strdup_printf("%" PRIu64 " %s", mapping->inode, mapping->path);
	struct module *module = g_hash_table_lookup(code->modules, key);
	if (!module || module_was_overwritten(module)) {
		keep_mounts(code, process->pid);
		module = open_module(code, process->pid, mapping);
		g_hash_table_insert(code->modules, g_steal_pointer(&key), module);
	}
	return module;
}

static void map_one(struct code *code, struct process *process, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end || g_str_equal(mapping->path, "[vsyscall]"))
		return;
	struct module *module = code_module(code, process, mapping);
	address_space_map(process->space, mapping->start, mapping->end, mapping->offset, module);
	if (strstr(mapping->path, "/" PRELOAD_LIBRARY))
		process->agent_module = module;
}

struct owner {
	const struct code *code;
	pid_t pid;
};

static int open_for_owner(void *context, const struct mapping *mapping)
{
	const struct owner *owner = context;
	return code_open_mapped_file(owner->code, owner->pid, mapping);
}

static void map_moved_code(struct code *code, struct process *process, const GArray *mappings)
{
	g_autoptr(GArray) moved =
		moved_code_find(mappings, open_for_owner, &(struct owner){ code, process->pid });
	for (guint i = 0; i < moved->len; i++)
		map_one(code, process, &g_array_index(moved, struct mapping, i));
}

static bool covers_a_file(const struct code *code, struct process *process, uint64_t address)
{
	return address_space_covers(process->space, address) &&
	       symbolizer_module_of(code->symbolizer, address_space_locate(process->space, address,
									   false)) != process->jit;
}

void code_map(struct code *code, struct process *process, const struct mapping *mapping)
{
	bool may_be_moved =
		mapping_is_anonymous(mapping) && covers_a_file(code, process, mapping->start);
	map_one(code, process, mapping);
	g_autoptr(GArray) mappings = may_be_moved ? proc_mappings(process->pid) : NULL;
	if (mappings)
		map_moved_code(code, process, mappings);
}

void code_forget(struct code *code, struct process *process)
{
	/* A perf map that appears from now on is the next program's. */
	if (has_own_jit(code, process)) {
		struct jit *jit = jit_of(code, process->jit);
		take_perf_map(jit);
		jit->is_claimed = false;
	}
	address_space_free(process->space);
	process->space = address_space_new(code->symbolizer);
	process->jit = NULL;
	process->mappings_hash = 0;
	process->agent_table = 0;
	process->takes_snapshot_signal = false;
}

bool code_reread(struct code *code, struct process *process, uint64_t now)
{
	g_autoptr(GArray) mappings = proc_mappings(process_live_id(process));
	process->mappings_read = now;
	guint hash = 1;
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->executable)
			hash = hash * 31 + ((mapping->start ^ mapping->end << 7) >> 12) +
			       mapping->inode;
	}
	if (!mappings || hash == process->mappings_hash)
		return false;
	process->mappings_hash = hash;
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->executable)
			map_one(code, process, mapping);
	}
	map_moved_code(code, process, mappings);
	return true;
}

GPtrArray *code_module_names(const struct code *code)
{
	GPtrArray *names = g_ptr_array_new();
	g_autoptr(GList) keys = g_hash_table_get_keys(code->modules);
	for (const GList *key = keys; key; key = key->next) {
		char *slash = strrchr(key->data, '/');
		if (slash)
			g_ptr_array_add(names, slash + 1);
	}
	return names;
}

void code_claim_perf_map(struct code *code, struct process *process, bool is_ours)
{
	struct jit *jit = jit_of(code, jit_module(code, process));
	if (!is_ours && jit->taken_map >= 0)
		give_back_perf_map(jit);
	jit->is_claimed = is_ours;
}

static bool load_perf_map(const struct jit *jit)
{
	int fd = open_perf_map(jit);
	if (fd < 0 && jit->taken_map >= 0 && lseek(jit->taken_map, 0, SEEK_SET) == 0)
		fd = fcntl(jit->taken_map, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		module_set_perf_map(jit->module, fd, runtimes_read_name);
	return fd >= 0;
}

/* A target may start thousands of runtimes, one after another. */
static void close_maps_of_the_ended(struct code *code)
{
	for (guint i = 0; i < code->jits->len; i++) {
		struct jit *jit = &g_array_index(code->jits, struct jit, i);
		if (jit->taken_map < 0 || proc_is_running(jit->pid))
			continue;
		take_perf_map(jit);
		jit->is_loaded = load_perf_map(jit);
		jit->is_claimed = false;
		close(jit->taken_map);
		jit->taken_map = -1;
	}
}

void code_take_perf_maps(struct code *code)
{
	for (guint i = 0; i < code->jits->len; i++) {
		struct jit *jit = &g_array_index(code->jits, struct jit, i);
		if (jit->taken_map >= 0)
			continue;
		take_perf_map(jit);
		if (jit->taken_map >= 0 && ++code->maps_taken % MOST_IDLE_MAPS == 0)
			close_maps_of_the_ended(code);
	}
}

bool code_load_perf_maps(struct code *code)
{
	bool found = false;
	code_take_perf_maps(code);
	for (guint i = 0; i < code->jits->len; i++) {
		const struct jit *jit = &g_array_index(code->jits, struct jit, i);
		found |= jit->is_loaded || load_perf_map(jit);
	}
	return found;
}
