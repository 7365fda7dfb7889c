#!/usr/bin/env bats
# shumai_run, and where threads are placed.
load helpers

needs_two_cpus() {
	(($(nproc) >= 2)) || skip "needs two CPUs"
}

@test "one process runs the warm-ups, the profiled rounds and the timed, interleaved" {
	printf 'threads = [1, 3]\ntime = 0.1\nrepeat = 2\nwarmup = 1\n[params]\nbatch-size = 100\n' >bench.toml
	measure -c bench.toml --profile-runs 1 "$(build rounds.c)" harness
	[ "$(cat out/*.files/*.log | tr -d '\n' | sed 's/round of//g')" = "loading 1 3 1 3 1 3 3 1" ]
	[ "$(result '[.bench_results[].runs[].operations] | join(" ")')" = "100 100 100 600 600 600" ]
	[ "$(result '[.bench_results[1].runs[0].threads[].operations // empty] | join(" ")')" = "100 200 300" ]
	[ "$(result '"\(.load_results.rows) \(.cleanup_results["left over"])"')" = "42 0.5" ]
	[ "$(point '.runs[0].window.kind')" = harness ]
	holds "$(point '.runs[0].window.seconds') > 0.04"
	scoped ';wanted;' unwanted 10
}

@test "a line that closes the window as its round ends belongs to that round" {
	for options in "--start-on START --stop-on STOP" "--stop-on STOP"; do
		rm -rf out
		# shellcheck disable=SC2086
		measure -t 1,2 -r 10 --profile-runs 1 --time 0.02 $options "$(build rounds.c)" announced
		[ "$(result '[.bench_results[].runs[] | select(.status == 0 and .window.count == 1)] | length')" = 22 ]
	done
}

@test "a worker that skips the barrier meets it at its first shumai_running" {
	measure -t 2 -r 1 --time 0.1 "$(build rounds.c)" harness "no barrier"
	[ "$(point '.runs[0].window.count')" = 2 ]
}

@test "operations that a worker both reports and returns count once" {
	measure --time 0.05 "$(build rounds.c)" careless twice
	[ "$(point '.runs[0].operations')" = "$(printed count)" ]
}

@test "without operations, a round has a result only if the time did not end it" {
	measure --time 0.01 "$(build rounds.c)" careless uncounted
	[ "$(point '.runs[0].result')" = null ]
	measure --time 0.01 "$(build rounds.c)" careless "fixed work"
	holds "$(point '.runs[0].result') >= 0.029"
}

@test "a round that --duration cuts says why it has no rate" {
	measure -t 1 -r 1 --time 1 --duration 0.02 "$(build rounds.c)" harness
	[ "$(point '.runs[0].operations')" = null ]
	point '.runs[0].warnings[]' | grep -q 'too few steps'
}

@test "alone, the program runs one round on one thread" {
	run -0 "$(build rounds.c)" harness
	[ "$output" = $'loading\nround of 1' ]
}

@test "a crash fails its round, and the rest run in a new process" {
	run -134 measure -t 1,2,3 -r 1 --time 0.05 "$(build rounds.c)" harness crash
	[ "$(result '[.bench_results[].runs[0].status] | join(" ")')" = "0 134 0" ]
}

@test "--pin gives each thread a CPU of its own, OpenMP's too" {
	needs_two_cpus
	for flags in -pthread -fopenmp; do
		measure -t 2 -r 1 --profile-runs all --pin compact "$(build rounds.c "$flags")" places 2
		[ "$(grep -E '^place [0-9]+$' stdout | sort -u | wc -l)" = 2 ]
		[ "$(printed allowed)" = "$(nproc)" ]
		[ "$(point '[.runs[0].threads[].pinned_cpu] | unique | length')" = 2 ]
	done
}

@test "--pin holds under LLVM's OpenMP, which binds its threads itself" {
	needs_two_cpus
	needs clang
	program=$(TARGET_CC=clang build rounds.c -fopenmp) || skip "clang has no OpenMP runtime"
	for bind in false true; do
		OMP_PROC_BIND=$bind measure -t 2 -r 1 --profile-runs all --pin compact "$program" places 2
		[ "$(grep -E '^place [0-9]+$' stdout | sort -u | wc -l)" = 2 ]
	done
}

@test "--pin takes a list, but only of CPUs that we may use" {
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	measure --pin "$cpu" "$(build rounds.c)" places 2
	[ "$(grep -c "^place $cpu$" stdout)" = 2 ]
	run -125 measure --pin 1023 true
	[[ $output == *"CPU 1023"* && ! -e out ]]
}

@test "--limit-cpus narrows the CPUs and the answers about them" {
	needs_two_cpus
	measure -t 1 -r 1 --profile-runs all --limit-cpus "$(build rounds.c)" places 2
	[ "$(printed online) $(printed allowed) $(point '.runs[0].usable_cpus')" = "1 1 1" ]
	[ "$(grep -E '^place [0-9]+$' stdout | sort -u | wc -l)" = 1 ]
}

@test "the C++ example runs" {
	g++ -O2 -pthread -I"$ROOT/preload" "$ROOT/examples/counters.cpp" -o counters
	measure -t 1,2 -r 1 --time 0.2 ./counters
	holds "$(result '.bench_results[1].bench_results[0]') > 0 and $(weight count_events) >= 0.5 * $(weight)"
}

@test "the Rust example runs" {
	needs rustc
	rustc -O -g "$ROOT/examples/sorting.rs" -o sorting
	measure -t 2 -r 1 ./sorting
	[ "$(point '.runs[0].window | "\(.kind) \(.count)"')" = "markers 2" ]
	scoped sort_chunks random_numbers 10
	holds "$(point '.runs[0].operations') > 0"
}

@test "a round that the target ends early, because it is told to stop, has no result" {
	run -143 measure -r 2 --profile-runs 0 "$(build rounds.c)" polite interrupts
	[[ $(point '.runs | map("\(.failure_code) \(.result)") | join(",")') == "interrupted null" ]]
	run -124 measure -r 1 --profile-runs all --timeout 0.2 "$(build rounds.c)" polite
	[[ $(point '.runs[0] | "\(.failure_code) \(.result)"') == "timeout null" ]]
}

@test "CPUs that --pin or taskset withholds are not taken for the program's fault" {
	needs_two_cpus
	needs taskset
	local cpu limit
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	for limit in "--pin $cpu" "taskset -c $cpu"; do
		# shellcheck disable=SC2086
		measure -t 1,2 -r 3 --work-per-thread 1 $limit "$(build divided.c)" each_its_own '{threads}'
		result . | satisfies '(.warning_codes | index("too_many_threads") != null) and
			.bench_results[1].scaling.bottlenecks[0].kind == "oversubscribed"'
	done
	measure -t 1,2 -r 1 --pin "$cpu" "$(build divided.c)" one_after_another
	result .warning_codes | satisfies 'index("too_many_threads") == null'
}
