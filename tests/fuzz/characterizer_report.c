/* A process's messages: each has a byte of type, two of size, and what is left of its payload. */
#include "runner/characterize/description.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbolizer *symbolizer = symbolizer_new();
	struct findings *findings = findings_new(symbolizer);
	struct reporter reporter;
	reporter_init(&reporter, findings, 1, 1);
	for (size_t at = 0; at + 3 <= size;) {
		size_t length = data[at + 1] | data[at + 2] << 8;
		length = MIN(length, size - at - 3);
		findings_take(findings, &reporter, data[at], data + at + 3, length);
		at += 3 + length;
	}

	g_autoptr(GArray) windows = g_array_new(false, false, sizeof(int));
	g_array_append_vals(windows, &(int){ 32 }, 1);
	g_autoptr(Run) run = model_new(run);
	g_autoptr(Environment) machine = model_new(environment);
	description_fill(findings, windows, machine, &run->metrics.characterization);
	g_hash_table_unref(description_profiles(findings));
	reporter_clear(&reporter);
	findings_free(findings);
	symbolizer_free(symbolizer);
	return 0;
}
