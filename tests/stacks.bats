#!/usr/bin/env bats
# Whole and true stacks, from programs of every build.
load stack_helpers

CHAIN='^_start;[^[]*;main;outer'
WORK='inner;spin(;|$)'

kinds() {
	build stack_kinds.c "$@"
}

@test "stacks are whole without frame pointers, through libc's assembly" {
	measure "$(kinds)" fill
	mostly "$CHAIN;fill"
	mostly ';fill;[^;]+' 0.8
	rooted
}

@test "every linker's layout gives the same stack" {
	local linker
	for linker in bfd gold lld mold; do
		command -v "ld.$linker" >/dev/null || continue
		for layout in -pie -no-pie; do
			measure "$(kinds "-fuse-ld=$linker" "$layout")" plain
			mostly "$CHAIN;plain;$WORK"
		done
	done
}

@test "a static program without .eh_frame_hdr unwinds" {
	local program
	program=$(kinds -static -Wl,--no-eh-frame-hdr)
	measure "$program" plain
	mostly "$CHAIN;plain;$WORK"
	measure "$program" threaded
	mostly "^[_a-z]*clone3?;[^;]+;thread_body;$WORK|^thread_start;"
}

@test ".debug_frame serves where there is no .eh_frame, also from a compressed debug file" {
	cp "$(kinds -g -fno-asynchronous-unwind-tables -fno-unwind-tables)" program
	objcopy --only-keep-debug --compress-debug-sections program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	measure ./program realigned
	mostly "$CHAIN;realigned;$WORK"
}

@test "code without any unwind rules unwinds, with frame pointers and without" {
	for frames in -fno-omit-frame-pointer -fomit-frame-pointer; do
		measure "$(kinds -fno-asynchronous-unwind-tables -fno-unwind-tables "$frames")" plain
		mostly "$CHAIN;plain;$WORK"
	done
}

@test "alloca in a realigned frame" {
	measure "$(kinds)" realigned
	mostly "$CHAIN;realigned;$WORK"
}

@test "a frame larger than the kernel's copy" {
	measure "$(kinds)" large
	mostly "$CHAIN;large;$WORK" 0.8
	mostly "($CHAIN|^\[truncated\]).*;$WORK"
}

@test "a thread's first deep samples get their callers, and never those of another function" {
	needs_perf
	measure "$(kinds)" deep_threads
	mostly ";large_in_thread;large;$WORK" 0.9
	measure "$(kinds)" deep_in_turn
	never ';first_caller;second_large;|;second_caller;first_large;'
}

@test "recursion keeps its exact depth, or is marked as cut" {
	for depth in 70 200 3000; do
		measure "$(kinds)" deep "$depth"
		awk -v depth="$depth" '/;inner;spin/ {
			if (gsub(/;descend/, "") == depth && /^_start;/) whole += $NF
			else if (/^\[truncated\];/) cut += $NF
			else exit 1
		} END { exit !(whole > 2 * cut) }' "$(folded)"
	done
}

@test "a signal handler shows what it interrupted" {
	measure "$(kinds)" signalled
	mostly "$CHAIN;signalled;.*;on_second;$WORK"
	measure "$(kinds)" signalled nested
	mostly "$CHAIN;signalled;.*;on_first;.*;on_second;$WORK"
}

@test "a handler on the alternate stack shows what it interrupted" {
	measure "$(kinds)" signalled nested,alternate
	mostly "$CHAIN;signalled;.*;on_first;.*;on_second;$WORK" 0.7
	mostly "($CHAIN|^\[truncated\]).*;on_second;$WORK"
}

@test "the signal sampler's stacks are as whole" {
	for kind in realigned large signalled; do
		measure --sampler signal "$(kinds)" "$kind" alternate
		mostly "$CHAIN;$kind;.*$WORK" 0.8
	done
}

