#!/usr/bin/env bats
# Counters where they are scarce: many threads, few descriptors, and a PMU with another user.
load ../helpers

SIX_EVENTS=cycles,instructions,r1,r2,r3,r8

setup() {
	enter_scratch
	export TARGET_CC=aarch64-linux-gnu-gcc
	[[ $(uname -m) != aarch64 ]] || TARGET_CC=gcc
	cp "$(build ../arm64/targets/many_marking_arch_aarch64.c)" many_marking
}

# measure_in_guest BEFORE ARGUMENTS [OPTION...]: BEFORE is shell text that precedes the command.
measure_in_guest() {
	"$BATS_TEST_DIRNAME/guest.sh" --share . --sysctl kernel.perf_event_paranoid=2 "${@:3}" \
		sh -c "$1 shumai-exec -o out -F 0 $2 && rm -f out/report.html"
}

# The result lists only the busiest threads, and each of those must have its count.
every_listed_thread_counted() {
	[[ $(point '[.runs[0].threads[] | select(.windows) | .perf.r8] | length > 30 and all(. > 0)') == true ]]
}

@test "300 marking threads are counted exactly under a limit of 1,024 descriptors" {
	measure_in_guest 'ulimit -n 1024;' "-e $SIX_EVENTS ./many_marking 300" --user
	near "$(point .perf.instructions)" 300e6 0.001
	near "$(point .perf.r8)" 300e6 0.001
	[[ $(point .coverage.instructions) == null ]]
	every_listed_thread_counted
}

@test "marking threads that have no descriptors left are counted from outside" {
	measure_in_guest 'ulimit -S -n 32;' "-e $SIX_EVENTS ./many_marking 60" --user
	near "$(point .perf.instructions)" 60e6 0.02
	every_listed_thread_counted
}

@test "events that fit only an empty PMU take turns beside a watchdog, and the rest do not" {
	cp "$(build ../arm64/targets/hold_counter.c)" hold_counter
	measure_in_guest ./hold_counter "-e $SIX_EVENTS ./many_marking 40"
	near "$(point .perf.r8)" 40e6 0.02
	[[ $(point .coverage.r8) == null ]]
	rm -r out
	measure_in_guest ./hold_counter "-e $SIX_EVENTS,r4 --window whole ./many_marking 40"
	holds "$(point .coverage.r8) > 0.5 and $(point .coverage.r8) < 1"
}
