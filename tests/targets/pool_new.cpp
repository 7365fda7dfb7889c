// With POOL, an operator new that takes only large blocks from malloc. With MAIN, 200,000 calls of
// it. With PLUGIN, a function that makes 1,000.
#include <cstdlib>
#include <cstring>

#include "shumai.h"

enum : size_t {
	LARGE = 4096
};

// Whether the pool takes its memory from malloc, in its first call.
extern bool pool_needs_arena;

#ifdef POOL
bool pool_needs_arena;
alignas(16) static char fixed[LARGE];
static char *arena;

// One small block is live at a time.
void *operator new(size_t size)
{
	if (size >= LARGE)
		return malloc(size);
	if (!arena)
		arena = pool_needs_arena ? static_cast<char *>(malloc(LARGE)) : fixed;
	return arena;
}

void operator delete(void *block) noexcept
{
	if (block != arena)
		free(block);
}
#endif

#ifdef MAIN
static void allocate(size_t size)
{
	char *volatile block = new char[size];
	delete[] block;
}

int main(int, char **argv)
{
	pool_needs_arena = strcmp(argv[1], "arena") == 0;
	shumai_begin();
	for (int i = 0; i < 100000; i++) {
		allocate(32);
		allocate(LARGE);
	}
	shumai_end();
}
#endif

#ifdef PLUGIN
void operator delete(void *block, size_t) noexcept
{
	operator delete(block);
}

extern "C" void allocate_many()
{
	for (int i = 0; i < 1000; i++) {
		void *volatile block = operator new(LARGE);
		operator delete(block);
	}
}
#endif
