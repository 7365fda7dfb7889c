/* Two replies of a pcm server, with a NUL between them. */
#include "meters/bandwidth/pcm_reading.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	size_t split = strnlen(text, size), rest = split + (split < size);
	g_autoptr(PcmReading) before = pcm_reading_parse(text, split, NULL);
	g_autoptr(PcmReading) after = pcm_reading_parse(text + rest, size - rest, NULL);
	g_autoptr(PcmReading) sum = NULL;
	if (before && after && pcm_reading_accumulate(&sum, before, after, NULL))
		pcm_reading_accumulate(&sum, after, after, NULL);
	return 0;
}
