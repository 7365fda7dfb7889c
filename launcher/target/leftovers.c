#include "target/leftovers.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/error.h"

/* Shared with the guardian, once there is one. */
static struct leftovers {
	pid_t launcher;
	bool has_segment;
	char folder[PATH_MAX];
} unshared, *leftovers = &unshared;

void leftovers_start(void)
{
	void *shared = mmap(NULL, sizeof *leftovers, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared != MAP_FAILED)
		leftovers = shared;
	leftovers->launcher = getpid();
}

/* The name is noted before the folder exists, which mkdtemp would not allow. */
char *temporary_folder_make(GError **error)
{
	g_autofree char *name = g_strdup_printf("shumai-%08x", g_random_int());
	g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
	g_autofree char *path = g_build_filename(parent, name, NULL);
	g_strlcpy(leftovers->folder, strlen(path) < PATH_MAX ? path : "", PATH_MAX);
	if (mkdir(path, 0700) == 0)
		return g_steal_pointer(&path);
	*leftovers->folder = '\0';
	(void)FAIL(error, "cannot make a folder in %s: %s; set TMPDIR to another folder", parent,
		   g_strerror(errno));
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

void temporary_folder_remove(const char *path)
{
	struct stat status;
	if (lstat(path, &status) == 0 && status.st_uid == geteuid())
		nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	*leftovers->folder = '\0';
}

void leftovers_may_include_segment(bool may)
{
	leftovers->has_segment = may;
}

static void remove_segments(void)
{
	struct shm_info info;
	for (int index = shmctl(0, SHM_INFO, (struct shmid_ds *)&info); index >= 0; index--) {
		struct shmid_ds segment;
		int id = shmctl(index, SHM_STAT, &segment);
		if (id >= 0 && segment.shm_cpid == leftovers->launcher &&
		    segment.shm_perm.__key == IPC_PRIVATE && !segment.shm_nattch)
			shmctl(id, IPC_RMID, NULL);
	}
}

void leftovers_remove(void)
{
	if (!leftovers->has_segment && !*leftovers->folder)
		return;
	/* The launcher's memory, and a child that writes to the folder, take a moment to go. */
	g_usleep(G_USEC_PER_SEC / 5);
	if (leftovers->has_segment)
		remove_segments();
	temporary_folder_remove(leftovers->folder);
}
