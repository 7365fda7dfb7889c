#!/usr/bin/env bats
# The figures of `characterize`, against answers that are known.
load helpers
load characterize

loop() {
	characterize "$(build characterized_loops.c -g)" "$@"
}

# A loop in assembly, of a million rounds.
x86_loop() {
	[[ $(uname -m) == x86_64 ]] || skip "the loop is written for x86-64"
	loop "$1"
}

@test "a triad's bytes, footprint and flops are exact, and its lines are fetched once" {
	loop triad 1000000
	near "$(found .bytes_read)" 16e6 0.0001
	near "$(found .bytes_written)" 8e6 0.0001
	near "$(found .footprint_bytes)" 24e6 0.0001
	near "$(found .dram_bytes_read)" 24e6 0.0001
	near "$(found .dram_bytes_written)" 8e6 0.0001
	near "$(found .arithmetic_intensity)" '1 / 12' 0.0001
	near "$(found .reuse_distance.cold)" '1 / 8' 0.0001
	finds '.flops == 2e6 and .spatial_locality > 0.99 and ([.mix[][]] | add) == .instructions'
	finds '.sampling.share < 0.5'
	[[ $(point '.runs[0].window.seconds') == null ]]
	[[ $(point '.bench_results[0]') == $(found .instructions) ]]
}

@test "each instruction falls into its class" {
	x86_loop mixed
	[[ $(found '[.mix[][] / 1e6 | round] | tojson') == '[1,1,1,1,1,1,1,1,1,0,1,0]' ]]
	finds '[.loads, .stores, .branches, .bytes_read, .bytes_written, .flops | . / 1e6 | round]
		== [3, 3, 1, 32, 32, 5]'
}

@test "wide and fused operations count by lanes, and masked loads by those that are read" {
	grep -qw fma /proc/cpuinfo || skip "the processor has no FMA"
	x86_loop wide
	finds '.flops == 19e6 and .mix.floating_point == {scalar: 2e6, vector: 2e6}'
	x86_loop masked
	near "$(found .bytes_read)" 16e6 0.0001
}

@test "an access across two lines uses both" {
	x86_loop straddling
	near "$(found '.reuse_distance.bins[0].share')" '1 / 3' 0.001
	near "$(found '.reuse_distance.bins[1].share')" '2 / 3' 0.001
	near "$(found '.footprint_lines / .reuse_distance.cold')" 3e6 0.001
}

@test "ILP is the instructions of a round over its longest chain" {
	x86_loop chain
	near "$(found .ilp_at_least)" '10 / 8' 0.01
	x86_loop apart
	near "$(found .ilp_at_least)" 6 0.01
	near "$(found .ilp_by_type_at_least.integer)" 5 0.01
	x86_loop through_memory
	near "$(found .ilp_at_least)" '5 / 3' 0.01
}

@test "unlimited ILP is null where samples give only a bound, and else that of --exact" {
	loop triad 1000000
	finds '[., .threads[], .processes[] | .ilp == null and .ilp_by_type == null and .ilp_at_least > 1] | all'
	[[ $(point .unavailable.ilp) == *--exact* ]]
	"$SHUMAI" report out 2>&1 | grep -q '>=[0-9]'
	loop relay
	finds '.sampling == null and (has("ilp_at_least") | not)'
	local by_default
	by_default=$(found .ilp)
	characterize --exact "$(build characterized_loops.c -g)" relay
	finds ".ilp == $by_default"
}

@test "short cuts between bursts change no count, and nothing that the target computes" {
	local program sharing exact
	local counts='{instructions, bytes_read, bytes_written, footprint_bytes, footprint_lines,
		shared_footprint_bytes, dram_bytes_read, dram_bytes_written, cold: .reuse_distance.cold,
		communicated: .communication.bytes} | tojson'
	program=$(build characterized_walks.c)
	for sharing in private shared; do
		characterize --exact "$program" "$sharing"
		exact=$(found "$counts")
		characterize "$program" "$sharing"
		finds '.sampling.share < 0.5'
		diff <(found "$counts") - <<<"$exact"
		[[ $(cat stdout) == $("$program" "$sharing") ]]
	done
	finds '.communication.bytes > 1e6'
}

