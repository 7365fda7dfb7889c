/*
 * A server of 40 processes. For each byte in the FIFO ./requests, one of them spends 5 ms in
 * `unwanted` and 5 ms in `wanted`, and answers with a byte in ./answers.
 */
#include <fcntl.h>

#include "cases.h"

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
		wanted(0.005);
		REQUIRE(write(answers, &byte, 1) == 1);
	}
	return 0;
}
