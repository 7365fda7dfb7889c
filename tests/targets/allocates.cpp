// Allocates known amounts, in the way that its argument names.
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#include <new>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "shumai.h"

#define FRAME extern "C" __attribute__((noinline))

template <typename T> static T *used(T *block)
{
	__asm__ volatile("" : "+r"(block) : : "memory");
	return block;
}

FRAME void before_window()
{
	free(used(malloc(300 << 20)));
}

FRAME void churn(int count)
{
	for (int i = 0; i < count; i++)
		free(used(malloc(64)));
}

// The same, with the least that a program does with a block.
template <void *allocate(size_t), void release(void *)> static void build_lists(int count)
{
	struct node {
		node *next;
	} *list = nullptr;
	for (int i = 0; i < count; i++) {
		list = new (used(allocate(16 + i % 7 * 24))) node{ list };
		while (i % 100 == 99 && list) {
			node *next = list->next;
			release(list);
			list = next;
		}
	}
}

FRAME void keep(std::vector<void *> &blocks)
{
	for (void *&block : blocks)
		block = used(calloc(1, 4096));
}

// Ten allocations, of 1024 bytes each.
FRAME void every_function()
{
	struct alignas(128) wide {
		char bytes[1024];
	};
	void *block = nullptr;
	if (posix_memalign(&block, 64, 1024) == 0)
		free(used(block));
	free(used(realloc(used(malloc(1024)), 1024)));
	free(used(calloc(4, 256)));
	free(used(aligned_alloc(64, 1024)));
	free(used(memalign(64, 1024)));
	// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): `used` hides the pointer
	delete[] used(new char[1024]);
	delete[] used(new (std::nothrow) char[1024]);
	delete used(new wide);
	delete[] used(new (std::nothrow) wide[1]);
	// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
}

static void fail_to_allocate()
{
	volatile size_t too_much = SIZE_MAX / 2;
	errno = 0;
	if (used(malloc(too_much)) || errno != ENOMEM)
		abort();
	try {
		delete[] used(new char[too_much]);
		abort();
	} catch (const std::bad_alloc &) {
		errno = EDOM;
	}
	churn(100000);
	if (errno != EDOM)
		abort();
}

static void churn_everywhere()
{
	std::thread first(churn, 500000), second(churn, 500000);
	if (fork() == 0) {
		churn(500000);
		_exit(0);
	}
	wait(nullptr);
	first.join();
	second.join();
}

// Takes the steps in order, each on the main thread or, in upper case, on a second one: begin, end,
// allocate 1000 bytes, or free that thread's blocks.
static void take_turns(const std::string &steps)
{
	std::atomic<size_t> turn{ 0 };
	auto play = [&](bool upper) {
		void *blocks[32];
		int count = 0;
		for (size_t at; (at = turn) < steps.size(); usleep(20000)) {
			if ((isupper(steps[at]) != 0) != upper)
				continue;
			int step = tolower(steps[at]);
			if (step == 'b')
				shumai_begin();
			else if (step == 'e')
				shumai_end();
			else if (step == 'a')
				blocks[count++] = used(malloc(1000));
			while (step == 'f' && count)
				free(blocks[--count]);
			turn++;
		}
	};
	std::thread second(play, true);
	play(false);
	second.join();
}

int main(int, char **argv)
{
	std::string way = argv[1];
	if (way == "turns") {
		take_turns(argv[2]);
		return 0;
	}
	std::vector<void *> blocks(10000);
	before_window();
	shumai_begin();
	auto start = std::chrono::steady_clock::now();
	if (way == "peak") {
		churn(500000);
		keep(blocks);
		for (void *block : blocks)
			free(block);
		churn(500000);
		shumai_add_ops(1000);
	}
	for (int i = 0; way == "functions" && i < 10000; i++)
		every_function();
	if (way == "failures")
		fail_to_allocate();
	if (way == "threads")
		churn_everywhere();
	if (way == "few")
		churn(7);
	if (way == "lists")
		build_lists<malloc, free>(20000000);
	if (way == "lists-by-new")
		build_lists < operator new, operator delete>(20000000);
	std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
	shumai_end();
	printf("seconds=%f\n", seconds.count());
}

#ifdef OWN_ALLOCATOR
extern "C" void *__libc_malloc(size_t size);

void *malloc(size_t size) noexcept
{
	return __libc_malloc(size);
}
#endif

// Blocks that `free` would refuse. The other forms of `new` and `delete` end in these two.
#ifdef OWN_NEW
void *operator new(size_t size)
{
	return used(static_cast<char *>(malloc(size + 16))) + 16;
}

void operator delete(void *block) noexcept
{
	if (block)
		free(static_cast<char *>(block) - 16);
}
#endif