@test "code that never jumps back is traced whole" {
	x86_loop onwards
	near "$(found .footprint_bytes)" 6000 0.03
	near "$(found .bytes_written)" 6000 0.03
}

@test "a window limits ILP, and --exact sees beyond a burst" {
	[[ $(uname -m) == x86_64 ]] || skip "the loop is written for x86-64"
	characterize --exact --ilp-windows 1,420 "$(build characterized_loops.c -g)" overlapping
	finds '.sampling == null and .ilp_windows[0] == {window: 1, ilp: 1}'
	# Ten rounds fill the window, and an eleventh is partly in it.
	finds '.ilp_windows[1].ilp | . > 420 / 40 and . < 462 / 40'
	near "$(found .ilp)" 42 0.001
}

@test "the miss-ratio curve is that of a search through an LRU list" {
	for seed in 1 2; do
		characterize --exact "$(build characterized_loops.c -g)" skewed "$seed"
		# The calls around the loop add a few accesses.
		finds "$(jq -sc 'map({key: .bytes | tostring, value: .misses}) | from_entries' stdout) as \$true
			| (.footprint_lines / .reuse_distance.cold) as \$accesses
			| [.miss_ratio_curve[] | select(\$true[.bytes | tostring])
			   | .miss_ratio * \$accesses - \$true[.bytes | tostring] | fabs]
			| length > 30 and max < 10"
	done
}

@test "a scan that is sampled still misses below its size and hits above it" {
	loop strided $((8 << 20)) 8
	curve() { found ".miss_ratio_curve[] | select(.bytes == $1).miss_ratio"; }
	near "$(curve $((7 << 20)))" '1 / 8' 0.15
	near "$(curve $((10 << 20)))" '1 / 24' 0.001
}

@test "memory is read from DRAM on each pass only if the cache cannot hold it" {
	loop strided $((1 << 18)) 64
	near "$(found .dram_bytes_read)" $((1 << 18)) 0.01
	near "$(found .spatial_locality)" '1 / 8' 0.01
	near "$(found .footprint_bytes)" $((1 << 15)) 0.01
	local size=$(($(found .modelled_cache_bytes) * 5 / 4))
	loop strided "$size" 64
	near "$(found .dram_bytes_read)" $((3 * size)) 0.001
	finds '.dram_bytes_written < 1000'
}

@test "streaming stores are written each time, and never read" {
	x86_loop stream
	near "$(found .dram_bytes_written)" $((2 << 18)) 0.01
	near "$(found .footprint_bytes)" $((1 << 18)) 0.01
	finds '.dram_bytes_read < 1000'
}

@test "branch entropy is that of the coin, and nothing for a pattern" {
	loop coins 50
	near "$(found .branch_entropy.local)" 0.5 0.03
	near "$(found .branch_entropy.global)" 0.5 0.05
	near "$(found .misprediction_rate.local)" 0.11 0.05
	loop coins 10
	near "$(found .branch_entropy.local)" '0.469 / 2' 0.05
	loop coins 0 7
	finds '.branch_entropy | .local < 0.01 and .global < 0.01 and .local_history > 15'
}

@test "instructions agree with cachegrind's, and are the same each time" {
	needs gzip
	head -c 300000 "$SHUMAI" >data
	valgrind --tool=cachegrind --cachegrind-out-file=theirs gzip -c data >/dev/null
	characterize -r 2 gzip -c data
	near "$(found .instructions)" "$(awk '$1 == "summary:" { print $2 }' theirs)" 0.01
	[[ $(point '.bench_results | unique | length') == 1 ]]
}

@test "flamegraphs put instructions and DRAM bytes where they belong" {
	loop stacks
	local instructions bytes
	instructions=out/$(point .profile.others.instructions.folded)
	bytes=out/$(point .profile.others.dram_bytes.folded)
	near "$(weight '' "$instructions")" "$(found .instructions)" 0.0001
	near "$(weight '^_start;.*;main;compute_and_load;load;read_strided$' "$bytes")" 8e6 0.01
	holds "$(weight ';main;compute_and_load;compute;spin_steps$' "$instructions") > 0.9 * $(found .instructions)"
	holds "$(weight ';load;read_strided$' "$instructions") > 3e5"
	[[ -s out/$(point .profile.others.dram_bytes.svg) ]]
}

