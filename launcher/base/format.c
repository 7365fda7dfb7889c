#include "base/format.h"

#include <glib.h>
#include <math.h>

G_GNUC_PRINTF(2, 3) static struct formatted formatted(double value, const char *format, ...)
{
	struct formatted figure = { "-" };
	va_list arguments;
	va_start(arguments, format);
	if (isfinite(value))
		g_vsnprintf(figure.text, sizeof figure.text, format, arguments);
	va_end(arguments);
	return figure;
}

/* Four digits, and the suffix that brings them under 1000. The first suffix is for 1. */
static struct formatted scaled(double value, const char *const *suffixes)
{
	while (fabs(value) >= 999.95 && suffixes[1]) {
		value /= 1000;
		suffixes++;
	}
	return formatted(value, "%.4g%s", value, *suffixes);
}

struct formatted format_number(double value)
{
	if (fabs(value) >= 999.95e15)
		return formatted(value, "%.4g", value);
	return scaled(value, (const char *[]){ "", "k", "M", "G", "T", "P", NULL });
}

struct formatted format_seconds(double value)
{
	if (value == 0 || fabs(value) >= 1)
		return formatted(value, fabs(value) < 9999 ? "%.4g s" : "%.6g s", value);
	return scaled(value * 1e9, (const char *[]){ " ns", " µs", " ms", " s", NULL });
}

struct formatted format_bytes(double value)
{
	return scaled(value, (const char *[]){ " B", " kB", " MB", " GB", " TB", " PB", NULL });
}

struct formatted format_share(double value)
{
	return formatted(value, "%.*f%%", fabs(value) < 0.0995 ? 1 : 0, 100 * value);
}

struct formatted format_change(double value)
{
	return formatted(value, "%+.*f%%", fabs(value) < 0.09995 ? 2 : 1, 100 * value);
}

struct formatted format_counter(double value, const char *name)
{
	return g_str_has_suffix(name, "-clock") ? format_seconds(value / 1e9)
						: format_number(value);
}

struct formatted format_result(double value, const char *unit)
{
	return g_strcmp0(unit, "s") == 0 ? format_seconds(value) : format_number(value);
}
