#!/usr/bin/env bash
# Python, Java and Node: what their names cost.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
TARGETS=$ROOT/tests/targets

# The program's own time, without ours for writing the report.
profiled_seconds() {
	seconds "$SHUMAI" -o out "$@" >/dev/null
	jq '.bench_results[0].summary.median' out/*.json
}

# cost NAME COMMAND...
cost() {
	verdict "$1, profiled, against alone" "$(least 3 profiled_seconds "${@:2}")" \
		"$(least 3 seconds "${@:2}")" s 1.10
}

bench_python() {
	local python
	python=$("$ROOT/tests/modern-python.sh") ||
		{ echo "skip  runtimes: there is no Python of 3.12.3 or later" && return; }
	cost Python "$python" "$TARGETS/runtimes.py" 1 1000
	bench_python_calls "$python"
}

# Most of what names cost a program that only calls is Python's own, so the peer has them too.
bench_python_calls() {
	local script='import os
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
fib(33)
if "PYTHONPERFSUPPORT" in os.environ: os.remove(f"/tmp/perf-{os.getpid()}.map")'
	verdict "Python's calls, profiled, against its own perf support" \
		"$(least 3 profiled_seconds "$1" -c "$script")" \
		"$(least 3 seconds env PYTHONPERFSUPPORT=1 "$1" -c "$script")" s 1.10
}

bench_java() {
	needs java javac
	javac -d . "$TARGETS/Runtimes.java"
	cost Java java -cp . Runtimes monitor 1 25000
}

bench_node() {
	needs node
	cost Node node -e 'function mix(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return x }
		for (let i = 0, x = 1; i < 2500; i++) x = mix(x)'
}

# Each has a shell of its own, since `needs` ends it.
(bench_python)
(bench_java)
(bench_node)
