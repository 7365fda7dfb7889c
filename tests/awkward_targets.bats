#!/usr/bin/env bats
# Programs and surroundings that are unusual, and must be measured like any other.
load helpers

clean_up() {
	[[ -z ${TARGET:-} ]] || kill -KILL "$TARGET" 2>/dev/null || true
}

# start CASE: runs that case of awkward.c as $TARGET, until it is ready for an attach.
start() {
	mkfifo replies
	"$(build awkward.c)" "$1" >replies 3>&- &
	TARGET=$!
	read -r _ <replies
}

@test "a child that outlives the run goes on writing, to a pipe, a terminal or a log" {
	local child='(until [ -e go ]; do sleep 0.02; done; echo late && echo late >&2 && touch done) &'
	for options in '--score=v=(\d)' '--start-on=v=' '--score=v=(\d) -t1 -r1'; do
		rm -f go 'done'
		# shellcheck disable=SC2086 # several words
		measure $options sh -c "echo v=1; $child" 3>&-
		touch go
		timeout 20 sh -c 'until [ -e done ] && grep -rq ^late stdout out; do sleep 0.02; done'
	done
}

@test "the launcher works under a small stack limit, which the target inherits" {
	# shellcheck disable=SC2016,SC2034 # for that shell, and for measure
	PREFIX=(bash -c 'ulimit -s 128 && exec "$@"' -)
	# shellcheck disable=SC2016 # the target's shell
	measure bash -c 'echo stack=$(ulimit -s); for ((i = 0; i < 30000; i++)); do :; done'
	[[ $(printed stack) == 128 && $(point '.runs[0].status') == 0 ]]
}

@test "a score is found far into its line, and a line beyond the limit is named as the cause" {
	measure --score 'v=(\d+)' sh -c 'printf "%300000s v=42\n" ""'
	[[ $(point '.bench_results[0]') == 42 ]]
	run ! measure --score 'v=(\d+)' sh -c 'head -c 67108861 /dev/zero; echo v=42'
	rm stdout
	[[ $output == *"first 64 MiB"* ]]
}

@test "a process whose main thread has exited is sampled and hooked" {
	start main_thread_exits
	run measure --pid "$TARGET" --duration 0.3 --window whole
	[[ $output != *"ptrace_scope"* ]] || skip "this user may not attach"
	holds "$(weight 'serve_after;serve;spin_steps') > 0.8 * $(weight)"
	[[ $(point '.runs[0].threads | length') == 1 ]]
	run measure --pid "$TARGET" --duration 0.5 --function serve
	[[ $output != *"ptrace_scope"* ]] || skip "this user may not attach"
	holds "$(point '.runs[0].operations') > 0"
	kill -0 "$TARGET"
}

@test "code that was moved to anonymous memory keeps its names in an attach" {
	needs_perf
	start moves_its_code
	measure --pid "$TARGET" --duration 0.3 --window whole
	holds "$(weight 'main;.*serve;spin_steps') > 0.8 * $(weight)"
}

@test "the wait in vfork has its callers" {
	[[ $(uname -m) == x86_64 ]] || skip "/proc does not show the register with the return address"
	measure --window whole "$(build awkward.c)" waits_in_vfork
	cat out/*/{wait,idle}.folded >waits || true
	holds "$(weight 'main;waits_in_vfork;[_a-z]*vfork' waits) > 0"
	[[ $(weight truncated waits) == 0 ]]
}

@test "each region that was ended without being open is named" {
	measure "$(build awkward.c)" ends_unopened_regions
	[[ $(grep -oE '"(phase1|phase2|other)"' stderr | xargs) == "phase1 phase2 other" ]]
}

@test "rare sleeps in brief calls show as blocked time, and no estimate passes the whole" {
	measure --function rarely_sleeps "$(build awkward.c)" sleeps_in_brief_calls
	holds "$(point .time.blocked) > 0.1"
	# The target goes on for a moment after it has read its own count.
	holds "$(point '.perf["context-switches"]') <= $(printed switches) + 20"
}

@test "the rate of calls includes the time between them" {
	measure --function serve "$(build awkward.c)" sleeps_between_calls
	holds "$(point '.bench_results[0]') | . >= $(printed rate) and . <= 20 / 0.095"
	[[ $(result .unit) == calls/s ]]
}

@test "a coroutine is refused, and its body can be measured as the error says" {
	needs clang++
	for compiler in g++ clang++; do
		program=$(TARGET_CC=$compiler build coroutine.cpp -std=c++20)
		run -125 measure --function produce "$program"
		[[ $output =~ is\ a\ coroutine.*(coroutine\+0x[0-9a-f]+) ]]
		measure --function "${BASH_REMATCH[1]}" "$program"
		holds "$(point .operations) | . >= 3 and . <= 4"
	done
}

@test "the loader of a 32-bit program has nothing to complain of" {
	local program=/lib32/libc.so.6 # it prints its version
	"$program" >alone || skip "no 32-bit program runs here"
	measure "$program"
	run ! grep 'ld\.so' stderr
	measure sh -c "$program 2>&1; true"
	cmp alone stdout
}

@test "nor has that of system() and popen(), once the library is out of reach" {
	mkdir product
	cp -a "$SHUMAI" "$BUILD"/libshumai-preload*.so product
	for way in by_system by_popen; do
		cp -a "$BUILD/libshumai-preload.so" product
		SHUMAI=product/shumai-exec measure env LD_PRELOAD=libm.so.6 \
			"$(build loses_library.c)" "$way" product/libshumai-preload.so
		[[ $(<stdout) == libm.so.6 ]]
		run ! grep 'ld\.so' stderr
	done
}

@test "calls that share a fixed amount of work are timed, and not counted" {
	use_one_cpu
	measure -t 1,4 -r 3 -f wanted "$(build divided.c)" shared '{threads}'
	result . | satisfies '.unit == "s" and .bench_results[1].summary.speedup < 1.5'
	measure -t 1,4 -r 3 -f wanted "$(build divided.c)" each_its_own '{threads}'
	result . | satisfies '.unit == "calls/s" and .bench_results[1].summary.speedup < 1.5 and
		any(.warnings[]; contains("--work 1"))'
	measure -t 1,2 -r 1 -f wanted "$(build divided.c)" beside_pollers '{threads}'
	[[ $(result .unit) == calls/s ]]
}

@test "processes that each start the whole thread count are named" {
	# shellcheck disable=SC2016
	local job='for _ in $(seq "$1"); do "$0" each_its_own "$OMP_NUM_THREADS" & done; wait'
	measure -t 1,3 -r 1 --no-explain sh -c "$job" "$(build divided.c)" '{threads}'
	result .warning_codes | satisfies 'index("nested_threads") != null'
	measure -t 1,3 -r 1 --no-explain env OMP_NUM_THREADS=1 sh -c "$job" "$(build divided.c)" '{threads}'
	result .warning_codes | satisfies 'index("nested_threads") == null'
}
