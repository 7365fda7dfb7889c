#!/usr/bin/env bash
# What --function adds to a call, against uftrace's patched call.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs uftrace

ours() {
	rm -rf out
	"$SHUMAI" -o out --function step ./program 2>/dev/null
	jq -e '.bench_results[0].runs[0].window.count == 2000000' out/*.json >/dev/null ||
		{ echo "MISS  calls were lost" >&2 && touch missed; }
}

theirs() {
	rm -rf trace
	uftrace record --no-libcall -P '^step$' -d trace ./program
}

# uftrace needs five bytes that it can move; this gives it the easiest kind.
build hook_cost.c program -fpatchable-function-entry=5
verdict "a hooked call, against uftrace" "$(least 5 ours)" "$(least 5 theirs)" ns 0.5
