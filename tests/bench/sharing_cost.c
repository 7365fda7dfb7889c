/*
 * Prints the microseconds that the search for shared lines takes per sample, at its worst: every
 * sample is at an instruction that has not been decoded yet.
 */
#include <stdio.h>

#include "meters/sharing/lines.h"
#include "symbolizer/machine.h"
#include "tests/unit/own_space.h"

enum {
	SAMPLES = 20000
};

int main(void)
{
	struct address_space *space = own_space_new(symbolizer_new());
	struct access_decoder *decoder = access_decoder_new();
	struct line_table *table = line_table_new(NULL);
	/* The text of this program is the launcher's: ordinary compiled code. */
	extern const uint8_t etext[];
	const uint8_t *code = (const uint8_t *)main;
	gint64 start = g_get_monotonic_time();
	int count = 0;
	for (struct instruction instruction;
	     count < SAMPLES &&
	     machine_decode((struct bytes){ code, etext - code }, 0, &instruction);
	     count++, code += instruction.length) {
		struct snapshot snapshot = { (uintptr_t)code, .known_registers = UINT32_MAX };
		struct sample_accesses accesses;
		access_decoder_read(decoder, space, &snapshot, &accesses);
		line_table_add(table, &(struct line_use){ 1, accesses.next.items[0], 1 + count % 2,
							  count / 1e3, 1e-3, 1 });
	}
	printf("%g\n", (double)(g_get_monotonic_time() - start) / count);
	return 0;
}
