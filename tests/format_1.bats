#!/usr/bin/env bats
# Results of format 1 must open, whole, in every later version. Commit a153e97 wrote the folders in
# fixtures/format-1; never write them anew. Their pages and SVGs are left out, and so are the
# logs of the killed sweep.
# shellcheck disable=SC2016 # jq's variables
load helpers

FOLDERS=(sweep failed killed characterized ranks)

setup() {
	enter_scratch
	cp -r "$ROOT"/tests/fixtures/format-1/* .
}

# keeps OLD NEW: NEW has every key and value of OLD. Numbers that
# are derived again may differ in their last digits, and an `overhead` that was null may go.
keeps() {
	run -0 jq -rn --slurpfile old "$1" --slurpfile new "$2" '
		def same($a; $b): $a == $b or
			([$a, $b | numbers] | length == 2 and (($a - $b) | fabs) <= 1e-9 * ($a | fabs));
		def by_path: [tostream | select(length == 2) | {key: (.[0] | tojson), value: .[1]}];
		($new[0] | by_path | from_entries) as $kept
		| $old[0] | by_path[] | select(.value != null or (.key | endswith("\"overhead\"]") | not)) | .key as $path
		| select(($kept | has($path)) and same(.value; $kept[$path]) | not)
		| "\($path): \(.value) became \($kept[$path])"'
	[[ ! $output ]]
}

@test "report shows each folder's figures, and changes no result" {
	local folder
	for folder in "${FOLDERS[@]}"; do
		"$SHUMAI" report "$folder" >"$folder.txt" 2>&1
		[[ -s $folder/report.html ]]
		run ! grep -q '>{"error":' "$folder/report.html"
		diff -r -x report.html -x '*.svg' "$ROOT/tests/fixtures/format-1/$folder" "$folder"
	done
	grep -q 'Hottest.*compute' sweep.txt
	grep -qE '^ +rest +2 ' sweep.txt
	grep -q 'status 3' failed.txt
	grep -q 'was killed' killed.txt
	grep -qi 'ILP' characterized.txt
	grep -q slowest ranks.txt
}

@test "the tables have every run, those in the journal too" {
	local folder
	for folder in "${FOLDERS[@]}"; do
		"$SHUMAI" export "$folder" --format markdown | grep '^|'
		"$SHUMAI" export "$folder" --format csv >"$folder.csv"
	done
	column() {
		awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } END { print $at[name] }' "$2"
	}
	near "$(column median sweep.csv)" "$(jq '.bench_results[1].summary.median' sweep/app.json)" 1e-5
	holds "$(column count killed.csv) ==
		$(jq '.bench_results[0].runs | length' killed/app.json) + $(wc -l <killed/app.files/journal)"
}

# exports_as FOLDER NAME OPTION...: the folded stacks are the stored ones, and the other formats work.
exports_as() {
	"$SHUMAI" export "$1" "${@:3}" | cmp - "$1/app.files/$2.folded"
	"$SHUMAI" export "$1" "${@:3}" --format pprof | gzip -d | grep -a main >/dev/null
	"$SHUMAI" export "$1" "${@:3}" --format speedscope | satisfies 'any(.shared.frames[]; .name == "main")'
}

@test "every kind of profile exports as it was stored" {
	exports_as sweep t1-cpu -t 1
	exports_as sweep t2-cpu -t 2
	exports_as sweep t2-wait -t 2 --wait
	exports_as sweep t2-region-compute -t 2 --region compute
	exports_as failed t1-cpu -t 1
	exports_as ranks cpu
	exports_as characterized by-instructions --profile instructions
	exports_as characterized by-dram_bytes --profile dram_bytes
}

@test "compare finds a folder equal to itself" {
	local folder
	for folder in sweep failed killed ranks; do
		run --separate-stderr "$SHUMAI" compare --json -o "compared-$folder" "$folder" "$folder"
		satisfies '.comparisons[0] | .base.count > 0 and .base == .new' <<<"$output"
	done
	"$SHUMAI" compare --instructions -o compared characterized characterized
}

@test "rewriting a result loses no key or value" {
	local folder
	for folder in sweep failed characterized; do
		"$SHUMAI" merge -o "new-$folder" "$folder"
		keeps "$folder/app.json" "new-$folder/app.json"
	done
}

@test "--resume takes the journal in, and keeps the runs" {
	printf '#!/bin/sh\n[ -e killed/app.files/journal ] && kill -9 $PPID\nexit 0\n' >app
	chmod +x app
	jq '.bench_results[0].runs' killed/app.json >old.json
	"$SHUMAI" -o killed --resume -r 33 -F 0 --no-waits ./app
	jq '.bench_results[0].runs' killed/app.json >new.json
	keeps old.json new.json
	[[ $(jq length new.json) == 33 && ! -e killed/app.files/journal ]]
}

@test "a stored warning has the code of today's, so that --resume does not list both" {
	jq '.bench_results[0].runs[0].warnings = [
		"the windows are shorter than the sampling period: the flamegraph describes them together, not any one",
		"the target left processes running, which were measured only until it ended"]' sweep/app.json >edited.json
	mv edited.json sweep/app.json
	"$SHUMAI" merge -o out sweep
	satisfies '.bench_results[0].runs[0].warning_codes == ["brief_windows", "processes_left"]' out/app.json
}

@test "ranks merge into what they merged into then" {
	"$SHUMAI" merge -o out job
	keeps ranks/app.json out/app.json
	cmp ranks/app.files/cpu.folded out/app.files/cpu.folded
}
