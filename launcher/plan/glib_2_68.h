/*
 * What we use of GLib 2.70, for RHEL 9's GLib 2.68. The build puts this before every
 * source file there, and nowhere else.
 */
#ifndef PLAN_GLIB_2_68_H
#define PLAN_GLIB_2_68_H
#ifndef __ASSEMBLER__

#include <glib.h>

#if !GLIB_CHECK_VERSION(2, 70, 0)
#define G_OPTION_ENTRY_NULL                                                                        \
	{                                                                                          \
		NULL, 0, 0, G_OPTION_ARG_NONE, NULL, NULL, NULL                                    \
	}

static inline void g_strv_builder_addv(GStrvBuilder *builder, const char **values)
{
	for (; *values; values++)
		g_strv_builder_add(builder, *values);
}

#define g_strv_builder_add_many(builder, ...)                                                      \
	g_strv_builder_addv(builder, (const char *[]){ __VA_ARGS__ })

static inline const void *g_bytes_get_region(GBytes *bytes, gsize item_size, gsize offset,
					     gsize items)
{
	gsize size, length;
	const char *data = (const char *)g_bytes_get_data(bytes, &size);
	if (!g_size_checked_mul(&length, item_size, items) || offset > size ||
	    length > size - offset)
		return NULL;
	return data + offset;
}
#endif

#endif
#endif
