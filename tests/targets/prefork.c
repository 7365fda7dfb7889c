/*
 * A server of 40 processes. For each byte in the FIFO ./requests, one of them spends 5 ms in
 * `unwanted` and 5 ms in `wanted`, and answers with a byte in ./answers. The byte `b` has it use
 * 100 MB for a moment before `serve`, and `i` inside that function.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "cases.h"

static void use_memory(void)
{
	const size_t size = 100000000;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	REQUIRE(memory != MAP_FAILED && munmap(memory, size) == 0);
}

__attribute__((noinline)) void serve(char request)
{
	if (request == 'i')
		use_memory();
	wanted(0.005);
}

int main(void)
{
	int requests = open("requests", O_RDWR), answers = open("answers", O_RDWR);
	REQUIRE(requests >= 0 && answers >= 0);
	int processes = 1;
	while (processes < 40 && fork() > 0)
		processes++;
	if (processes == 40)
		close(creat("ready", 0600));
	for (char byte; read(requests, &byte, 1) == 1;) {
		unwanted(0.005);
		if (byte == 'b')
			use_memory();
		serve(byte);
		REQUIRE(write(answers, &byte, 1) == 1);
	}
	return 0;
}
