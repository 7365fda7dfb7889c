#!/usr/bin/env bats
# Output that a pattern could misread.
# shellcheck disable=SC2016 # the quoted scripts are for the target's shell
load helpers

# sweep ONE TWO ARGUMENT...: the target prints ONE at one thread, and TWO at two.
sweep() {
	measure -t 1,2 -r 1 -F 0 "${@:3}" sh -c 'shift $((SHUMAI_THREAD_CNT - 1)); echo "$1"' - "$1" "$2"
}

speedup() {
	result '.bench_results[1].summary.speedup'
}

@test "a score in a unit of time is better when it is lower" {
	for unit in s Seconds ns/op s/day; do
		sweep 40 20 --score '(\d+)' --unit "$unit"
		near "$(speedup)" 2 0.001
	done
	for unit in samples/s ns/day MS/s; do
		sweep 40 20 --score '(\d+)' --unit "$unit"
		near "$(speedup)" 0.5 0.001
	done
}

@test "a prefix that changes beside the group gives no result, and inside it is converted" {
	sweep IOPS=9500 IOPS=19.0k --score 'IOPS=([\d.]+)'
	[[ $(speedup) == null ]]
	result .warning_codes | satisfies 'index("mixed_units") != null'
	sweep IOPS=9500 IOPS=19.0k --score 'IOPS=([\d.]+k?)'
	near "$(speedup)" 2 0.001
	sweep 1.2ms 600us --score '(\S+)' --unit us
	near "$(point .summary.median)" 1200 0.001
	near "$(speedup)" 2 0.001
	run -125 "$SHUMAI" compare -o compared -r 2 -F 0 --score '([\d.]+)' 'echo 9500' 'echo 19.0k'
	[[ $output == *"different things"* ]]
}

@test "a profiled run does not decide the prefix" {
	measure -r 2 --profile-runs 1 --score '([\d.]+)' sh -c '[ -e seen ] && echo 10.3k || echo 9800; touch seen'
	[[ $(point .summary.median) == 10.3 ]]
	result .warning_codes | satisfies 'index("mixed_units") == null'
}

@test "a line that overwrites another is whole, whatever the other stream does meanwhile" {
	measure --score 'Result: (\d+)' sh -c 'printf "\rResult: 9"; sleep 0.1; echo note >&2; sleep 0.1; echo 00'
	[[ $(point .summary.median) == 900 ]]
}

@test "the last line of progress does not replace a later score" {
	measure --score '(\d+) ops' sh -c 'printf "\r100 ops" >&2; sleep 0.2; echo "900 ops"'
	[[ $(point .summary.median) == 900 ]]
}

@test "a --stop-on that never matches is named" {
	measure --start-on '^Solving' --stop-on '^Done' sh -c 'echo Solving; sleep 0.05; echo " Done"'
	result .warning_codes | satisfies 'index("no_stop_line") != null'
	measure --start-on '^Solving' --stop-on 'Done' sh -c 'echo Solving; sleep 0.05; echo " Done"'
	result .warning_codes | satisfies 'index("no_stop_line") == null'
}
