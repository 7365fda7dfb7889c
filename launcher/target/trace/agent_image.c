#include "target/trace/agent_image.h"

#include <glib.h>
#include <zlib.h>

__attribute__((aligned(8))) static const unsigned char image[] = {
#include "injected-agent.inc"
};

const void *agent_image(size_t *size)
{
	*size = sizeof image;
	return image;
}

const char *agent_image_name(void)
{
	static char name[32];
	if (!name[0])
		g_snprintf(name, sizeof name, "shumai-agent-%08lx", crc32(0, image, sizeof image));
	return name;
}

bool agent_image_is(const char *path)
{
	static const char prefix[] = "/memfd:";
	return g_str_has_prefix(path, prefix) &&
	       g_str_has_prefix(path + strlen(prefix), agent_image_name());
}