@test "a breadth-first search differs from a stream as theory says" {
	gcc -O2 -I"$ROOT/preload" "$ROOT/examples/bfs.c" -o bfs
	characterize ./bfs stream 15
	local stream
	stream=$(found '{locality: .spatial_locality, entropy: .branch_entropy.local,
		near: .miss_ratio_curve[] | select(.bytes == 16384).miss_ratio,
		far: .miss_ratio_curve[] | select(.bytes == 524288).miss_ratio} | tojson')
	holds "$stream | .locality > 0.99 and .entropy < 0.001 and .near - .far < 0.001"
	characterize ./bfs search 15
	finds "$stream as \$stream | .flops == 0 and .spatial_locality < 0.5 and .branch_entropy.local > 0.05"
	# The parents are read at random, so a cache that holds them all helps.
	finds '[.miss_ratio_curve[] | select(.bytes == 16384 or .bytes == 524288).miss_ratio] | .[0] > 3 * .[1]'
}

@test "bytes that one thread writes and another reads are counted once" {
	characterize "$(build characterized_sharing.c)" message
	# shellcheck disable=SC2016
	finds '.threads as $threads | .communication.matrix
		| map([$threads[.from].name, $threads[.to].name, .bytes]) == [["producer", "consumer", 20 * 65536]]'
	near "$(found .shared_footprint_bytes)" 65536 0.001
	near "$(found .footprint_bytes)" 65536 0.01
	finds '[.threads[].footprint_bytes > 65536] == [true, true] and .communication.falsely_shared_lines == 0'
}

@test "neighbouring counters are falsely shared; padded ones, and a single one, are not" {
	local program
	program=$(build characterized_sharing.c -g)
	characterize "$program" adjacent
	finds '.communication | .bytes == 0 and .falsely_shared_lines == 1 and (.false_sharing | length == 1)'
	finds '.communication.false_sharing[0] | .functions == ["consume", "produce"] and .transfers == 38
		and (.sources[0] | test("characterized_sharing.c:[0-9]+$"))'
	finds '.communication.false_sharing[0].fields | sort == ["counters[0]", "counters[1]"]'
	characterize "$program" padded
	finds '.communication | .bytes == 0 and .false_sharing == []'
	characterize "$program" same
	finds '.communication | .bytes == 39 * 8 and .false_sharing == []'
}

@test "OpenMP calls are counted at each thread count" {
	characterize -t 1,3 "$(build characterized_runtimes.c -fopenmp)"
	[[ $(result '[.bench_results[].characterization.communication.openmp
		| .GOMP_parallel, .GOMP_critical_start] | tojson') == '[5,5,5,15]' ]]
}

@test "MPI calls and their bytes are counted for each rank" {
	needs mpicc mpirun
	export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
	export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
	mpirun -np 2 "$SHUMAI" characterize -o out "$(TARGET_CC=mpicc build characterized_runtimes.c -DWITH_MPI)"
	calls() {
		jq -cS '.bench_results[0].characterization.communication.mpi | map_values([.[]])' "out/rank-$1"/*.json
	}
	[[ $(calls 0) == '{"MPI_Allreduce":[1,40,40],"MPI_Barrier":[1],"MPI_Bcast":[1,0,800],"MPI_Gather":[1,800,1600],"MPI_Send":[3,360,0]}' ]]
	[[ $(calls 1) == '{"MPI_Allreduce":[1,40,40],"MPI_Barrier":[1],"MPI_Bcast":[1,800,0],"MPI_Gather":[1,800,0],"MPI_Recv":[3,0,360]}' ]]
}

@test "an instruction that Valgrind lacks is named, with the remedy; a trap is the target's own" {
	run -125 x86_loop avx512
	[[ $output == *"in avx512: \`vaddpd zmm2, zmm1, zmm0\` (AVX-512)"*"-march=x86-64-v3"* ]]
	run -132 x86_loop trap
	[[ $output != *-march* ]]
}

@test "a busy indirect call that changes its target, and vector masks, run as they do natively" {
	characterize "$(build changing_targets.c)"
	grep -qx '4000000 2000000 0' stdout
	near "$(found .stores)" 12e6 0.0001
}
