#!/usr/bin/env bats
# The target behaves as it would alone, under either sampler.
load helpers

# undisturbed CASE [FLAG...]
undisturbed() {
	for sampler in auto signal; do
		measure --sampler "$sampler" "$(build disturbed.c "${@:2}")" "$1"
		holds "$(weight ';wanted;') >= 100"
	done
}

needs_to_build() {
	"$(build disturbed.c "$@" 2>/dev/null)" allocates 2>/dev/null ||
		skip "a program built with $* does not run here"
}

@test "no sleep is interrupted" {
	undisturbed sleeps
}

@test "no wait on an io_uring is interrupted" {
	[ "$(uname -m)" = x86_64 ] || skip "the call can be restarted on x86-64 only"
	"$(build disturbed.c)" waits_on_rings || skip "io_uring is not available"
	for sampler in auto signal; do
		measure --sampler "$sampler" --window whole "$(build disturbed.c)" waits_on_rings
	done
}

@test "the target's own profiling timer keeps working" {
	undisturbed own_profiler
}

@test "a target that blocks every signal is sampled, and finds none pending" {
	undisturbed blocks_signals
}

@test "setgid still reaches every thread" {
	undisturbed changes_ids
}

@test "closed descriptors are not missed, and their successors not touched" {
	undisturbed closes_descriptors
}

@test "fork completes with a large heap" {
	undisturbed forks_large_heap
}

@test "threads that hold the loader's and the allocator's locks never deadlock" {
	for _ in {1..10}; do
		measure --sampler signal --timeout 60 "$(build disturbed.c)" takes_locks
	done
	holds "$(weight churn) >= 20"
}

@test "C11, OpenMP and raw threads are all sampled" {
	needs_perf
	measure "$(build disturbed.c -fopenmp)" kinds_of_thread
	for kind in in_c11_thread in_raw_clone in_openmp; do
		holds "$(weight "$kind") >= 30"
	done
	[ "$(point '.runs[0].threads_seen')" = 4 ]
	near "$(point .time.cpu)" 0.2 0.25
}

@test "our signal never reaches a program that has no handler for it" {
	measure --window whole "$(build disturbed.c)" deep_then_exec "$(build disturbed.c)"
	holds "$(weight ';wanted;') >= 100"
}

@test "mlockall does not make our shared memory real" {
	"$(build disturbed.c)" locks_memory || skip "memory cannot be locked"
	measure "$(build disturbed.c)" locks_memory
	holds "$(point .peak_memory) < 100e6"
	local plain
	plain=$(point .peak_memory)
	measure --heap "$(build disturbed.c)" locks_memory
	holds "$(point .peak_memory) < $plain + 20e6"
}

@test "AddressSanitizer builds run, from gcc and clang" {
	needs_to_build -fsanitize=address
	undisturbed allocates -fsanitize=address
	needs clang
	export TARGET_CC=clang
	needs_to_build -fsanitize=address
	undisturbed allocates -fsanitize=address
}

@test "ThreadSanitizer builds run" {
	needs_to_build -fsanitize=thread
	undisturbed allocates -fsanitize=thread
}

@test "ThreadSanitizer's verdict reaches the status through _exit" {
	needs_to_build -fsanitize=thread
	program=$(build disturbed.c -fsanitize=thread)
	run "$program" races_and_exits
	((status == 66)) || skip "this ThreadSanitizer gives no verdict at _exit"
	run -66 measure --window whole "$program" races_and_exits
}

@test "jemalloc and tcmalloc start, from the target's own LD_PRELOAD" {
	for name in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		allocator=$(library "$name") || skip "$name is not installed"
		printf 'env = { LD_PRELOAD = "%s", MALLOC_CONF = "background_thread:true" }\n' "$allocator" >own.toml
		measure -c own.toml -r 1 "$(build disturbed.c)" allocates
		holds "$(weight ';wanted;') >= 100"
		measure -c own.toml -r 1 grep -q "${name%%.*}" /proc/self/maps
	done
}

@test "the agent loads from a folder with a space in its name, after env -i too" {
	mkdir "my tools"
	cp "$SHUMAI" "$BUILD"/libshumai-preload*.so "my tools"
	"my tools/shumai-exec" -o out env -i LD_LIBRARY_PATH=/own \
		sh -c "printenv LD_LIBRARY_PATH; $(build disturbed.c) marked_work" >stdout 2>stderr
	[ "$(point '.runs[0].window.kind')" = markers ]
	grep -q ':/own$' stdout
	run ! grep -q 'ld\.so' stderr
}

@test "a musl program takes the preloaded library" {
	needs musl-gcc
	measure "$(TARGET_CC=musl-gcc build marked.c)" followers
	scoped ';wanted;' unwanted
	near "$(point '.perf["page-faults"]')" 1500 0.05
}

@test "input, output, signal mask, limits and descriptors are as they were" {
	ulimit -S -n 500
	# The masks' last seven digits: the eighth includes a signal that the C library keeps for itself.
	probe='cat; echo to-stderr >&2; ulimit -n; sed -nE "s/^(Sig(Blk|Ign)).*[0-9a-f](.{7})$/\1 \3/p" /proc/self/status; ls /proc/self/fd'
	echo input | sh -c "$probe" >alone 2>/dev/null
	echo input | measure sh -c "$probe"
	diff alone stdout
	grep -qx to-stderr stderr
}

@test "a target that scribbles over the shared memory cannot harm the launcher" {
	for density in 1 2 4 16; do
		run measure --timeout 60 "$(build disturbed.c)" scribbles "$density"
		[[ $status == 137 || $status == 139 ]]
		[ "$(point '.bench_results | length') $(point '.runs[0].status')" = "0 $status" ]
	done
}

@test "the code inside the target survives the launcher's death" {
	for sampler in auto signal; do
		"$SHUMAI" -o "$sampler" --sampler "$sampler" "$(build disturbed.c)" outlives_launcher | grep -qx survived
	done
}

@test "the agent's core calls no library" {
	run nm -u "$BUILD"/agent-obj/preload/core/*.o
	awk '$1 == "U" { print $2 }' <<<"$output" | sort -u >needed
	nm --defined-only "$BUILD"/agent-obj/preload/core/*.o | awk '{ print $3 }' | sort -u >defined
	[ -s needed ]
	run ! grep -v _GLOBAL_OFFSET_TABLE_ <(comm -23 needed defined)
}
