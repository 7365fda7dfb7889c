#!/usr/bin/env bats
# Programs with one planted reason for not scaling must each get that diagnosis.
load helpers

second() {
	result ".bench_results[1] | $1"
}

# diagnose CAUSE: sweeps the program, and skips unless its record shows two CPUs all to itself.
diagnose() {
	(($(nproc) >= 2)) || skip "this needs two CPUs"
	local flags=(-g)
	[[ $(uname -m) != aarch64 ]] || flags+=(-mno-outline-atomics)
	measure -t 1,2 -r 3 --pin compact "$(build planted.c "${flags[@]}")" "$1" '{threads}'
	[[ $(result '[.bench_results[] | .time.runnable < 0.05 * .time.cpu and .summary.spread < 0.1
		and (.machine.stolen // 0) < 0.02] | all') == true ]] || skip "the machine was busy"
}

# How many times the CPU time of one thread two take.
cpu_growth() {
	result '.bench_results[1].time.cpu / .bench_results[0].time.cpu'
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
	local cpu
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	# shellcheck disable=SC2034 # read by measure
	PREFIX=(taskset -c "$cpu")
	measure -t 1,8 -r 2 "$(build planted.c -g)" none '{threads}'
	grep -q "more threads (8) than usable CPUs" stderr
	[[ $(point '.time.runnable < 0.1 * .time.cpu') == true ]] || skip "the machine was busy"
	[[ $(second .scaling.cause) == cpu_wait ]]
	[[ $(second '.scaling.finding[1]') == "Too many threads"* ]]
}
