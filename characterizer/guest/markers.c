/* For programs that leave the markers weak and undefined. The tool hooks them by name. */

#define MARKER(declaration)                                                                        \
	declaration                                                                                \
	{                                                                                          \
		/* The text keeps the compiler from folding them into one. */                      \
		__asm__ volatile("/* " #declaration " */");                                        \
	}

MARKER(void shumai_begin(void))
MARKER(void shumai_end(void))
MARKER(void shumai_region_begin(void))
MARKER(void shumai_region_end(void))
MARKER(void shumai_add_ops(void))
