/* Names come from other people's binaries: any bytes may be in them. */
#ifndef FLAMEGRAPH_PRINTABLE_H
#define FLAMEGRAPH_PRINTABLE_H

/*
 * A copy that is safe on a terminal and valid in XML and JSON: control characters, byte order
 * marks and bytes that are not UTF-8, become U+FFFD. Free it with g_free.
 */
char *printable(const char *text);

#endif