@test "a sleeping thread's callers are found when their frames rest on the frame pointer" {
	[[ $(uname -m) == x86_64 ]] || skip "a leaf's return address is in a register here"
	measure "$(kinds -O0)" napping
	local waits
	waits=out/$(point .profile.wait_folded)
	holds "$(weight "$CHAIN;napping;" "$waits") >= 100000"
}

@test "the vdso is a leaf under its real caller" {
	measure "$(kinds)" read_clock
	mostly "$CHAIN;read_clock"
	mostly ';read_clock;.*(vdso|__kernel_)' 0.2
}

@test "assembly that pushes registers and reuses the frame pointer has its true caller" {
	measure "$(kinds -fno-omit-frame-pointer)" assembly
	mostly "$CHAIN;assembly;repeat;bare_loop$" 0.9
	never '(outer|assembly);bare_loop'
}

@test "assembly whose unwind table leaves out a push has its true caller" {
	[[ $(uname -m) == x86_64 ]] || skip "the table's fault shows only one frame later here"
	measure "$(kinds)" assembly misdescribed
	mostly "$CHAIN;assembly;repeat;misdescribed_loop$" 0.9
	never 'main;misdescribed_loop'
}

@test "a thread's stack and a coroutine's have roots of their own" {
	measure "$(kinds)" threaded
	mostly "^[^[;]+;[^;]+;thread_body;$WORK"
	measure "$(kinds)" coroutine
	mostly "^[^[;]+;coroutine_body;$WORK"
}

@test "the dynamic loader's work is rooted" {
	echo '#include "work.h"
		__attribute__((constructor)) void early(void) { spin(0.2); NO_TAIL_CALL(); }' >early.c
	gcc -O2 -shared -fPIC -I"$TARGETS" early.c -o libearly.so
	echo 'int main(void) { return 0; }' | gcc -x c - -x none -o program -Wl,--no-as-needed "$PWD/libearly.so"
	measure ./program
	mostly '^[^[].*;early;spin' 0.9
	rooted
}

@test "generated code has its callers, with a frame and without" {
	measure "$(kinds -fno-omit-frame-pointer)" generated
	mostly "$CHAIN;generated;repeat;\[anon\]_\[j\]$" 0.9
	never '(outer|generated);\[anon\]'
}

@test "musl, which has no unwind tables: dynamic, static and stripped" {
	needs musl-gcc
	local program
	for linking in -pie -static; do
		program=$(TARGET_CC=musl-gcc kinds "$linking")
		measure "$program" signalled
		mostly "^[^[].*;main;outer;signalled;.*;on_second;$WORK"
		measure "$program" threaded
		mostly "^[^[].*;thread_body;$WORK"
	done
	strip "$program" -o stripped
	measure ./stripped plain
	rooted
}

@test "Go, with its symbols and stripped" {
	needs go
	local flags
	for flags in "" "-s -w"; do
		GOCACHE=$BATS_FILE_TMPDIR/cache GOFLAGS='' go build -ldflags="$flags" -o program "$TARGETS/go_work.go"
		measure ./program
		mostly '^runtime\.goexit;main\.main\.[^;]+(;main\.main\.[^;]+)?;main\.descend;main\.descend;main\.descend;main\.descend;main\.churn' 0.6
		holds "$(weight '^\[truncated\]') <= 0.03 * $(weight)"
	done
}

@test "Python's stacks are rooted" {
	needs python3
	measure "$(python3 -c 'import sys; print(sys.executable)')" -c '
import json, time
while time.process_time() < 0.5:
    json.loads(json.dumps([{str(i): i * 1.5} for i in range(2000)]))'
	rooted
}

@test "g++'s stacks are rooted" {
	measure g++ -O2 -include regex -c "$TARGETS/cpp_names.cpp" -o /dev/null
	rooted
}

@test "sqlite3's stacks are rooted" {
	needs sqlite3
	measure sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 1500000)
		select count(distinct hex(i * 7919 % 100003)) from n'
	rooted
}
