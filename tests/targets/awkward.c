/* Programs that run well alone, and do something that a profiler may not expect. */
#include <link.h>
#include <shumai.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cases.h"

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

REAL_FRAME static void serve(void)
{
	spin_steps(10000);
	NO_TAIL_CALL();
}

static void *serve_after(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, NULL);
	say_ready();
	for (;;)
		serve();
}

static void main_thread_exits(void)
{
	static pthread_t self, other;
	self = pthread_self();
	REQUIRE(pthread_create(&other, NULL, serve_after, &self) == 0);
	pthread_exit(NULL);
}

/* The first file that is listed is the program. */
static int move_text(struct dl_phdr_info *file, size_t unused, void *nothing)
{
	(void)unused, (void)nothing;
	const uintptr_t page = getpagesize();
	for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
	     part++) {
		if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
			continue;
		uintptr_t start = file->dlpi_addr + part->p_vaddr;
		char *text = (char *)(start & -page); // NOLINT
		size_t size = start % page + part->p_memsz;
		char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);
		REQUIRE(copy != MAP_FAILED);
		memcpy(copy, text, size);
		__builtin___clear_cache(copy, copy + size);
		REQUIRE(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0);
		REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == text);
	}
	return 1;
}

static void moves_its_code(void)
{
	dl_iterate_phdr(move_text, NULL);
	say_ready();
	for (;;)
		serve();
}

REAL_FRAME static void waits_in_vfork(void)
{
	if (vfork() == 0) {	// NOLINT
		usleep(300000); // NOLINT
		_exit(0);
	}
	wait(NULL);
	NO_TAIL_CALL();
}

static void ends_unopened_regions(void)
{
	shumai_begin();
	for (int i = 0; i < 20; i++)
		shumai_region_end("phase1");
	shumai_region_end("phase2");
	shumai_region_end("other");
	shumai_end();
}

REAL_FRAME static void rarely_sleeps(int call)
{
	if (call % 20000 == 0)
		usleep(5000);
	NO_TAIL_CALL();
}

/* Sleeps for 0.2 s in 40 of its calls, and works between them. */
static void sleeps_in_brief_calls(void)
{
	for (int call = 1; call <= 800000; call++) {
		rarely_sleeps(call);
		spin_steps(20);
	}
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("switches=%ld\n", usage.ru_nvcsw + usage.ru_nivcsw);
}

static void sleeps_between_calls(void)
{
	double start = wall_seconds();
	for (int call = 0; call < 20; call++) {
		usleep(call ? 5000 : 0);
		serve();
	}
	printf("rate=%f\n", 20 / (wall_seconds() - start));
}

RUN_CASES(CASE(main_thread_exits), CASE(moves_its_code), CASE(waits_in_vfork),
	  CASE(ends_unopened_regions), CASE(sleeps_in_brief_calls), CASE(sleeps_between_calls))
