/*
 * Unwinds and names code and data in a damaged library. The input is not the file, which would be a
 * binary in the repository, but a list of changes to one that the build makes: mk/symbolizer.mk.
 * A change is four bytes: a section's number, an offset in it, and a new value.
 */
#include <string.h>

#include "symbolizer/accesses.h"
#include "symbolizer/data_names.h"
#include "symbolizer/machine.h"

enum {
	BASE = 0x100000,
	STACK = 0x7000000,
	STACK_WORDS = 256,
	PLACES = 60,
};

static struct elf_file *sound;
static struct access_decoder *decoder;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	g_autofree char *path = g_strconcat(**argv, ".so", NULL);
	char *bytes;
	size_t size;
	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	sound = elf_file_from_image(bytes, size);
	return 0;
}

/* Two numbers past the last section stand for the file's headers and the sections'. */
static void damage(uint8_t *image, const uint8_t change[4])
{
	unsigned count = sound->header.e_shnum, number = change[0] % (count + 2);
	GElf_Shdr part = { .sh_size = 1024 };
	if (number == count)
		part = (GElf_Shdr){ .sh_offset = sound->header.e_shoff,
				    .sh_size = count * sizeof part };
	else if (number < count)
		gelf_getshdr(elf_getscn(sound->elf, number), &part);
	if (elf_file_section_bytes(sound, &part).size)
		image[part.sh_offset + (change[1] | change[2] << 8) % part.sh_size] = change[3];
}

static void unwind_and_name(struct symbolizer *symbolizer, struct address_space *space, uint64_t pc,
			    const uint64_t *stack, uint32_t known_registers)
{
	struct snapshot snapshot = { .pc = pc,
				     .known_registers = known_registers,
				     .pieces = { { STACK, STACK_WORDS * sizeof *stack, stack } } };
	for (int i = 0; i < SNAPSHOT_REGISTERS; i++)
		snapshot.registers[i] = i == MACHINE_SP ? STACK : STACK + 64;
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(location_t));
	unwind(space, &snapshot, &(struct chain){ locations });
	g_assert_cmpuint(locations->len, >, 0);
	for (guint i = 0; i < locations->len; i++) {
		size_t count;
		const struct frame *frames = symbolizer_resolve(
			symbolizer, g_array_index(locations, location_t, i), &count);
		g_assert_cmpuint(count, >, 0);
		g_assert_nonnull(frames[count - 1].name);
	}
	struct frame_values *values = frame_values_capture(space, &snapshot);
	data_name_in_frames(values, STACK + 72, 4, DATA_LOCK, &(struct data_name){ 0 });
	frame_values_free(values);
	access_decoder_read(decoder, space, &snapshot, &(struct sample_accesses){ 0 });
}

/* The variables come last in a library. */
static void name_data(struct address_space *space)
{
	for (uint64_t i = 1; i <= PLACES; i++) {
		struct data_location location;
		if (address_space_locate_data(space, BASE + sound->load_end - 4 * i, &location))
			data_name_at(location, 4, DATA_PLAIN, &(struct data_name){ 0 });
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree uint8_t *image = g_memdup2(sound->contents.data, sound->contents.size);
	for (size_t i = 0; i + 4 <= size; i += 4)
		damage(image, data + i);
	struct symbolizer *symbolizer = symbolizer_new();
	struct address_space *space = address_space_new(symbolizer);
	decoder = access_decoder_new();
	address_space_map(
		space, BASE, BASE + sound->contents.size, 0,
		symbolizer_open_image(symbolizer, "damaged", image, sound->contents.size));

	/* The stack holds return addresses, and links into itself. */
	const GElf_Phdr *code = &g_array_index(sound->segments, GElf_Phdr, 0);
	uint64_t stack[STACK_WORDS], at = 0;
	for (int i = 0; i < STACK_WORDS; i++) {
		do
			at = (at + 1) % code->p_filesz;
		while (!machine_call_before(sound, code->p_vaddr + at));
		stack[i] = i % 4 ? BASE + code->p_offset + at : STACK + 8 * (i + 4U);
	}
	for (uint64_t i = 0; i < PLACES; i++)
		unwind_and_name(symbolizer, space,
				BASE + code->p_offset + i * code->p_filesz / PLACES, stack,
				i % 3 ? UINT32_MAX : 0);
	name_data(space);
	access_decoder_free(decoder);
	address_space_free(space);
	symbolizer_free(symbolizer);
	return 0;
}
