#!/usr/bin/env bats
# Sweeps, and runs that end badly.
# shellcheck disable=SC2016 # the quoted scripts are for the target's shell
load helpers

@test "a target that dies inside the window leaves its profile and its status" {
	for ending in "0 3" "6 134" "9 137"; do
		run "-${ending#* }" measure "$(build marked.c)" die_inside "${ending% *}"
		scoped ';wanted;' unwanted
		[ "$(point '.runs[0].status') $(point '.bench_results | length')" = "${ending#* } 0" ]
		near "$(point '.runs[0].time.cpu')" 0.06 0.15
	done
}

@test "a run with no samples still gives a result" {
	measure -F 1 true
	[ "$(point '.runs[0].status') $(point '.bench_results | length')" = "0 1" ]
	[ -s out/report.html ]
}

@test "a command that cannot run gives a shell's status" {
	run -127 measure no-such-program
	touch plain
	run -126 measure ./plain
	printf '#!/no/such/interpreter\n' >script
	chmod +x script
	run -127 measure ./script
	printf 'echo "ran $1"\n' >script
	measure ./script fine
	[ "$(<stdout)" = "ran fine" ]
}

@test "a program whose window is refused does not run" {
	for _ in {1..5}; do
		run -125 measure -f wantde "$(build phased.c -static)" lines
		[ ! -s stdout ]
	done
}

@test "repeats of thread counts are interleaved, after warm-ups that are not recorded" {
	measure -t 1,2,3 -r 3 --warmup 1 --profile-runs 1 sh -c 'printf %s "$SHUMAI_THREAD_CNT" >>order'
	[ "$(<order)" = 123123123321123 ]
	[ "$(result '[.bench_results[].runs | length] | join(" ")')" = "4 4 4" ]
	[ "$(grep -c '^\[[0-9]*/15\]' stderr)" = 15 ]
}

@test "a sweep keeps the output in logs, shows the end of a failed one, and goes on" {
	run -7 measure -t 1,2,3 -r 1 sh -c 'echo "said $1"; [ "$1" != 2 ] || exit 7' sh '{threads}'
	[[ $output == *"| said 2"* && $output != *"said 1"* && ! -s stdout ]]
	[ "$(<"out/$(point '.runs[0].log')")" = "said 1" ]
	[ "$(result '[.bench_results[].bench_results | length] | join(" ")')" = "1 0 1" ]
}

@test "a run waits for the busy processes that the one before has left, but not for idle ones" {
	local work='i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; echo done >>steps'
	for start in "($work) &" "(($work) &)"; do
		rm -f steps
		measure -r 3 --profile-runs 1 sh -c "echo run >>steps; $start" 3>&-
		[[ $(xargs <steps) == "run done run done run done run"* ]]
		satisfies '.bench_results[0].runs | all(.warning_codes | index("processes_left"))' out/*.json
		eventually awk 'END { exit NR != 8 }' steps
	done
	measure -r 2 sh -c 'sleep 60 & echo $! >>idle' 3>&-
	xargs kill <idle
}

@test "a process that stays busy stops the sweep, unless teardown ends it" {
	local target='timeout 60 sh -c "while :; do :; done" & echo $! >>busy'
	measure -r 2 --teardown 'kill $(tail -n 1 busy)' sh -c "$target" 3>&-
	rm busy
	measure -r 2 --timeout 1 sh -c "$target" 3>&- || status=$?
	xargs kill <busy
	[[ $status == 125 && $(wc -l <busy) == 1 ]]
	grep -q "left process [0-9]* (.*) running, which is still busy after 1 s" stderr
}

@test "no run inherits a priority from the launcher's work in the one before" {
	measure -r 2 sh -c 'nice >>seen'
	[ "$(sort -u seen)" = "$(nice)" ]
}

@test "setup and teardown surround each run, outside its time" {
	measure -t 1,2 -r 1 --setup 'echo "up $SHUMAI_THREAD_CNT" >>steps' --teardown 'echo down >>steps' sh -c 'echo run >>steps'
	[ "$(tr '\n' ' ' <steps)" = "up 1 run down up 2 run down up 1 run down up 2 run down " ]
	run -125 measure --setup 'exit 4' touch ran
	[[ $output == *"setup command ended with status 4"* && ! -e ran ]]
}

@test "--timeout ends a run with its children, even those that ignore SIGTERM" {
	run -124 measure --timeout 1 sh -c 'trap "" TERM; sleep 60 & echo $! >child; wait'
	eventually has_ended "$(<child)"
	[ "$(point '.runs[0].status') $(point '.bench_results | length')" = "124 0" ]
}

@test "an interrupt ends the sweep, and keeps the run that it cut" {
	"$SHUMAI" -o out -r 2 "$(build marked.c)" endless 2>stderr &
	launcher=$!
	eventually grep -rqs inside out
	kill -TERM "$launcher"
	wait "$launcher" || status=$?
	[ "$status $(point '.runs | length') $(point '.runs[0].failure')" = "143 1 interrupted" ]
	scoped ';wanted;' unwanted
}

@test "killing the launcher loses no finished run, and orphans no target" {
	script='[ "$1" = 1 ] || { sleep 60 & echo $! >child.new; mv child.new child; wait; }'
	"$SHUMAI" -o out -t 1,2 -r 1 --profile-runs 0 sh -c "$script" sh '{threads}' 2>stderr &
	launcher=$!
	eventually test -e child
	kill -KILL "$launcher"
	eventually has_ended "$(<child)"
	[ "$(point '.bench_results | length')" = 1 ]
}

@test "a launcher killed at any moment leaves results that can be resumed" {
	arguments=(-o out -t "1,2" -r 20 "$(build marked.c)" keeps_errno)
	for pause in 0.02 0.05 0.08 0.11 0.15; do
		"$SHUMAI" --resume "${arguments[@]}" 2>stderr &
		sleep "$pause"
		kill -KILL $! 2>/dev/null || true
		wait $! || true
	done
	"$SHUMAI" --resume "${arguments[@]}" 2>stderr
	[ "$(result '[.bench_results[].bench_results | length] | join(" ")')" = "20 20" ]
}

@test "a target killed at any moment leaves a failed run, and the sweep goes on" {
	for sampler in auto signal; do
		run -137 measure --sampler "$sampler" -r 1 --profile-runs all -t "$(seq -s, 1 7 280)" "$(build lifetimes.c)" killed_in_time '{threads}00'
		[ "$(result '[.bench_results[].runs[].status] | "\(length) \(unique)"')" = "40 [137]" ]
		[ "$(result '[.bench_results[].bench_results[]] | length')" = 0 ]
	done
}

@test "a closed output pipe reaches the target, and the result is kept" {
	{ "$SHUMAI" -o out --score '(y)' yes 2>stderr || echo $? >status; } | head -n 1
	[ "$(<status) $(point '.runs[0].status')" = "141 141" ]
}

@test "on a terminal, progress is one line with the time left" {
	needs script
	TERM=xterm script -qec "$SHUMAI -o out -r 2 --profile-runs 1 true" terminal >/dev/null
	grep -qE $'\r\\[2/3\\] true, about [0-9]+ s left' terminal
}

@test "a target in another PID namespace is measured by its markers" {
	unshare -rpf --mount-proc true 2>/dev/null || skip "namespaces cannot be made"
	measure unshare -rpf --mount-proc "$(build marked.c)" each_marks
	[ "$(point '.runs[0].window | "\(.kind) \(.count)"')" = "markers 3" ]
	scoped ';wanted;' unwanted
}
