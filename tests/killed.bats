#!/usr/bin/env bats
# A launcher that is killed or interrupted at any moment leaves nothing behind, and can be resumed.
load helpers

SERVER=$TARGETS/server.py

setup() {
	enter_scratch
	mkdir tmp
}

clean_up() {
	[[ -z ${started:-} ]] || kill "$started" 2>/dev/null || true
}

# strike MICROSECONDS ARGUMENT...: starts shumai-exec four times, and sends it a signal at a random
# moment within that time. No process and no temporary file may outlive it.
strike() {
	local signal moment
	for signal in 9 2 9 15; do
		moment=$((RANDOM * $1 / 32768))
		echo "signal $signal after $moment µs"
		[[ $2 != compare ]] || rm -rf out
		TMPDIR=$PWD/tmp "$(build assassin.c)" "$signal" 0 "$moment" "$SHUMAI" "${@:2}"
		[[ -z $(ls -A tmp) ]]
	done
}

# resumes ARGUMENT...: a sweep of two counts, each of which must get all its runs and no more.
resumes() {
	local sweep=(-o out --resume -r 2 --profile-runs 1 --no-explain "$@")
	strike 400000 "${sweep[@]}"
	"$SHUMAI" "${sweep[@]}"
	satisfies '[.bench_results[] | [.runs[] | select(.failure != "interrupted") | [.profiled, .failure]]]
		| length == 2 and all(. == [[true, null], [false, null], [false, null]])' out/*.json
	[[ -z $(find out -name '.draft-*' -o -name '*after-*' -o -name journal) ]]
}

@test "rounds of shumai_run are resumed" {
	resumes -t 1,2 --time 0.02 "$(build rounds.c)" harness
}

@test "a sweep of clients is resumed" {
	resumes --clients 1,2 --load "$SERVER ask {clients} 0.01" "$SERVER" serve
}

@test "the load on a running server is resumed, and the server runs on" {
	"$SERVER" serve 3>&- &
	started=$!
	# python3 may be a wrapper script, and a result is named after the program that it finds.
	eventually test -S socket
	resumes -p "$started" --ready "$SERVER ask 1 0" --clients 1,2 --load "$SERVER ask {clients} 0.01"
	"$SERVER" ask 1 0
}

@test "a comparison of servers leaves neither running" {
	strike 600000 compare -o out -r 50 --load "$SERVER ask 1 0" "$SERVER serve" "$SERVER serve plain"
}

@test "a run under Valgrind leaves no folder" {
	needs valgrind
	[[ -d $BUILD/valgrind ]] || skip "the Valgrind tool was not built"
	strike 300000 characterize -o out --resume sleep 1
}

@test "--resume removes the drafts and interim profiles that no result names" {
	measure -r 2 true
	touch out/.draft-0123abcd out/true.files/{.draft-0123abcd,after-1-cpu.svg,t2-after-10-wait.stacks}
	touch out/after-1-mine.svg out/true.files/region-after-1-cpu.svg
	"$SHUMAI" -o out --resume -r 2 true
	[[ $(find out -name '.draft-*' -o -name '*after-*' | sort | xargs) == \
		'out/after-1-mine.svg out/true.files/region-after-1-cpu.svg' ]]
}
