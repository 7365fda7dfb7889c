#!/usr/bin/env bash
# Usage: run-fuzzers.sh SECONDS SEED FUZZER...
# Runs each fuzzer from its seeds alone. An input that breaks one is kept beside it.
set -uo pipefail
seeds=$(cd "$(dirname "$0")/../tests/fuzz" && pwd)/seeds
seconds=$1 seed=$2 status=0
shift 2

for fuzzer; do
	name=$(basename "$fuzzer")
	rm -rf "$fuzzer.corpus"
	mkdir "$fuzzer.corpus"
	[[ -d $seeds/$name ]] && cp -R "$seeds/$name/." "$fuzzer.corpus"
	# G_SLICE lets the sanitizers see into GLib's own allocator.
	if G_SLICE=always-malloc G_DEBUG=fatal-criticals "$fuzzer" -seed="$seed" -timeout=30 -print_funcs=0 \
		-max_total_time="$seconds" -artifact_prefix="$fuzzer." "$fuzzer.corpus" \
		>"$fuzzer.log" 2>&1; then
		echo "ok    $name: $(grep -a '^Done' "$fuzzer.log")"
	else
		grep -av '^#[0-9]' "$fuzzer.log" | tail -n 60
		echo "FAIL  $name: see $fuzzer.log"
		status=1
	fi
done
exit "$status"
