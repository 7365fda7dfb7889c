#!/usr/bin/env bats
# Who is measured when.
load helpers

marked() {
	measure "${OPTIONS[@]}" "$(build marked.c)" "$@"
}

window() {
	point ".runs[0].window.$1"
}

@test "the header's markers scope the samples, the time and the counters" {
	marked once
	scoped ';wanted;' unwanted
	near "$(weight ';wanted;') / $(weight 'wanted;')" 0.7 0.15
	near "$(window seconds)" "$(printed length)" 0.05
	near "$(point '.perf["page-faults"]')" 1000 0.02
	near "$(point '.bench_results[0]')" "500 / $(window seconds)" 0.001
	[ "$(window kind) $(window count)" = "markers 1" ]
}

@test "markers that are declared weak and undefined work as well" {
	measure "$(build marked.c -DBY_NAME)" once
	scoped ';wanted;' unwanted
	[ "$(point '.runs[0].operations')" = 500 ]
}

@test "the header builds in strict C and C++, and does nothing alone" {
	printf '#include <shumai.h>\nint main(void) { shumai_begin(); shumai_end(); return shumai_running(); }\n' >alone.c
	printf '#include <shumai.h>\nvoid other(void);\nvoid other(void) { shumai_note("x", 1); }\n' >other.c
	for compiler in "gcc -std=c99" "gcc -std=c11 -flto" "g++ -x c++ -std=c++11" "g++ -x c++ -std=c++20 -static"; do
		$compiler -O2 -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror -I"$ROOT/preload" alone.c other.c -o alone
		./alone
	done
}

@test "nested marks are one window, and repeated ones add up" {
	marked nested
	scoped ';wanted;' unwanted
	[ "$(window count) $(window mismatches)" = "3 0" ]
	near "$(point .time.cpu)" 0.12 0.05
}

@test "a million windows of a microsecond are all counted, and sampled apart" {
	marked brief 1000000
	[ "$(window count)" = 1000000 ]
	scoped ';wanted_briefly' unwanted_briefly
	holds "$(window marker_cost) > 0"
	holds "$(point '.coverage["task-clock"]') < 1"
	grep -q "shorter than the sampling period" stderr
}

@test "marks around each operation keep the speed-up true" {
	# Each thread reports its own microseconds inside, so the rate is a million per thread.
	OPTIONS=(-t "1,3" -r 1)
	marked turns '{threads}'
	near "$(result '.bench_results[0].bench_results[0]')" 1e6 0.1
	near "$(result '.bench_results[1].bench_results[0]')" 3e6 0.25
}

@test "a thread that marks is measured inside its own marks only" {
	marked each_marks
	scoped ';wanted;' unwanted
	near "$(point '.perf["page-faults"]')" 1500 0.05
	near "$(point .time.cpu)" 0.24 0.1
	[ "$(point '[.runs[0].threads[] | select(.marks)] | length')" = 3 ]
}

@test "threads that never mark follow, whether they start inside the window or before it" {
	for arrangement in followers pool; do
		marked "$arrangement"
		scoped ';wanted;' unwanted
		near "$(point '.perf["page-faults"]')" 1500 0.05
		near "$(point .time.cpu)" 0.18 0.1
		[ "$(point '.runs[0].threads_seen') $(point '.coverage["page-faults"]')" = "4 null" ]
	done
}

@test "a follower that runs through a window shorter than a scheduler tick has CPU time in it" {
	measure -r 9 --profile-runs 1 "$(build lifetimes.c)" spinning_follower
	[ "$(point '[.runs[].threads[] | select(.marks | not) | .cpu > 0] | "\(length) \(all)"')" = "10 true" ]
	[ "$(point '[.runs[].threads[] | .runnable <= .inside] | all')" = true ]
}

@test "CPU time between two lines that are a few scheduler ticks apart is an estimate" {
	measure --start-on '^a' --stop-on '^b' sh -c 'sleep 0.05; echo a; sleep 0.01; echo b; sleep 0.05'
	holds "$(window seconds) > 0.04 or $(point '.runs[0].coverage["task-clock"] // 1') < 1"
}

