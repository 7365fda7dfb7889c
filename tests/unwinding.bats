#!/usr/bin/env bats
# The unwinder against libunwind: at every instruction of a small program, and on real ones.
load helpers

# compare ARGUMENT...: runs tests/unwinding/check.c; no frame may differ from the reference's.
compare() {
	[[ -x $BUILD/unwinding/check ]] || skip "libunwind-dev is not installed"
	local status=0
	"$BUILD/unwinding/check" "$@" >stdout 2>stderr || status=$?
	((status != 77)) || skip "ptrace is not allowed"
	cat stdout
	grep -m 5 -A 1 '^WRONG' stderr | cut -c 1-600 || true
	((status == 0))
	holds "$(printed wrong) == 0 and $(printed stacks) >= 100"
	holds "$(printed frames) >= 2 * $(printed stacks)"
}

rooted() {
	holds "$(printed rooted) >= $1 * $(printed stacks)"
}

# Copies a program to ./bare without its unwind tables.
without_tables() {
	objcopy -R .eh_frame -R .eh_frame_hdr "$1" bare
}

@test "every instruction unwinds: prologues, alloca, realignment, lazy binding, a signal" {
	compare --step "$(build every_frame.c)"
	rooted 1
}

@test "code without unwind tables unwinds by its instructions" {
	local program
	for level in -O2 -O0; do
		program=$(build every_frame.c "$level" -DFIXED_FRAMES_ONLY -Wl,-z,now)
		without_tables "$program"
		compare --step --instead bare "$program"
		rooted 1
	done
}

@test "code without unwind tables or symbols gets no false caller" {
	local program
	for level in -O2 -O0; do
		program=$(build every_frame.c "$level" -Wl,-z,now)
		without_tables "$program"
		strip bare
		compare --step --instead bare "$program"
		rooted 0.9
	done
}

@test "a call that never returns does not lead into the next function's frame" {
	needs clang
	local program
	program=$(TARGET_CC=clang build every_frame.c -O0 -DFIXED_FRAMES_ONLY -DNEVER_RETURNS -Wl,-z,now)
	without_tables "$program"
	strip bare
	compare --step --instead bare "$program"
	rooted 0.9
}

@test "frames that rest on the frame pointer unwind from sp and pc alone" {
	[[ $(uname -m) == x86_64 ]] || skip "a leaf's return address is in a register here"
	for level in -O2 -O0; do
		compare --step --asleep \
			"$(build every_frame.c "$level" -fno-omit-frame-pointer -DFIXED_FRAMES_ONLY -Wl,-z,now)"
		rooted 1
	done
}

@test "from sp and pc alone, a frame of unknown size ends the stack" {
	compare --step --asleep "$(build every_frame.c -O0 -Wl,-z,now)"
	grep -q '^short.*: \[truncated\];grows$' stderr
}

@test "Python's stacks match the reference" {
	needs python3
	compare "$(python3 -c 'import sys; print(sys.executable)')" -c '
import json, re, zlib
while True:
    text = json.dumps([{str(i): i * 1.5} for i in range(2000)])
    json.loads(text), re.findall(r"\d+", text), zlib.compress(text.encode())'
	rooted 0.99
}

@test "the C++ compiler's stacks match the reference" {
	needs g++
	g++ -E "$TARGETS/cpp_names.cpp" -include regex -o source.ii
	compare "$(g++ -print-prog-name=cc1plus)" -fpreprocessed -quiet -O2 source.ii -o /dev/null
	rooted 0.99
}

@test "sqlite3's stacks match the reference" {
	needs sqlite3
	compare sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n)
		select count(distinct hex(i * 7919 % 100003)) from n'
	rooted 0.99
}

@test "a Rust program's stacks match the reference" {
	needs rustc
	# libunwind 1.6 does not find the tables in what lld, Rust's usual linker, lays out.
	rustc -O -C link-arg=-fuse-ld=bfd "$TARGETS/word_counts.rs" -o program
	compare ./program 1000
	rooted 0.99
}
