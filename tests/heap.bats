#!/usr/bin/env bats
# --heap
load helpers

# heap_weight KIND PATTERN: the weight of the stacks that match, in that kind of profile.
heap_weight() {
	"$SHUMAI" export --profile "$1" --format folded out | awk -v pattern="$2" '$0 ~ pattern { sum += $NF } END { printf "%d\n", sum }'
}

@test "bytes, calls and the peak go to their stacks, under either sampler" {
	for sampler in auto signal; do
		measure --heap --sampler "$sampler" "$(build allocates.cpp)" peak
		near "$(point .heap.allocations)" 1010000 0.05
		near "$(point .heap.bytes_per_operation)" 104960 0.05
		near "$(point .heap.peak_bytes)" 40960000 0.1
		near "$(heap_weight heap ';main;churn ')" 64000000 0.1
		near "$(heap_weight heap_calls ';main;churn ')" 1000000 0.1
		near "$(heap_weight heap_peak ';main;keep ')" 40960000 0.1
		holds "$(heap_weight heap before_window) == 0"
		grep -q '~.*churn' stderr
	done
}

@test "each function counts once, over each allocator" {
	for name in libc.so.6 libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		allocator=$(library "$name") || skip "$name is not installed"
		measure --heap env LD_PRELOAD="$allocator" "$(build allocates.cpp)" functions
		near "$(point .heap.allocations)" 100000 0.04
		near "$(point .heap.bytes)" 102400000 0.04
		[[ $(point '(.heap.peak_bytes // 0) < 1e6') == true ]]
	done
}

@test "a few allocations are counted exactly" {
	measure --heap "$(build allocates.cpp)" few
	holds "$(point .heap.allocations) == 7 and $(point .heap.bytes) == 448 and $(point .heap.peak_bytes) == 64"
}

@test "a failed allocation counts for nothing, and keeps its errno and its exception" {
	measure --heap "$(build allocates.cpp)" failures
	near "$(point .heap.bytes)" 6400000 0.05
}

@test "threads and forked children count, in the profiled runs of a sweep" {
	measure --heap -t 1 -r 1 "$(build allocates.cpp)" threads
	near "$(point .heap.allocations)" 1500000 0.08
	[[ $(point '[.runs[] | select(.profile_only | not) | .heap] | unique | tojson') == '[null]' ]]
}

@test "each marking thread's own windows decide what counts, for the peak too" {
	local steps keep bytes peak
	while read -r steps keep bytes peak; do
		measure --heap --keep "$keep" "$(build allocates.cpp)" turns "$steps" </dev/null
		[[ $(point '"\(.heap.bytes) \(.heap.peak_bytes)"') =~ ^$bytes\ ($peak)$ ]]
		[[ $(point .heap.peak_bytes) != null || $(point '.unavailable["heap.peak_bytes"]') == *'last thread opened'* ]]
	done <<-END
		baaAAABAEe all 3000 3000
		baBAAEebaaBAEe last 3000 3000
		BAEbaaafBAEe last 4000 3000|null
	END
}

@test "an allocator that is not seen gives a reason, and no zero" {
	for flag in -DOWN_ALLOCATOR -static; do
		measure --heap env "$(build allocates.cpp "$flag")" peak
		[[ $(point .heap.bytes) == null && $(point .unavailable.heap) == *'cannot be watched'* ]]
	done
}

@test "a program's own delete gets its blocks, also if we are linked as Ubuntu links" {
	local program
	program=$(build allocates.cpp -DOWN_NEW)
	measure --heap "$program" functions
	near "$(point .heap.allocations)" 100000 0.04
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$BUILD" PRELOAD_HEAP="$PWD/library.so" \
		LDFLAGS=-Wl,-Bsymbolic-functions "$PWD/library.so"
	LD_PRELOAD=$PWD/library.so "$program" functions
}

@test "a pool behind new counts once for each block, whether or not it calls malloc for that one" {
	local library program first
	library=$(build pool_new.cpp -shared -fPIC -DPOOL)
	for program in "$(build pool_new.cpp -DPOOL -DMAIN)" "$(build pool_new.cpp -DMAIN "$library")"; do
		for first in arena static; do
			measure --heap "$program" "$first"
			near "$(point .heap.allocations)" 200000 0.05
		done
	done
}

@test "a plugin's new is not called once the plugin is unloaded" {
	local flags=(-shared -fPIC -DPOOL -DPLUGIN -fno-exceptions "-Wl,--as-needed")
	measure --heap "$(build plugins.c -ldl)" "$(build pool_new.cpp "${flags[@]}")" \
		"$(build pool_new.cpp "${flags[@]}" -O0 -falign-functions=16384)"
	near "$(point .heap.allocations)" 2000 0.3
}

@test "the figures and profiles outlast a killed launcher, --resume and merge" {
	# shellcheck disable=SC2016
	local command=(--heap -r 1 --profile-runs 3 sh -c 'echo >>starts; [ "$(wc -l <starts)" != 3 ] || kill -9 $PPID; exec "$0" few' "$(build allocates.cpp)")
	run -137 "$SHUMAI" -o out "${command[@]}"
	holds "$(heap_weight heap_calls churn) == 14"
	"$SHUMAI" -o out --resume "${command[@]}"
	mv out whole
	"$SHUMAI" merge -o out whole
	holds "$(point .heap.allocations) == 7 and $(point .heap.peak_bytes) == 64"
	holds "$(heap_weight heap churn) == 1344 and $(heap_weight heap_peak churn) == 192"
}

@test "timed runs keep the allocator to themselves" {
	measure --heap -t 1 -r 1 grep -c libshumai-preload- /proc/self/maps || true
	[[ $(cat out/*.files/*.log | grep -cx 0) == 1 ]]
}

@test "without --heap no run has our allocator functions, unless it is to name a contended block" {
	measure -t 2 -r 1 --profile-runs 1 grep -c libshumai-preload- /proc/self/maps || true
	[[ $(cat out/*.files/*.log | grep -cx 0) == 2 ]]
}
