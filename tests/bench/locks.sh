#!/usr/bin/env bash
# What the wait flamegraph and the analysis of locks add to a profiled run.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs sysbench

median() {
	sort -g "$1" | jq -s '.[length / 2 | floor]'
}

# overhead WHAT ROUNDS ARGUMENT...: a contended mutex is noisy, so the runs take turns and their
# medians are compared.
overhead() {
	local round option
	rm -f times--*
	for ((round = 0; round < $2; round++)); do
		for option in --no-waits --frequency=997; do
			rm -rf out
			"$SHUMAI" -o out "$option" sysbench mutex --mutex-num=1 "${@:3}" run 2>/dev/null |
				awk '/total time:/ { print $3 + 0 }' >>"times$option"
		done
	done
	verdict "$1 with the analysis of locks, against without" \
		"$(median times--frequency=997)" "$(median times--no-waits)" s 1.03
}

overhead "an uncontended mutex" 11 --threads=1 --mutex-locks=10000000 --mutex-loops=0
overhead "a mutex that 8 threads contend" 21 --threads=8 --mutex-locks=100000 --mutex-loops=500
