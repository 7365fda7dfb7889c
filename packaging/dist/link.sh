#!/usr/bin/env bash
# Usage: link.sh PROGRAM STATIC_INPUT... -- LINKER_ARGUMENT...
# Links a program that runs on glibc 2.28, against this machine's newer one. That still has every
# old version of its functions, so the inputs are joined into one object whose references are
# renamed to those. old_glibc.c has the functions that 2.28 lacks. PROGRAM.inputs lists what was read.
set -euo pipefail
# shellcheck source=packaging/dist/glibc.sh
source "$(dirname "$0")/glibc.sh"
read -ra compiler <<<"${CC:-cc}"
program=$1 inputs=()
shift
while [[ $1 != -- ]]; do
	inputs+=("$1")
	shift
done
shift

renamings() {
	older_versions "$("${compiler[@]}" -print-file-name=libc.so.6)" \
		"$("${compiler[@]}" -print-file-name=libm.so.6)"
	# From 2.38 the headers ask for parsers that differ from these only in taking "0b" for binary.
	nm --undefined-only "$program.o" | sed -nE \
		-e 's/.* (__isoc23_(.*scanf))$/\1 __isoc99_\2/p' -e 's/.* (__isoc23_(.*))$/\1 \2/p'
}

mkdir -p "$(dirname "$program")"
trap 'rm -f "$program.o" "$program.names"' EXIT
"${compiler[@]}" -r -nostdlib -o "$program.o" -Wl,--trace,--strip-debug,-Bstatic,--start-group \
	"${inputs[@]}" -Wl,--end-group >"$program.inputs"
renamings >"$program.names"
objcopy --redefine-syms="$program.names" "$program.o"
# The four named libraries are empty from 2.34, but hold part of the functions before that.
"${compiler[@]}" -o "$program" "$program.o" -s -Wl,--wrap=__libc_start_main,--gc-sections,--as-needed \
	"$@" -lm -Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2 -l:librt.so.1 -l:libutil.so.1

missing=$(too_new "$program")
if [[ $missing ]]; then
	echo "$program needs what glibc 2.28 lacks; add it to packaging/dist/old_glibc.c:" "$missing" >&2
	exit 1
fi
