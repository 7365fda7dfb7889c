#!/usr/bin/env bash
# Python, Java, Node and Go: what their names cost, and whether their planted locks are found.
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

# planted OBJECT HOLDER COMMAND...: the patterns are for the first cause that is the program's own.
planted() {
	(($(nproc) >= 2)) || return 0
	seconds "$SHUMAI" -o out -t 1,2 -r 2 "${@:3}" >/dev/null
	verdict "wrong diagnoses of $1" "$(jq --arg object "$1" --arg holder "$2" '
		[.bench_results[1].scaling.bottlenecks[]
			| select(.kind | IN("shared_core", "oversubscribed") | not)][0]
		| if .kind == "lock" and (.object | test($object)) and (.holder // "" | test($holder))
		then 0 else 1 end' out/*.json)" 1 trials 0
}

bench_python() {
	python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
		{ echo "skip  runtimes: python3 is older than 3.12" && return; }
	cost Python python3 "$TARGETS/runtimes.py" 1 1000
	planted "the GIL" leaf python3 "$TARGETS/runtimes.py" '{threads}' 600
}

bench_java() {
	needs java javac
	javac -d . "$TARGETS/Runtimes.java"
	cost Java java -cp . Runtimes 1 5000
	planted "Java monitor" Runtimes java -cp . Runtimes '{threads}' 5000
}

bench_node() {
	needs node
	cost Node node -e 'function mix(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return x }
		for (let i = 0, x = 1; i < 2500; i++) x = mix(x)'
}

bench_go() {
	needs go
	go build -o contended "$TARGETS/runtimes.go"
	planted "Go mutex in main.post" main. ./contended '{threads}' mutex
	planted "Go channel in main.pass" main. ./contended '{threads}' channel
}

# Each has a shell of its own, since `needs` ends it.
(bench_python)
(bench_java)
(bench_node)
(bench_go)
