#!/usr/bin/env bats
# The native run and the Valgrind tool each implement the window's rules. Both must pass one table.
load helpers
load characterize

COUNTS='.runs[0] | [.window.kind, .window.count, .window.mismatches, .operations,
	((.characterization // .).regions // {} | del(.out) | to_entries | sort_by(.key)[] | "\(.key)=\(.value.calls)")]
	| map(tostring) | join(" ")'

# agrees ENGINE SEEN EXPECTED SCRIPT
agrees() {
	[[ $2 == "$3" ]] || { echo "$4: $1 gives \"$2\", not \"$3\"" && return 1; }
}

# Runs the cases of one group, and reports all that fail.
cases_hold() {
	local program group options script expected work cases=0 status=0
	program=$(build window_script.c)
	while IFS='|' read -r -u 4 group options script expected work; do
		[[ $group == "$1" ]] || continue
		cases=$((cases + 1))
		read -ra words <<<"$options $program $script"
		measure -r 1 "${words[@]}" 2>/dev/null
		agrees "a native run" "$(point "$COUNTS")" "$expected" "$script" || status=1
		characterize "${words[@]}" 2>/dev/null
		agrees characterize "$(point "$COUNTS") $(found .flops)" "$expected $work" "$script" || status=1
	done 4< <(sed 's/ *| */|/g' "$BATS_TEST_DIRNAME/window_rules.txt")
	((cases > 0 && status == 0))
}

@test "both engines nest marks and regions alike" {
	cases_hold nesting
}

@test "both engines let regions overlap alike" {
	cases_hold overlap
}

@test "both engines treat lone begins and ends alike" {
	cases_hold unpaired
}

@test "both engines measure the same threads and processes" {
	cases_hold threads
}

@test "both engines count the same operations" {
	cases_hold operations
}

@test "both engines keep the same last window" {
	cases_hold last
}

@test "both engines prefer marks to regions alike" {
	cases_hold precedence
}

@test "a region that outlasts the one around it is one entry, of its whole length" {
	measure -r 1 "$(build window_script.c)" +a +b +c _ -a _ -b _ -c
	local region
	for region in b c; do
		near "$(point ".regions.$region.latency.min")" "$(point ".regions.$region.seconds")" 0.001
		near "$(point ".regions.$region.latency.max")" "$(point ".regions.$region.seconds")" 0.001
	done
}
