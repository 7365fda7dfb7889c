#!/usr/bin/env bats
# Counters, regions, latencies, I/O, memory and waits.
load helpers

used() {
	measure "$(build used.c)" "$@"
}

region() {
	point ".regions[\"$1\"] | $2"
}

@test "regions nest, sum over threads, and are the window when nothing marks" {
	used regions
	[ "$(point '.runs[0].window | "\(.kind) \(.count)"')" = "regions 10" ]
	[ "$(region outer .calls) $(region inner .calls) $(region other .calls)" = "10 10 10" ]
	near "$(region outer '.perf["page-faults"]')" 3000 0.01
	near "$(region inner '.perf["page-faults"]')" 2000 0.01
	near "$(point '.runs[0].regions.inner.threads[1].perf["page-faults"]')" 1000 0.01
	scoped ';wanted;' unwanted
}

@test "each region has a flamegraph of its own and nested work" {
	used regions
	outer=out/$(point .profile.regions.outer.folded)
	inner=out/$(point .profile.regions.inner.folded)
	holds "$(weight ';wanted;' "$outer") >= 50 and $(weight 'nest_regions;spin' "$outer") >= 50"
	holds "$(weight ';wanted;' "$inner") <= 8 and $(weight 'nest_regions;spin' "$inner") >= 50"
}

@test "regions stop defining the window once a marker fires" {
	used region_then_mark
	[ "$(point '.runs[0].window.kind')" = markers ]
	scoped ';wanted;' unwanted
	near "$(region load '.perf["task-clock"]')" 6e7 0.1
}

@test "regions may overlap and recurse" {
	used tangled_regions
	[ "$(region a .calls) $(region b .calls) $(region recursive .calls)" = "1 1 1000" ]
	near "$(region a '.perf["page-faults"]')" 100 0.05
	near "$(region b '.perf["page-faults"]')" 300 0.03
	near "$(region recursive '.perf["page-faults"]')" 300 0.03
	[ "$(point '.runs[0].window.mismatches')" = 1 ]
	grep -q 'region "never begun" was ended' stderr
}

@test "regions past the limit fail the run, which would otherwise miss their time" {
	run -125 used too_many_regions
	[ "$(point '.bench_results | length')" = 0 ]
	grep -q "more than 255 regions" stderr
}

@test "long names that differ only at their ends stay apart" {
	used long_names
	[ "$(point '[.regions[].calls] | join(" ")') $(point '.runs[0].window.mismatches')" = "1 2 3 0" ]
	[ "$(result '[.cleanup_results[]] | join(" ")')" = "1 2 3" ]
	[ "$(point '.regions | keys | all(test("^é+~[0-9a-f]+$"))')" = true ]
}

@test "a hot region's counters are estimated from a share of its entries, and say so" {
	used hot_region
	[ "$(region hot .calls)" = 30000 ]
	holds "$(region hot '.coverage["page-faults"]') < 0.9"
	near "$(region hot '.perf["page-faults"]')" 60000 0.2
}

@test "brief windows on threads that are preempted get possible times" {
	use_one_cpu
	used preempted
	near "$(point .time.cpu)" "$(point '.window | .count * .latency.median')" 0.3
	point '.runs[0].threads[] | select(.marks)' | satisfies 'length == 4 and all(.cpu + .runnable <= .inside * 1.05)' -s
}

@test "windows report the distribution of their lengths" {
	used two_lengths
	point '.runs[0].window.latency' >latency
	satisfies '.min >= 0.0002 and .min <= .median and .median < 0.015 and .p99 >= 0.0196 and .max >= .p99' latency
}

@test "I/O, context switches and peak memory are the window's" {
	drop_privileges
	used io_and_memory 1
	[ "$(point '.io | "\(.file_read) \(.file_written)"')" = "1024000 512000" ]
	holds "$(point '.perf["context-switches"]') >= 25"
	near "$(point .peak_memory)" 44e6 0.15
}

@test "an earlier, higher peak of memory is not the window's" {
	used io_and_memory 200
	holds "$(point .peak_memory) < 60e6"
}

@test "each run has its own peak of memory" {
	printf 'command = ["%s", "io_and_memory", "{size}"]\nwindow = "whole"\nrepeat = 1\nsize = [250, 1]\n' "$(build used.c)" >peaks.toml
	measure -c peaks.toml
	near "$(jq '.bench_results[0].peak_memory' out/*-250.json)" 264e6 0.1
	near "$(jq '.bench_results[0].peak_memory' out/*-1.json)" 128e6 0.1
}

@test "memory that processes share counts once" {
	used shared_buffers
	near "$(point .peak_memory)" 83e6 0.1
}

@test "a whole run counts children that never had an agent" {
	measure sh -c "$(build phased.c -static) faults; true"
	holds "$(point '.perf["page-faults"]') >= 4000 and $(point .time.cpu) >= 0.05"
}

@test "waits are charged to where threads were blocked, without privileges" {
	for sampler in auto signal; do
		drop_privileges
		measure --sampler "$sampler" "$(build used.c)" contention
		waits=out/$(point .profile.wait_folded)
		near "$(weight 'contend;wait_for_lock' "$waits")" "$(printed waited) * 1e6" 0.35
		near "$(weight 'contend;hold_asleep' "$waits")" 360000 0.35
	done
}

@test "a thread that idles through the window is set apart" {
	used contention
	[ "$(weight idle_for_ever "out/$(point .profile.wait_folded)")" = 0 ]
	near "$(weight idle_for_ever "out/$(point .profile.idle_folded)")" "$(point .window.seconds) * 1e6" 0.1
}

@test "threads that share one CPU are seen waiting for it" {
	use_one_cpu
	used computation
	near "$(point .time.cpu)" 0.2 0.1
	holds "$(point .time.runnable) >= 0.3"
	point '.runs[0].threads[]' | satisfies 'all(.cpu + .blocked + .runnable - .inside | fabs < 0.02)' -s
}

@test "threads that end as the window closes count once" {
	for frequency in 997 0 997 0; do
		measure -F "$frequency" --start-on ^start --stop-on ^stop "$(build used.c)" ends_with_the_line
		holds "$(point .time.cpu) <= 1.03 * $(printed cpu)"
	done
}
