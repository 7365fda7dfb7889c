#!/usr/bin/env bash
# What the wait flamegraph and the analysis of locks add to a profiled run.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs sysbench

own_seconds() {
	rm -rf out
	"$SHUMAI" -o out "$@" run 2>/dev/null | awk '/total time:/ { print $3 + 0 }'
}

# overhead WHAT ROUNDS ARGUMENT...: on a virtual machine, a contended mutex can be four times as slow
# from one second to the next. So each run is held against the one before it.
overhead() {
	local round without program=(sysbench mutex --mutex-num=1 "${@:3}")
	for ((round = 0; round < $2; round++)); do
		without=$(own_seconds --no-waits "${program[@]}")
		jq -n "$(own_seconds "${program[@]}") / $without"
	done >ratios
	verdict "$1 with the analysis of locks, against without" \
		"$(jq -s 'sort | .[length / 2 | floor]' ratios)" 1 times 1.03
}

overhead "an uncontended mutex" 11 --threads=1 --mutex-locks=10000000 --mutex-loops=0
overhead "a mutex that 8 threads contend" 21 --threads=8 --mutex-locks=100000 --mutex-loops=500
