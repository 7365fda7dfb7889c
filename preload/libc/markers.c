/* The markers by name, for programs that declare them weak instead of including the header. */
#include "preload/core/marks.h"
#include "preload/libc/interpose.h"

EXPORTED void shumai_begin(void)
{
	agent_begin();
}

EXPORTED void shumai_end(void)
{
	agent_end();
}

EXPORTED void shumai_region_begin(const char *name)
{
	agent_region_begin(name);
}

EXPORTED void shumai_region_end(const char *name)
{
	agent_region_end(name);
}

EXPORTED void shumai_add_ops(uint64_t count)
{
	agent_add_ops(count);
}

EXPORTED void shumai_note(const char *key, double value)
{
	agent_note(key, &value);
}
