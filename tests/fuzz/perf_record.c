/* Whatever a record claims, parsing it yields nothing outside it. */
#include "perf/record.h"

static volatile uint8_t sink;

static void read_all(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sink = ((const uint8_t *)bytes)[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree void *aligned = g_memdup2(data, size);
	struct perf_record record;
	if (!perf_record_parse(aligned, size, &record))
		return 0;
	if (record.type == PERF_RECORD_SAMPLE) {
		read_all(record.sample.kernel_frames,
			 record.sample.kernel_depth * sizeof(uint64_t));
		read_all(record.sample.snapshot.pieces[0].bytes,
			 record.sample.snapshot.pieces[0].size);
	} else if (record.type == PERF_RECORD_MMAP2) {
		read_all(record.mapping.path, strlen(record.mapping.path));
	} else if (record.type == PERF_RECORD_COMM) {
		read_all(record.naming.name, strlen(record.naming.name));
	}
	return 0;
}
