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

# diagnose CAUSE: sweeps the program on two CPUs, and then times it alone, thrice at each count.
diagnose() {
	use_cpus 2
	local flags=(-g) program threads
	[[ $(uname -m) != aarch64 ]] || flags+=(-mno-outline-atomics)
	program=$(build planted.c "${flags[@]}")
	measure_undisturbed -t 1,2 -r 3 --pin compact "$program" "$1" '{threads}'
	rm timings
	for threads in 1 1 1 2 2 2; do timed "${PREFIX[@]}" "$program" "$1" "$threads"; done
	[[ $(jq -s '[.[:3], .[3:] | map(.wall) | max / min] | max < 1.15' timings) == true ]] ||
		skip "the program's own time varies too much here"
}

# How many times the CPU time of one thread two take, with the program alone.
cpu_growth() {
	jq -s 'map(.user + .system) | (.[3:] | add) / (.[:3] | add)' timings
}

# Hardware threads of one core slow each other, which is a second cause and a true one.
needs_independent_cpus() {
	holds "$(cpu_growth) < 1.05" 2>/dev/null || skip "the two CPUs slowed each other"
}

@test "one lock is blocking, in the function that takes it" {
	diagnose lock
	needs_independent_cpus
	[[ $(second .scaling.cause) == blocking ]]
	[[ $(second '.scaling.finding[1]') == *" in lock (planted.c:"*mutex_lock* ]]
}

@test "a spin lock is more CPU time, in the function that spins" {
	diagnose spin-lock
	[[ $(second .scaling.cause) == cpu_cost ]]
	[[ $(second '.scaling.functions[0].name') == take_spin_lock ]]
	grep -q take_spin_lock "out/$(second .scaling.diff_svg)"
}

@test "false sharing is more CPU time, at its line" {
	diagnose false-sharing
	holds "$(cpu_growth) > 1.5" 2>/dev/null || skip "these two CPUs share a line at little cost"
	[[ $(second .scaling.cause) == cpu_cost ]]
	local line
	line=$(grep -nF 'atomic_fetch_add(own' "$TARGETS/planted.c" | cut -d: -f1)
	[[ $(second '.scaling.functions[0].name') == false_sharing ]]
	# The sample may land on the instruction after the slow one, which is the loop's.
	holds "$(second '.scaling.functions[0].line') | . == $line or . == $line - 1"
}

@test "a serial phase is told as one" {
	diagnose serial
	needs_independent_cpus
	[[ $(second .scaling.cause) == serial ]]
	[[ $(second '.scaling.finding[1]') == "A serial part"* ]]
}

@test "uneven work is not mistaken for the blocking at its barrier" {
	diagnose uneven
	needs_independent_cpus
	[[ $(second .scaling.cause) == serial ]]
	[[ $(second '.scaling.finding[1]') == "Uneven work"* ]]
}

@test "a program that scales well gets no diagnosis" {
	diagnose none
	needs_independent_cpus
	[[ $(second .scaling.cause) == null ]]
	grep -q "scales well" stderr
}

@test "too many threads wait for a CPU" {
	use_cpus 1
	local program
	program=$(build planted.c -g)
	measure_undisturbed -t 1,8 -r 2 "$program" none '{threads}'
	grep -q "more threads (8) than usable CPUs" stderr
	[[ $(second .scaling.cause) == cpu_wait ]]
	[[ $(second '.scaling.finding[1]') == "Too many threads"* ]]
}
