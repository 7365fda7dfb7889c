#!/bin/bash
# Fails if a folder of launcher/ includes one above it, or if files include each other in a circle.
# x.c and x.h count as one file. Run it from the project's root.
set -euo pipefail

# From the top down, as docs/architecture.md lists them.
LAYERS="main commands doctor cycles runner report store analysis meters window hooks target
	runtimes perf model plan base"

# One line for each include: "FILE INCLUDED". Includes leave out "launcher/", so FILE does too.
includes=$(grep -rE --include='*.[ch]' --include='*.cpp' '^#include "' \
	launcher symbolizer flamegraph preload characterizer |
	sed -E 's,^launcher/,,; s/\.[a-z]+:#include "/ /; s/\.[a-z]+".*//')

status=0
LAYERS=$LAYERS awk '
	BEGIN { for (i = split(ENVIRON["LAYERS"], names); i > 0; i--) depth[names[i]] = i }
	{ split($1, from, "/"); split($2, to, "/") }
	(from[1] in depth) && (to[1] in depth) && depth[to[1]] < depth[from[1]] {
		print "launcher/" $1 " includes " $2 ", which is in a layer above it"
		failed = 1
	}
	END { exit failed }' <<<"$includes" >&2 || status=1
# tsort names the files of each circle that it meets.
tsort <<<"$includes" >/dev/null || status=1
exit "$status"
