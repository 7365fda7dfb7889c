#!/usr/bin/env bash
# `cycles` against chains of known length, and against its time limit.
source "$(dirname "$0")/helpers.bash"
needs gcc jq
build latencies.c chains.so -shared -fPIC

for length in 4 10; do
	verdict "cycles: error on a chain of $length, against the 0.2 allowed" \
		"$("$SHUMAI" cycles --json chains.so "chain_of_$length" | jq ".cycles - $length | fabs")" 0.2 cycles 1
done
verdict "cycles: time taken, against the 2 s allowed" "$(seconds "$SHUMAI" cycles chains.so chain_of_10)" 2 s 1