@test "children follow, through fork and through exec" {
	marked children
	scoped ';wanted;' unwanted
	scoped ';also_wanted;' unwanted
	near "$(point .time.cpu)" 0.125 0.12
}

@test "a parent does not follow its child" {
	marked child_marks
	scoped ';wanted;' unwanted
	[ "$(point '.runs[0].threads_seen')" = 1 ]
}

@test "a window stays open across exec" {
	marked exec_inside
	scoped ';wanted;' unwanted
	scoped ';also_wanted;' unwanted
	[ "$(window count) $(window mismatches)" = "1 0" ]
}

@test "what was sampled before a child's marker fired is discarded" {
	measure sh -c "$(build phased.c) faults; $(build marked.c) once; true"
	[ "$(window kind)" = markers ]
	scoped ';also_wanted;' 'unwanted|;faults;'
	near "$(point '.perf["page-faults"]')" 1000 0.02
}

@test "unbalanced markers are counted, and an open window closes with its thread" {
	marked unbalanced
	scoped ';wanted;' unwanted
	[ "$(window count) $(window mismatches)" = "1 3" ]
	holds "$(window seconds) >= 0.06 and $(window seconds) < $(point '.runs[0].wall_seconds')"
}

@test "markers that never fire are an error that names the way out" {
	run -125 marked never
	[[ $output == *"--window whole"* ]]
	OPTIONS=(--window whole)
	marked never
	scoped unwanted nothing
}

@test "a window that never opened is the one reason for all that is missing" {
	run -125 marked never
	[ "$(point '[.runs[0].unavailable | del(.result)[]] | unique | join("|")')" = "the window never opened" ]
}

@test "markers in a daemon that outlives the first process are explained" {
	run -125 measure "$(build lifetimes.c)" daemonizes
	[[ $output == *"keep a daemon in the foreground"* ]]
}

@test "a thread that the process's exit ends inside its window keeps all its time" {
	for linking in -pie -static; do
		measure "$(build lifetimes.c "$linking")" exit_over_marker
		near "$(point .time.cpu)" "$(printed cpu)" 0.15
	done
}

@test "a whole run's parts leave out our own holding up, as its length does" {
	measure -r 10 true
	[ "$(point '[.runs[] | .threads[0].inside <= .window.seconds * 1.001 + 1e-5] | all')" = true ]
}

@test "operations of a warm-up, a pause and a cool-down are not the window's" {
	marked warmed_up
	[ "$(point '.runs[0].operations')" = 400 ]
	OPTIONS=(--keep last)
	marked warmed_up
	[ "$(point '.runs[0].operations')" = 200 ]
}

@test "a follower's operations in brief windows all count, and never as the last one's" {
	marked quick_turns
	[ "$(point '.runs[0].operations')" = 1000 ]
	OPTIONS=(--keep last)
	marked quick_turns
	[ "$(point '.runs[0].operations // 1')" = 1 ]
}

@test "operations that are only reported outside the windows all count" {
	for before in 0 1; do
		marked summed_outside "$before"
		[ "$(point '.runs[0].operations')" = 300 ]
	done
}

@test "markers count in the destructor of a thread's key" {
	for linkage in -pie -static; do
		measure "$(build marked.c "$linkage")" in_destructor
		[ "$(window count) $(window mismatches)" = "2 0" ]
		near "$(point .time.cpu)" 0.1 0.1
	done
}

@test "a main thread that has left is not measured, and hides no memory" {
	for sampler in auto signal; do
		OPTIONS=(--sampler "$sampler")
		marked main_leaves
		[ "$(point '.runs[0].threads_seen')" = 1 ]
		holds "$(point '.runs[0].peak_memory') > 0"
	done
}

@test "waiting for a CPU between windows is not taken off their CPU time" {
	use_one_cpu
	marked waits_between
	near "$(point .time.cpu)" "$(printed cpu)" 0.35
	holds "$(point .time.cpu) <= 1.02 * $(printed cpu)"
}

