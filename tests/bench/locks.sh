#!/usr/bin/env bash
# What the analysis of locks costs a lock that nobody contends. waits.sh has the contended case.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs sysbench

for _ in {1..11}; do
	for option in --no-waits --frequency=997; do
		rm -rf out
		"$SHUMAI" -o out "$option" sysbench mutex --threads=1 --mutex-num=1 --mutex-locks=10000000 \
			--mutex-loops=0 run 2>/dev/null | awk '/total time:/ { print $3 + 0 }' >>"times$option"
	done
done
median() {
	sort -g "$1" | sed -n 6p
}
verdict "an uncontended mutex with the analysis of locks, against without" \
	"$(median times--frequency=997)" "$(median times--no-waits)" s 1.03
