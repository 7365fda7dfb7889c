#!/usr/bin/env bats
# Programs with one planted reason for not scaling must each get that diagnosis.
load helpers

second() {
	result ".bench_results[1] | $1"
}

# Whether to skip is decided from the kernel's figures and from runs without shumai-exec. If its own
# results decided, a regression would read as a busy machine.

# use_cpus COUNT: makes `measure` run on the first COUNT usable CPUs, which it leaves in CPUS.
use_cpus() {
	needs taskset
	(($(nproc) >= $1)) || skip "this needs $1 CPUs"
	CPUS=$(taskset -cp $$ | jq -Rr "[split(\": \")[1] / \",\" | .[] / \"-\" | map(tonumber)
		| range(first; last + 1) | tostring][:$1] | join(\",\")")
	# shellcheck disable=SC2034 # `measure` reads it
	PREFIX=(taskset -c "$CPUS")
}

# The seconds that those CPUs have been idle, on average.
idle_seconds() {
	awk -v cpus="^cpu(${CPUS//,/|})\$" -v hz="$(getconf CLK_TCK)" \
		'$1 ~ cpus { idle += $5 + $6; count++ } END { printf "%.3f", idle / hz / count }' /proc/stat
}

# timed COMMAND...: appends its wall and CPU seconds to ./timings.
timed() {
	local TIMEFORMAT='{"wall": %R, "user": %U, "system": %S}' LC_ALL=C
	{ time "$@" 2>&4; } 4>&2 2>>timings
}

# measure_undisturbed ARGUMENT...: skips if other processes, or the hypervisor, took 5% of the CPUs.
measure_undisturbed() {
	local before others
	before=$(idle_seconds)
	timed measure "$@"
	others=$(jq -s "last | 1 - ($(idle_seconds) - $before + (.user + .system) / ([$CPUS] | length)) / .wall" timings)
	[[ $(jq -n "$others >= 0.05") == false ]] || skip "other work took $others of the CPUs"
}

# diagnose CASE: sweeps the program on two CPUs. `make bench` scores all the cases.
diagnose() {
	use_cpus 2
	local flags=(-g) program
	[[ $(uname -m) != aarch64 ]] || flags+=(-mno-outline-atomics)
	program=$(build planted.c "${flags[@]}")
	measure_undisturbed -t 1,2 -r 1 --no-explain "$program" "$1" '{threads}'
}

# found KIND MEMBER: of the largest bottleneck of that kind. The CPUs may add one of their own.
found() {
	second "[.scaling.bottlenecks[] | select(.kind == \"$1\")][0].$2"
}

@test "a lock is named, with the function that waits for it" {
	diagnose mutex
	[[ $(found lock object) == accounts && $(found lock function) == post_interest ]]
	grep -q "lost to a lock: post_interest (planted.c:" stderr
}

@test "a serial phase is not blamed on the threads that idle throughout" {
	diagnose serial
	[[ $(found serial function) == sort_output && $(found lock kind) == null ]]
}

@test "consumers wait for what their source waits for" {
	diagnose slow-source
	[[ $(found dependency function) == take_items && $(found dependency holder) == read_sensor ]]
}

@test "too many threads wait for a CPU" {
	use_cpus 1
	local program
	program=$(build planted.c -g)
	measure_undisturbed -t 1,8 -r 1 --no-explain "$program" none '{threads}'
	grep -q "more threads (8) than usable CPUs" stderr
	[[ $(second .scaling.cause) == cpu_wait ]]
	[[ $(second '.scaling.bottlenecks[0].kind') == oversubscribed ]]
}
