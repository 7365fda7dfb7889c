#!/usr/bin/env bats
# The examples for stock programs run, and their windows agree with what the programs print.
load helpers

# example CONFIG FILTER: one run of the matching configuration, on one thread.
example() {
	SHUMAI_THREAD=1 SHUMAI_FILTER=$2 measure -c "$ROOT/examples/$1" --repeat 1 \
		--profile-runs all "${@:3}"
	LOG=out/$(point '.runs[0].log')
}

# agrees SECONDS: the window is that long, give or take a few waits for a CPU.
agrees() {
	holds "($(point '.runs[0].window.seconds') - $1 | fabs) <= 0.1 * $1 + 0.25"
}

@test "db_bench's read phase has no write in it" {
	needs db_bench
	example db_bench.toml read-phase
	agrees "$(grep -aoP 'readrandom .* \K[\d.]+(?= seconds)' "$LOG")"
	(($(weight DBImpl::Get) > 0 && $(weight 'DBImpl::Write|MemTable::Add|FlushJob') == 0))

	example db_bench.toml each-get
	[[ $(point '.runs[0].window | "\(.count) \(.mismatches)"') == "100000 0" ]]
	(($(weight DBImpl::Get) > 0 && $(weight 'DBImpl::Write|MemTable::Add|FlushJob') == 0))
}

@test "sysbench's windows last as long as it says" {
	needs sysbench
	local name
	for name in memory mutex cpu; do
		example sysbench.toml "$name"
		agrees "$(grep -oP 'total time: *\K[\d.]+' "$LOG")"
		holds "$(point .summary.median) > 0"
	done
}

@test "a Google Benchmark program is measured in its last pass, without its set-up" {
	c++ -O2 "$ROOT/examples/lookups.cpp" -lbenchmark -pthread -o lookups ||
		skip "libbenchmark-dev is not installed"
	example google-benchmark.toml lookups
	agrees "$(awk '/^lookups/ { print $2 * $6 / 1e9 }' "$LOG")"
	(($(weight lookups) > 0 && $(weight build_map) == 0))
}

@test "pigz and zstd give input bytes a second" {
	needs pigz zstd
	local name
	for name in pigz zstd; do
		example compression.toml "$name"
		near "$(point '.summary.median * .runs[0].window.seconds')" 40000000 0.001
		[[ ! -e shumai-scratch ]]
	done
}
