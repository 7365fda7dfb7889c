/* The kernel's function names, read no further than the addresses asked for. */
#ifndef SYMBOLIZER_KERNEL_SYMBOLS_H
#define SYMBOLIZER_KERNEL_SYMBOLS_H

#include <stdint.h>

/* `path`, which is kept, names a list in the format of /proc/kallsyms. Opens nothing yet. */
struct kernel_symbols *kernel_symbols_new(const char *path);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* Between these two calls another thread reads the kernel's names, so call nothing else. */
void kernel_symbols_start_prefetch(struct kernel_symbols *symbols);
void kernel_symbols_stop_prefetch(struct kernel_symbols *symbols);
/* NULL if no function is there, or the kernel hides its addresses. Valid until the next call. */
const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);

#endif
