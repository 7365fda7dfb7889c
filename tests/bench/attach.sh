#!/usr/bin/env bash
# The longest that an attach holds up a program of 100 threads, of which 2 or all are busy.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"

pause_ms() {
	rm -rf out
	"$SHUMAI" -o out -p "$target" -d 0.05 -F 0 "$@" 2>/dev/null
	jq '.bench_results[0].runs[0].attach_pause * 1000' out/*.json
}

median_of_three() {
	for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p
}

build resident.c resident
mkfifo orders
for busy in 2 100; do
	./resident <orders >/dev/null &
	target=$!
	exec {orders}>orders
	printf 'workers %d\nsleepers %d\n' "$busy" $((100 - busy)) >&"$orders"
	sleep 0.5
	verdict "attach pause, markers, $busy of 100 threads busy" "$(median_of_three pause_ms)" 20 ms 1
	verdict "attach pause, --function, $busy of 100 threads busy" \
		"$(median_of_three pause_ms --function request)" 20 ms 1
	exec {orders}>&-
	wait "$target"
done
