#!/usr/bin/env bats
# The checks of helpers.bash must fail on a figure that is missing.
load helpers

@test "holds and near fail on a null or absent operand" {
	holds "1 - 2 < 0 and -1 <= 2 * 3"
	near 1.05 1 0.1
	local wrong
	for wrong in "2 < 1" "null < 1" "1 >= null" "null == null" "null + 1 == 1" " < 1" " - 5 < 1" \
		"1 < 2 and  - 5 < 1" '"text" > 1' "{} | .absent < 1" "" 0; do
		run ! holds "$wrong"
	done
	run ! near null 0 1
	run ! near "" 0 1
}

@test "a filter fails on a missing key, an empty list or an empty input" {
	mkdir out
	echo '{"bench_results": [{"one": 1, "none": []}]}' >out/a.json
	[[ $(point '.one < 2 and .one <= 1 and .one >= 1 and .one + 1 > 1 and ([true] | all)') == true ]]
	local wrong
	for wrong in ".absent < 1" ".absent <= 1" "1 > .absent" "1 >= .absent" ".absent + .one == 1" \
		".none | all" ".none | all(. > 0)"; do
		run ! point "$wrong"
		run ! satisfies ".bench_results[0] | $wrong" out/a.json
	done
	run ! satisfies true /dev/null
	run ! satisfies "false, true" -n
}
