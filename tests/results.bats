#!/usr/bin/env bats
# The result folder, as real runs leave it.
# shellcheck disable=SC2016,SC2030,SC2031 # targets expand their own variables; PREFIX is per test
load helpers

# valid FILE...: strict JSON that fits the schema.
valid() {
	local python
	for python in python3 /usr/bin/python3 ""; do
		[[ $python ]] || skip "Python's jsonschema is not installed"
		"$python" -c 'import jsonschema' 2>/dev/null && break
	done
	"$python" - "$ROOT/docs/result.schema.json" "$@" <<-'END'
		import json, sys, jsonschema
		def load(path):
		    with open(path, encoding="utf-8") as file:
		        return json.load(file, parse_constant=sys.exit)
		for path in sys.argv[2:]:
		    jsonschema.validate(load(path), load(sys.argv[1]))
	END
}

@test "real results fit the schema, and a wrong one does not" {
	local planted
	planted=$(build planted.c -g)
	"$SHUMAI" -o sweep -t 1,2 -r 1 "$planted" mutex '{threads}'
	"$SHUMAI" -o unsampled -F 0 --score '(\d+)' echo 5
	run -3 "$SHUMAI" -o failed sh -c 'exit 3'
	run -124 "$SHUMAI" -o hung --timeout 0.05 sleep 60
	for part in 0 1; do
		"$SHUMAI" -o "shard-$part" -t 1,2 -r 1 --shard "$part/2" true
		PMI_RANK=$part PMI_SIZE=2 "$SHUMAI" -o job true
	done
	"$SHUMAI" merge -o shards shard-*
	"$SHUMAI" merge -o ranks job
	valid ./*/*.json
	jq '.bench_results[0].summary.median = "fast"' sweep/planted.json >wrong.json
	run ! valid wrong.json
}

@test "the committed schema is the one that the model's tables give" {
	# To update it: build/shumai-exec manual --schema >docs/result.schema.json
	"$SHUMAI" manual --schema | diff "$ROOT/docs/result.schema.json" -
}

@test "a characterization fits the schema" {
	needs valgrind
	"$SHUMAI" characterize -o out "$(build steps.c)" 10
	valid out/*.json
	[[ $(result .unit) == instructions ]]
}

@test "one run, odd arguments and a decimal-comma locale give strict JSON with nulls" {
	PREFIX=(env LC_ALL=de_DE.UTF-8)
	measure true '"quoted"' $'\xff\n\\'
	valid out/true.json
	[[ $(point '[.summary.low, .summary.high, .summary.spread] | unique | tojson') == "[null]" ]]
	[[ $(point .unavailable.interval) == *--repeat* ]]
	[[ $(result '.config.command[1]') == '"quoted"' ]]
}

@test "a failed run and a hung one are listed, and left out" {
	run -3 measure -r 4 --profile-runs 0 --timeout 3 --score '(\d+)' sh -c \
		'echo >>count; case $(wc -l <count) in 2) echo 999; exit 3;; 3) echo 999; sleep 60;; *) echo 7;; esac'
	[[ $(point '[.runs[].status] | tojson') == "[0,3,124,0]" ]]
	[[ $(point '.bench_results | tojson') == "[7,7]" ]]
	grep -q "Failed and left out: 2 of the runs" stderr
}

@test "a small run after a big one has a peak of its own" {
	measure -t 1,64 -r 2 --profile-runs all dd if=/dev/zero of=/dev/null 'bs={threads}M' count=1
	holds "$(point '.runs[1].peak_memory') < 32e6"
	holds "$(result '.bench_results[1].runs[0].peak_memory') > 64e6"
}

@test "a sweep that is killed is resumed where it stopped" {
	# The third run waits, so that the kill finds two on disk.
	local script='echo >>count; [ "$(wc -l <count)" != 3 ] || { touch waiting; sleep 60; }'
	"$SHUMAI" -o out -t 1,2 -r 2 sh -c "$script" 3>&- &
	local launcher=$!
	until [[ -e waiting ]]; do sleep 0.02; done
	run -125 "$SHUMAI" -o out --resume -t 1,2 -r 2 sh -c "$script"
	[[ $output == *"another shumai-exec is writing"* ]]
	kill -9 "$launcher"
	wait "$launcher" || true
	[[ $(result '[.bench_results[].runs | length] | tojson') == "[1,1]" ]]
	"$SHUMAI" report out

	run -125 "$SHUMAI" -o out -t 1,2 -r 2 sh -c "$script"
	[[ $output == *--resume* ]]
	"$SHUMAI" -o out --resume -t 1,2 -r 2 sh -c "$script"
	[[ $(result '[.bench_results[].runs | length] | tojson') == "[4,4]" ]]
	[[ $(result '[.bench_results[].summary.count] | tojson') == "[2,2]" ]]
	[[ $(wc -l <count) == 9 ]]
}

@test "a run that was interrupted is made up for, and until then is not merged" {
	local script='[ -e stopped ] || { touch stopped; kill -TERM $PPID; sleep 60; }'
	run -143 "$SHUMAI" -o out -t 1,2 -r 1 sh -c "$script"
	SHUMAI_THREAD=2 "$SHUMAI" -o out --resume -t 1,2 -r 1 sh -c "$script"
	run -125 "$SHUMAI" merge -o merged out
	[[ $output == *"0 of the 1 runs"* ]]
	"$SHUMAI" -o out --resume -t 1,2 -r 1 sh -c "$script"
	[[ $(result '[.bench_results[].summary.count] | tojson') == "[1,1]" ]]
	[[ $(point '[.runs[].log] | unique | length') == 3 ]]
}

@test "a timed run that was interrupted and made again is no failed run" {
	local script='[ -e stopped ] || { touch stopped; kill -TERM $PPID; sleep 60; }'
	run -143 "$SHUMAI" -o out -r 2 --profile-runs 0 sh -c "$script"
	run -0 "$SHUMAI" -o out --resume -r 2 --profile-runs 0 sh -c "$script"
	[[ $output != *"2 of 3"* && $output != *Failed* && $(point '.failed_runs // 0') == 0 ]]
	jq '.bench_results[0].failed_runs = 1' out/sh.json >older.json && mv older.json out/sh.json
	run -0 "$SHUMAI" report out
	[[ $output != *"1 of 2"* ]]
}

@test "a resumed sweep keeps the command that makes all its runs" {
	SHUMAI_THREAD=1 "$SHUMAI" -o out -t 1,2 -r 1 true
	"$SHUMAI" -o out --resume -t 1,2 -r 2 true
	result .plan | satisfies '.selection == null and .threads == [1, 2] and .arguments[-2] == "2"'
}

@test "a sweep is not resumed on fewer CPUs" {
	"$SHUMAI" -o out -r 2 true
	holds "$(result .env.usable_cpus) > 1" || skip "needs two CPUs"
	use_one_cpu
	run -125 "${PREFIX[@]}" "$SHUMAI" -o out --resume -r 3 true
	[[ $output == *"now it can use 1;"* ]]
}

@test "--precision stops once the interval is tight" {
	measure --precision 1% --budget 1000 --score '(\d+)' echo 100
	[[ $(point .summary.count) == 6 ]]
}

@test "a folder that cannot be written is refused before anything runs" {
	mkdir -m 555 out
	drop_privileges
	run -125 ${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" -o out touch ran
	[[ $output == *"cannot write to the folder out"* ]]
	[[ ! -e ran ]]
}

@test "a binary that setup builds is the one recorded" {
	cp /bin/false program
	measure --setup 'cp /bin/true program' ./program
	[[ $(result .env.binary.sha256) == "$(sha256sum </bin/true | cut -d' ' -f1)" ]]
}
