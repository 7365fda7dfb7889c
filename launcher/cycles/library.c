#include "cycles/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cycles/analysis.h"
#include "cycles/session.h"

enum {
	PATIENCE_SECONDS = 30
};

struct outcome {
	bool finished;
	char failure[1024];
	struct passes passes;
};

/* C++ gives `void NAME(uint64_t)` this name, unless it is declared extern "C". */
static char *mangled(const char *name)
{
	return g_strdup_printf("_Z%zu%sm", strlen(name), name);
}

/* dlsym also searches what the library depends on, and finds variables too. */
static bool is_function_of(void *handle, void *address)
{
	struct link_map *library, *owner;
	const ElfW(Sym) * symbol;
	Dl_info info;
	if (!address || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0 ||
	    !dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP) ||
	    !dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT))
		return false;
	return owner == library && !(symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT);
}

static timed_function *load_function(const char *library, const char *name, GError **error)
{
	/* A bare name would be looked up among the system's libraries. */
	g_autofree char *path = g_canonicalize_filename(library, NULL);
	void *handle = dlopen(path, RTLD_NOW);
	if (!handle) {
		(void)FAIL(error, "%s; it must be a shared library, built with -shared -fPIC",
			   dlerror());
		return NULL;
	}
	g_autofree char *cxx_name = mangled(name);
	void *address = dlsym(handle, name);
	if (!is_function_of(handle, address))
		address = dlsym(handle, cxx_name);
	if (is_function_of(handle, address))
		return address;
	(void)FAIL(error,
		   "%s exports no `void %s(uint64_t)`; `nm -DC --defined-only` lists what it does",
		   library, name);
	return NULL;
}

G_NORETURN static void time_in_child(const char *library, const char *name, struct outcome *outcome)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGALRM, SIG_DFL);
	alarm(PATIENCE_SECONDS);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	g_autoptr(GError) error = NULL;
	timed_function *function = load_function(library, name, &error);
	outcome->finished = function && cycles_gather(function, &outcome->passes, &error);
	if (error)
		g_strlcpy(outcome->failure, error->message, sizeof outcome->failure);
	fflush(NULL);
	_exit(0);
}

static bool run_child(const char *library, const char *name, struct outcome *outcome,
		      GError **error)
{
	fflush(NULL);
	signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	if (child == 0)
		time_in_child(library, name, outcome);
	int status;
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return FAIL(error, "cannot start a process: %s", g_strerror(errno));
	if (outcome->finished)
		return true;
	if (*outcome->failure)
		return FAIL(error, "%s", outcome->failure);
	if (!WIFSIGNALED(status))
		return FAIL(error, "%s ended the process with status %d", name,
			    WEXITSTATUS(status));
	if (WTERMSIG(status) == SIGALRM)
		return FAIL(error, "%s did not return within %d s", name, PATIENCE_SECONDS);
	return FAIL(error, "%s crashed: %s; is it `void %s(uint64_t repetitions)`?", name,
		    g_strsignal(WTERMSIG(status)), name);
}

struct function_timing *cycles_of_function(const char *library, const char *function,
					   GError **error)
{
	struct outcome *outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (outcome == MAP_FAILED) {
		(void)FAIL(error, "cannot map memory: %s", g_strerror(errno));
		return NULL;
	}
	struct function_timing *result = run_child(library, function, outcome, error)
						 ? cycles_analyse(&outcome->passes)
						 : NULL;
	munmap(outcome, sizeof *outcome);
	return result;
}