@test "a program that is started over and over waits for us once, and is still counted" {
	needs_perf
	# shellcheck disable=SC2016 # for the target's shell
	measure sh -c 'for i in $(seq 300); do /bin/true; done'
	holds "$(point '.runs[0].threads_seen') >= 301 and $(point '.perf["context-switches"]') > 0"
	# A wait is a sleep, which a process that does nothing else has no other cause for.
	holds "$(point '[.runs[0].threads[] | select(.name == "true") | .perf["context-switches"] | numbers | select(. < 2)] | length') > 20"
	grep -q "many brief processes" stderr
}

@test "the time for which child processes wait for us is reported" {
	measure sh -c 'for i in 1 2 3 4 5; do /bin/true; done'
	holds "$(window held_up) > 0"
}

@test "a thousand brief threads that mark are all counted" {
	marked brief_markers
	[ "$(window count) $(window mismatches)" = "1000 0" ]
}

@test "a thread inherits nothing from those that had its slot" {
	measure "$(build lifetimes.c)" reuses_slots
	[ "$(point '[.regions[].calls] | sort | join(" ")')" = "10 20 30 40 50 60" ]
}

@test "a thread is not taken for the one whose stack it inherits" {
	[ "$(uname -m)" = x86_64 ] || skip "the target knows the layout of x86-64 only"
	measure "$(build marked.c -static -s)" decoy
	[ "$(point '[.runs[0].threads[] | select(.marks).tid] | unique | length')" = 5 ]
}

@test "markers keep errno" {
	marked keeps_errno
}

@test "--keep last counts each thread's last window" {
	OPTIONS=(--keep last)
	marked last_of_three
	scoped ';wanted;' unwanted
	near "$(point '.perf["page-faults"]')" 400 0.02
	[ "$(window count) $(point '.runs[0].operations')" = "1 3" ]
}

@test "lines of output open and close the window, and give the score" {
	measure --start-on '^start$' --start-nth 2 --stop-on '^stop' --score 'rate (\S+)' --unit req/s "$(build phased.c)" lines
	scoped ';wanted;' unwanted
	[ "$(point '.bench_results[0]') $(result .unit) $(window count)" = "2500 req/s 1" ]
	"$(build phased.c)" lines 2>/dev/null | cmp - stdout
}

@test "every match starts a window, unless only the last is kept" {
	measure --start-on start --stop-on stop "$(build phased.c)" lines
	[ "$(window count)" = 2 ]
	near "$(point .time.cpu)" 0.15 0.15
	measure --start-on start --stop-on stop --keep last "$(build phased.c)" lines
	[ "$(window count)" = 1 ]
	scoped ';wanted;' unwanted
}

@test "a line or a score that never comes is an error" {
	run -125 measure --start-on ready echo steady
	[[ $output == *"no line of the output matched --start-on 'ready'"* ]]
	run -125 measure --start-on st --start-nth 3 echo steady
	[[ $output == *"matched 1 times"* ]]
	run -125 measure --score 'rate (\S+)' echo rate 1,500
	[[ $output == *comma* ]]
}

@test "--window threads runs from the first thread's start to the last one's end" {
	measure --window threads "$(build phased.c)" two_teams
	scoped ';wanted;' unwanted
	scoped ';between;' unwanted
	near "$(point '.perf["page-faults"]')" 1500 0.08
	near "$(point .time.cpu)" 0.2 0.1
	run -125 measure --window threads true
}

@test "--delay and --duration bound the window, which then is no result" {
	measure --delay 0.5 --duration 0.4 "$(build phased.c)" by_the_clock
	scoped ';wanted;' unwanted 10
	near "$(window seconds)" 0.4 0.2
	[ "$(window cut) $(point '.bench_results | length')" = "true 0" ]
	run -125 measure --delay 5 true
	[[ $output == *--delay* ]]
}

@test "--duration cuts a marked window, and its counters with it" {
	OPTIONS=(--duration 0.05)
	marked once
	scoped ';wanted;' 'also_wanted|unwanted' 3
	[ "$(window cut) $(point '.bench_results | length')" = "true 0" ]
	holds "$(point .time.cpu) <= $(window seconds) + 0.01 and $(point '.perf["page-faults"]') < 100"
}

@test "a --duration that the window does not reach cuts nothing" {
	OPTIONS=(--duration 30)
	marked once
	[ "$(window cut) $(point '.bench_results | length')" = "false 1" ]
}
