#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define DRAFT ".draft-"

struct folder {
	char *path;
	int fd;
	bool made;
};

/* The folder that holds a file, and the file's name there. */
typedef struct {
	int fd;
	const char *name;
} Place;

static void close_keeping_errno(int fd)
{
	int cause = errno;
	if (fd >= 0)
		close(fd);
	errno = cause;
}

static void place_clear(Place *place)
{
	close_keeping_errno(place->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static bool fail_on_file(const struct folder *folder, const char *verb, const char *relative,
			 GError **error)
{
	const char *cause = g_strerror(errno);
	if (errno == ELOOP)
		cause = "it is a link, and none is followed in a result folder";
	else if (errno == EXDEV)
		cause = "it is not a plain file within the result folder";
	else if (errno == EUSERS)
		cause = "its folder is another user's";
	return FAIL(error, "cannot %s %s/%s: %s", verb, folder->path, relative, cause);
}

/*
 * The kernel's fs.protected_symlinks rule: in a folder that has one of these mode bits, an entry is
 * trusted only if it is ours, root's or that of the folder's owner.
 */
static bool is_foreign(int parent, const char *name, mode_t shared)
{
	struct stat entry;
	struct stat holder;
	if (fstatat(parent, name, &entry, AT_SYMLINK_NOFOLLOW) != 0 || fstat(parent, &holder) != 0)
		return true;
	return (holder.st_mode & shared) && entry.st_uid != 0 && entry.st_uid != geteuid() &&
	       entry.st_uid != holder.st_uid;
}

/* Opens one component of the path that the user gave. ELOOP: it is another user's link. */
static int enter(int parent, const char *name)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	int fd = openat(parent, name, flags | O_NOFOLLOW);
	if (fd >= 0 || errno != ENOTDIR)
		return fd;
	if (!is_foreign(parent, name, S_IWGRP | S_IWOTH))
		return openat(parent, name, flags);
	errno = ELOOP;
	return -1;
}

static int walk(struct folder *folder, bool make)
{
	g_auto(GStrv) names = g_strsplit(folder->path, "/", -1);
	int fd = open(folder->path[0] == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
	for (char **name = names; *name && fd >= 0; name++) {
		if (!**name)
			continue;
		int next = enter(fd, *name);
		if (next < 0 && errno == ENOENT && make) {
			folder->made = mkdirat(fd, *name, 0777) == 0;
			if (folder->made || errno == EEXIST)
				next = enter(fd, *name);
		}
		close_keeping_errno(fd);
		fd = next;
	}
	int readable = fd < 0 ? -1 : openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	close_keeping_errno(fd);
	return readable;
}

static struct folder *folder_new(const char *path, bool make, GError **error)
{
	g_autoptr(Folder) folder = g_new0(struct folder, 1);
	folder->path = g_strdup(path);
	folder->fd = walk(folder, make);
	if (folder->fd >= 0)
		return g_steal_pointer(&folder);
	(void)FAIL(error, "cannot %s the folder %s: %s", make ? "make" : "open", path,
		   errno == ELOOP ? "the path leads through another user's link"
				  : g_strerror(errno));
	return NULL;
}

struct folder *folder_open(const char *path, GError **error)
{
	return folder_new(path, false, error);
}

static int create_anew(const Place *place, const char *name)
{
	if (place->fd < 0)
		return -1;
	return openat(place->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static char *draft_name(void)
{
	return g_strdup_printf(DRAFT "%08x", g_random_int());
}

/* A trial write, since no other call reports a full disk or a spent quota. */
static bool takes_a_byte(const struct folder *folder)
{
	g_autofree char *draft = draft_name();
	int fd = create_anew(&(Place){ folder->fd }, draft);
	if (fd < 0)
		return false;
	bool written = write(fd, "", 1) == 1;
	int cause = errno;
	close(fd);
	unlinkat(folder->fd, draft, 0);
	errno = cause;
	return written;
}

static bool claim(struct folder *folder, GError **error)
{
	if (!takes_a_byte(folder))
		return FAIL(error,
			    "cannot write to the folder %s: %s; choose another with --output",
			    folder->path, g_strerror(errno));
	/* Some cluster file systems have no locks, which is no reason to refuse them. */
	bool is_locked = flock(folder->fd, LOCK_EX | LOCK_NB) == 0;
	if (is_locked)
		folder_remove_leftovers(folder, ".", NULL);
	if (is_locked || errno != EWOULDBLOCK)
		return true;
	folder->made = false;
	return FAIL(error,
		    "another shumai-exec is writing to %s; choose another folder with --output",
		    folder->path);
}

struct folder *folder_create(const char *path, GError **error)
{
	g_autoptr(Folder) folder = folder_new(path, true, error);
	return folder && claim(folder, error) ? g_steal_pointer(&folder) : NULL;
}

void folder_free(struct folder *folder)
{
	if (folder->made)
		rmdir(folder->path);
	close_keeping_errno(folder->fd);
	g_free(folder->path);
	g_free(folder);
}

const char *folder_path(const struct folder *folder)
{
	return folder->path;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv folder_list(const struct folder *folder, const char *suffix, GError **error)
{
	struct dirent **entries;
	int count = scandirat(folder->fd, ".", &entries, NULL, NULL);
	if (count < 0) {
		fail_on_file(folder, "list", "", error);
		return NULL;
	}
	GPtrArray *names = g_ptr_array_new();
	for (int i = 0; i < count; i++) {
		if (g_str_has_suffix(entries[i]->d_name, suffix))
			g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	g_ptr_array_sort(names, by_name);
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, false);
}

/* In a sticky folder such as /tmp, only the owner of a folder within could swap our files. */
static bool make_subfolder(int parent, const char *name)
{
	if (mkdirat(parent, name, 0777) == 0)
		return true;
	if (errno != EEXIST)
		return false;
	bool foreign = is_foreign(parent, name, S_ISVTX);
	errno = EUSERS;
	return !foreign;
}

/* EXDEV: the path would leave the folder. */
static Place locate(const struct folder *folder, const char *relative, bool make)
{
	Place place = { fcntl(folder->fd, F_DUPFD_CLOEXEC, 0), relative };
	const char *slash;
	while (place.fd >= 0 && (slash = strchr(place.name, '/'))) {
		g_autofree char *name = g_strndup(place.name, slash - place.name);
		int next = -1;
		if (!*name || g_str_equal(name, ".."))
			errno = EXDEV;
		else if (!make || make_subfolder(place.fd, name))
			next = openat(place.fd, name,
				      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		close_keeping_errno(place.fd);
		place = (Place){ next, slash + 1 };
	}
	return place;
}

static GBytes *read_regular_file(int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode)) {
		errno = EXDEV;
		return NULL;
	}
	size_t size = 0;
	g_autofree char *text = g_try_malloc(status.st_size + 1);
	ssize_t count = text ? 1 : -1;
	while (count > 0 && (count = read(fd, text + size, status.st_size - size)) > 0)
		size += count;
	if (count < 0)
		return NULL;
	text[size] = '\0';
	return g_bytes_new_take(g_steal_pointer(&text), size);
}

bool folder_has(const struct folder *folder, const char *relative)
{
	g_auto(Place) place = locate(folder, relative, false);
	struct stat status;
	return place.fd >= 0 && fstatat(place.fd, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

GBytes *folder_read(const struct folder *folder, const char *relative, GError **error)
{
	g_auto(Place) place = locate(folder, relative, false);
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	int fd = place.fd < 0 ? -1 : openat(place.fd, place.name, flags);
	GBytes *bytes = fd < 0 ? NULL : read_regular_file(fd);
	close_keeping_errno(fd);
	if (!bytes)
		fail_on_file(folder, "read", relative, error);
	return bytes;
}

/* Closes the descriptor. */
static bool fill(int fd, void (*print)(FILE *, const void *), const void *data)
{
	FILE *file = fdopen(fd, "w");
	if (!file) {
		close_keeping_errno(fd);
		return false;
	}
	char buffer[1 << 16];
	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	print(file, data);
	bool failed = ferror(file);
	return fclose(file) == 0 && !failed;
}

/* There is no fsync: the rename alone keeps the file whole if this process is killed. */
static bool replace(const struct folder *folder, const char *relative,
		    void (*print)(FILE *file, const void *data), const void *data, GError **error)
{
	g_auto(Place) place = locate(folder, relative, true);
	g_autofree char *draft = draft_name();
	int fd = create_anew(&place, draft);
	if (fd >= 0 && fill(fd, print, data) &&
	    renameat(place.fd, draft, place.fd, place.name) == 0)
		return true;
	fail_on_file(folder, "write", relative, error);
	if (fd >= 0)
		unlinkat(place.fd, draft, 0);
	return false;
}

/* A request to stop waits until the draft is gone. */
bool folder_write(const struct folder *folder, const char *relative,
		  void (*print)(FILE *file, const void *data), const void *data, GError **error)
{
	sigset_t requests, before;
	sigemptyset(&requests);
	sigaddset(&requests, SIGINT);
	sigaddset(&requests, SIGTERM);
	sigaddset(&requests, SIGHUP);
	sigprocmask(SIG_BLOCK, &requests, &before);
	bool written = replace(folder, relative, print, data, error);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return written;
}

static void print_bytes(FILE *file, const void *bytes)
{
	size_t size;
	const void *data = g_bytes_get_data((GBytes *)bytes, &size);
	fwrite(data, 1, size, file);
}

bool folder_write_bytes(const struct folder *folder, const char *relative, GBytes *bytes,
			GError **error)
{
	return folder_write(folder, relative, print_bytes, bytes, error);
}

int folder_create_file(const struct folder *folder, const char *relative, GError **error)
{
	folder_remove(folder, relative);
	g_auto(Place) place = locate(folder, relative, true);
	int fd = create_anew(&place, place.name);
	if (fd < 0)
		fail_on_file(folder, "create", relative, error);
	return fd;
}

void folder_remove(const struct folder *folder, const char *relative)
{
	g_auto(Place) place = locate(folder, relative, false);
	if (place.fd >= 0)
		unlinkat(place.fd, place.name, 0);
}

void folder_remove_leftovers(const struct folder *folder, const char *subfolder,
			     const char *pattern)
{
	g_autofree char *inside = g_strconcat(subfolder, "/", NULL);
	g_auto(Place) place = locate(folder, inside, false);
	struct dirent **entries = NULL;
	for (int count = scandirat(place.fd, ".", &entries, NULL, NULL); count-- > 0;) {
		const char *name = entries[count]->d_name;
		if (fnmatch(DRAFT "????????", name, 0) == 0 ||
		    (pattern && fnmatch(pattern, name, FNM_EXTMATCH) == 0))
			unlinkat(place.fd, name, 0);
		free(entries[count]);
	}
	free(entries);
}
