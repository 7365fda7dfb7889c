#!/usr/bin/env bats
# The arithmetic is in unit/cycles.c, and the accuracy is judged by `make bench`.
load helpers

setup() {
	enter_scratch
	cp "$(build latencies.c -shared -fPIC)" chains.so
}

@test "cycles finds a chain's length and sets the call's own cost apart" {
	"$SHUMAI" cycles --json chains.so with_set_up >result.json
	satisfies '[.ticks, .overhead_ticks, .spurious_minimums, .total_variance, .max_deviation,
		.variance_of_variances, .variance_of_minimums] | all(. >= 0)' result.json
	[[ $(jq .noisy result.json) == false ]] || skip "the machine is too noisy to tell"
	near "$(jq .cycles result.json)" 10 0.25
	near "$(jq '.call_ticks / .ticks' result.json)" 400 0.5
}

@test "what the function prints stays out of the result" {
	run -0 --separate-stderr "$SHUMAI" cycles chains.so talkative
	[[ $output == "talkative: "*"cycles per repetition"* && $output != *"first call"* ]]
}

@test "a C++ function is found by its plain name" {
	echo 'void spin(unsigned long n) { while (n--) __asm__ volatile("nop"); }' >spin.cpp
	g++ -O2 -shared -fPIC spin.cpp -o spin.so
	"$SHUMAI" cycles --json spin.so spin | satisfies '.ensembles > 0'
}

@test "cycles gives no figure where a repetition has no one cost" {
	run -125 "$SHUMAI" cycles chains.so ignores_repetitions
	[[ $output == *"does not grow"* ]]
	run -125 --separate-stderr "$SHUMAI" cycles --json chains.so quadratic
	satisfies '.cycles == null and (.unavailable.cycles | contains("in proportion"))' <<<"$output"
}

@test "cycles names what is wrong with the library or the function" {
	local case
	for case in "crashes:crashed" "sleeps:--function" "absent:exports no" "not_a_function:exports no" "puts:exports no"; do
		run -125 "$SHUMAI" cycles chains.so "${case%%:*}"
		[[ $output == *"${case#*:}"* ]]
	done
	echo text >text.so
	run -125 "$SHUMAI" cycles text.so anything
	[[ $output == *"-shared"* ]]
	run -125 "$SHUMAI" cycles chains.so
}
