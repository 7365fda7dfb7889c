/* For --limit-cpus. glibc's sysconf calls get_nprocs too, and Valgrind wraps it by address. */
#include "characterizer/guest/requests.h"

int I_WRAP_SONAME_FNNAME_ZU(libcZdsoZa, get_nprocs)(void)
{
	OrigFn original;
	VALGRIND_GET_ORIG_FN(original);
	int count = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, REQUEST_CPU_COUNT, 0, 0, 0, 0, 0);
	if (!count)
		CALL_FN_W_v(count, original);
	return count;
}
