#!/usr/bin/env bash
# What the wait flamegraph and the analysis of locks cost a benchmark that blocks all the time.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs sysbench

# Such a benchmark is noisy, so the runs take turns and their medians are compared.
for _ in {1..21}; do
	for option in --no-waits --frequency=997; do
		rm -rf out
		"$SHUMAI" -o out "$option" sysbench mutex --threads=8 --mutex-num=1 --mutex-locks=100000 \
			--mutex-loops=500 run 2>/dev/null | awk '/total time:/ { print $3 + 0 }' >>"times$option"
	done
done
median() {
	sort -g "$1" | sed -n 11p
}
verdict "sysbench mutex with the wait flamegraph, against without" \
	"$(median times--frequency=997)" "$(median times--no-waits)" s 1.03
