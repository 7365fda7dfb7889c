/* Our reading of line programs against libdw's, in this program or in the file named after it. */
#include <fcntl.h>

#include "symbolizer/debug_files.h"
#include "symbolizer/source_lines.h"

static void compare_at(struct source_lines *table, Dwarf_Die *unit, uint64_t address)
{
	struct frame ours = { 0 };
	source_lines_place(table, address, &ours);
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;
	dwarf_lineno(row, &line);
	g_assert_cmpint(ours.line, ==, line);
	g_assert_cmpint(!ours.file, ==, !row);
	g_autofree char *path =
		row ? g_canonicalize_filename(dwarf_linesrc(row, NULL, NULL), "/") : NULL;
	g_autofree char *our_path = row ? g_canonicalize_filename(ours.file, "/") : NULL;
	g_assert_true(!row || g_str_has_suffix(our_path, path));
}

/* Returns how many addresses it compared. */
static size_t compare_unit(struct module *module, const struct dwarf_image *image, Dwarf_Die *unit)
{
	struct source_lines *table = source_lines_new(module, image, unit);
	size_t count = 0;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;)
		for (uint64_t at = start; module_has_code_at(module, start) && at < end;
		     at += 3, count++)
			compare_at(table, unit, at);
	source_lines_free(table);
	return count;
}

static void test_agrees_with_libdw(const void *path)
{
	struct symbolizer *symbolizer = symbolizer_new();
	struct module *module =
		symbolizer_open_file(symbolizer, open(path, O_RDONLY | O_CLOEXEC), path, -1);
	struct dwarf_image image = { 0 };
	dwarf_image_read(&image, debug_files_dwarf(module));
	Dwarf *dwarf = dwarf_image_open(&image);
	size_t count = 0;
	Dwarf_Die unit;
	for (Dwarf_CU *next = NULL; !dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL);)
		count += compare_unit(module, &image, &unit);
	if (!count)
		g_test_skip("built without debug information");
	dwarf_image_clear(&image);
	symbolizer_free(symbolizer);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/source_lines/agrees-with-libdw",
			     argc > 1 ? argv[1] : "/proc/self/exe", test_agrees_with_libdw);
	return g_test_run();
}
