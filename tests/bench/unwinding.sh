#!/usr/bin/env bash
# A frame with a warm cache: at most 30 ns where libunwind without its cache takes 900.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs "$BUILD/unwinding/time" g++ python3

# frames NAME COMMAND...
frames() {
	local figures
	figures=$("$BUILD/unwinding/time" "${@:2}") || return
	[[ $figures =~ warm=([0-9.]+)\ libunwind=([0-9.]+) ]]
	verdict "unwinding a frame of $1, beside libunwind" "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" ns 0.033
	verdict "unwinding a frame of $1, beside the budget" "${BASH_REMATCH[1]}" 30 ns 1
}

frames Python "$(python3 -c 'import sys; print(sys.executable)')" -c '
import json
while True:
    json.loads(json.dumps([{str(i): i * 1.5} for i in range(2000)]))'

g++ -E "$ROOT/tests/targets/cpp_names.cpp" -include regex -include filesystem -o source.ii
frames "the C++ compiler" "$(g++ -print-prog-name=cc1plus)" -fpreprocessed -quiet -O2 source.ii -o /dev/null
