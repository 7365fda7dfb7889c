#!/usr/bin/env bats
# `shumai-exec export`, read by the programs that it is meant for.
load helpers
load fixtures/helpers

setup() {
	enter_scratch
	make_results -o out -t 1,4 -r 5 true
}

# csv FILTER: a jq filter on the rows of the CSV on standard input.
csv() {
	python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin, strict=True)), sys.stdout)' | jq -r "$1"
}

pprof() {
	go tool pprof -symbolize=none "$@" profile.pb.gz 2>&1 | tr -s ' '
}

@test "folded stacks are those of the folder's own file, wherever the folder is" {
	mv out moved
	"$SHUMAI" export moved -t 4 | cmp - moved/true.files/t4-cpu.folded
	run -0 "$SHUMAI" export moved -t 1
	[[ $output == "main;worker;insert;hash 150
main;worker;insert;page_fault_[k] 50
main;worker;insert;take_lock 100
main;worker;lookup 500
main;worker;lookup;hash_[i] 200" ]]
}

@test "options choose the profile, and without a choice profiles add up" {
	[[ $("$SHUMAI" export out --wait) == *"take_lock;futex_wait 1500000" ]]
	[[ $("$SHUMAI" export out --region commit) == "main;worker;insert;take_lock 900" ]]
	[[ $("$SHUMAI" export out --name true --profile dram_bytes) == *"lookup 3000000" ]]
	"$SHUMAI" export out >all 2>stderr
	[[ $(weight take_lock all) == 1200 && $(<stderr) == *"sum of 2 profiles"* ]]
}

@test "--focus keeps and --ignore drops whole stacks" {
	run -0 "$SHUMAI" export out -t 1 --focus '^ha(?=sh)' --ignore '(?i)INSERT'
	[[ $output == "main;worker;lookup;hash_[i] 200" ]]
}

@test "a choice that selects nothing says what there is" {
	local case
	for case in '--name x:the folder has: true' '-t 2:counts are: 1, 4' '-t 1,4:one thread count' \
		'--region x:--region commit' '-t 1 --wait:have: --profile cpu' '--focus zzz:leaves no stacks' \
		'--ignore (:--ignore' '--format xml:folded, pprof' '--wait --region commit:give one'; do
		# shellcheck disable=SC2086
		run -125 "$SHUMAI" export out ${case%%:*}
		[[ $output == *"${case#*:}"* ]]
	done
}

@test "pprof reads times, files, lines and inlined frames" {
	needs go
	"$SHUMAI" export out -t 1 --format pprof >profile.pb.gz
	run -0 pprof -top -lines -unit ms
	[[ $output == *"Type: cpu"* && $output == *"of 1000ms total"* ]]
	[[ $output == *"400ms 40.00% lookup src/store.c:12"* ]]
	[[ $output == *"350ms 35.00% hash src/hash.h:3 (partial-inline)"* ]]
	[[ $(pprof -top -sample_index=samples) == *" 700 70.00% lookup"* ]]
	"$SHUMAI" export out --wait --format pprof >profile.pb.gz
	[[ $(pprof -top) == *"1.50s 100% futex_wait"* ]]
}

@test "speedscope's file has the same stacks, and fits its schema" {
	"$SHUMAI" export out -t 1 --format speedscope >profile.json
	# shellcheck disable=SC2016
	run -0 jq -r '.shared.frames as $frames | .profiles[0] | [.samples, .weights] | transpose[]
		| "\(.[0] | map($frames[.].name) | join(";")) \(.[1] / 1e6)"' profile.json
	[[ $output == *"main;worker;lookup;hash 200"* && $(weight '' <(echo "$output")) == 1000 ]]
	[[ $(jq -c '[.shared.frames[] | select(.name == "hash")]' profile.json) == '[{"name":"hash","file":"src/hash.h","line":3}]' ]]
	[[ -d $ROOT/node_modules ]] || skip "the schema comes with \`npm ci\`"
	node "$ROOT/tests/page/check_speedscope.js" profile.json
}

@test "CSV has a row for each thread count, and no number that was not measured" {
	needs python3
	"$SHUMAI" export out --format csv >table.csv
	run -0 csv '.[] | [.name, .threads, .unit, .median, .speedup, .["perf.cycles"], .["coverage.cycles"], .["perf.cache-misses"] // ""] | join(" ")' <table.csv
	[[ $output == "true 1 ops/s 1000000 1 3000000000 0.5 "$'\n'"true 4 ops/s 1600000 1.6 6000000000 0.5 " ]]
	run -0 csv '.[0] | join(" ")' < <("$SHUMAI" export out -t 1 --format csv --profile cpu)
	[[ $output == "lookup 500000000 700000000 nanoseconds 0.5 0.7 src/store.c 12" ]]
}

@test "Markdown has the results and the finding, or the functions" {
	run -0 "$SHUMAI" export out --format markdown
	[[ $(tr -s ' ' <<<"$output") == *"| true | 4 | 1.6M ops/s |"*"| 1.60x | 40% |"* && $output == *"4 threads give 1.60x"* ]]
	run -0 "$SHUMAI" export out --format markdown --wait
	[[ $output == *"100%"*futex* ]]
}

@test "names and parameters stay text in every format" {
	needs python3 xmllint
	printf 'main;=cmd|<b>"x",\e[2J\xff 12 7\nmain 1\n' >inputs/cpu-1.folded
	printf '%s\n' '[[Bench]]' 'name = "<b>|x"' 'threads = [1]' 'command = "true"' 'formula = "=1+1"' \
		'text = "a,\"b\"\nc"' 'number = -5' >bench.toml
	make_results -o odd -c bench.toml
	run -0 csv '.[0] | [.["config.formula"], .["config.text"], .["config.number"]] | join(" ")' < <("$SHUMAI" export odd --format csv)
	[[ $output == "'=1+1 a,\"b\"�c -5" ]]
	[[ $("$SHUMAI" export odd --format csv --profile cpu | csv '.[0].function') == "'=cmd|<b>\"x\",�[2J� 12" ]]
	[[ $("$SHUMAI" export odd) == $'main 1\nmain;=cmd|<b>"x",�[2J�_12 7' ]]
	"$SHUMAI" export odd --format speedscope | python3 -m json.tool >/dev/null
	"$SHUMAI" export odd --format markdown >tables.md
	"$SHUMAI" export odd --format markdown --profile cpu >>tables.md
	run -1 grep -E '(^|[^\\])<b>|[^\\ ]\|[x<]' tables.md
	xmllint --noout odd/*.files/*.svg
}

@test "flamegraph.pl reads every line" {
	local peer=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	needs perl "$peer"
	printf 'main;worker 2 7\nmain;a\x01b 3\n' >inputs/cpu-1.folded
	make_results -o odd -t 1 true
	"$SHUMAI" export odd | perl "$peer" >graph.svg 2>stderr
	[[ ! -s stderr ]]
	grep -q 'worker_2 (7 samples, 70.00%)' graph.svg
}

@test "a huge profile is exported whole, and a reader may leave early" {
	{ many_stacks 200000 && printf 'f;%.0s' {1..2999} && echo 'deepest 1'; } >inputs/cpu-1.folded
	make_results -o huge -t 1 -r 1 true
	"$SHUMAI" export huge >exported
	# shellcheck disable=SC2016
	local sum='{ counts[$1] += $2 } END { for (stack in counts) print stack, counts[stack] }'
	cmp <(awk "$sum" inputs/cpu-1.folded | LC_ALL=C sort) <(LC_ALL=C sort exported)
	holds "$(wc -c <huge/true.files/t1-cpu.svg) < 12e6"
	for format in folded pprof speedscope; do
		{ "$SHUMAI" export huge --format $format 2>stderr && touch $format; } | head -c 1 >/dev/null
		[[ -e $format && ! -s stderr ]]
	done
}

@test "a damaged profile is named by export, and leaves the rest of the report" {
	truncate -s -3 out/true.files/t4-cpu.stacks
	run -125 "$SHUMAI" export out -t 4
	[[ $output == *"t4-cpu.stacks: not a stored profile, or damaged"* ]]
	run -0 "$SHUMAI" report out
	[[ $output == *"4 threads give"* ]]
	grep -q 'or damaged' out/report.html
}

@test "awkward names of a real program's functions and threads keep its stacks whole" {
	needs objcopy xmllint python3
	local name=$'a;<&"\e\n\xff 12'
	objcopy --redefine-sym "to_rename=$name" "$(build renamed.c)" renamed
	measure ./renamed "$name"
	xmllint --noout "out/$(point .profile.svg)"
	python3 -m json.tool out/renamed.json >/dev/null
	"$SHUMAI" export out >exported
	holds "$(weight 'main;a:<&"���_12;spin' exported) > 0.8 * $(weight '' exported)"
	run -1 grep -c $'\e' stderr exported out/report.html
}

# named NAME: gives the configuration of ./out this name.
named() {
	jq --arg name "$1" '.config.name = $name' out/true.json >changed && mv changed out/true.json
}

@test "a chart has a marker for each result, its ideal line, and the name as text" {
	named '<b>&"'
	"$SHUMAI" export out --format chart >result.svg
	"$SHUMAI" export out --format chart --speedup >speedup.svg
	xmllint --xpath '//*[local-name()="text"]/text()' result.svg | grep -F 'Throughput (million ops/s)'
	[[ $(xmllint --xpath 'string(//*[local-name()="text"])' speedup.svg) == '<b>&"' ]]
	# The markers are the legend's, then those of 1 and 4 threads, whose speed-up is 1.6.
	local heights axis
	mapfile -t heights < <(sed -n 's/.*"marker" d="M[0-9.]* \([0-9.]*\)m.*/\1/p' speedup.svg)
	axis=$(sed -n 's/.*V\([0-9.]*\)H.*/\1/p' speedup.svg)
	near "$(jq -n "($axis - ${heights[2]}) / ($axis - ${heights[1]})")" 1.6 0.01
	grep -q 'class="ideal"' speedup.svg
	run -125 "$SHUMAI" export out --format chart --wait
}

@test "a chart joins no points from different hardware" {
	jq '.bench_results[] |= (.hardware = "CPU \(.thread_cnt)")' out/true.json >changed && mv changed out/true.json
	run -0 "$SHUMAI" export out --format chart
	[[ $output == *">true, CPU 1</text>"*">true, CPU 4</text>"* && ! $output =~ [0-9]L[0-9] ]]
}

@test "an exported table keeps the end of a long name, where its parameters are" {
	named "$(printf 'long%.0s' {1..30})-size16"
	for format in latex markdown; do
		"$SHUMAI" export out --format $format | grep -E 'size16 [&|] 4 '
	done
}

@test "LaTeX compiles, and a name stays text" {
	needs pdflatex
	# shellcheck disable=SC2016 # it is a name
	named '[a]_b \input{x} 5% $&#^~<--> é中'
	"$SHUMAI" export out --format latex >table.tex
	grep -F '{}[a]\_b \textbackslash{}input\{x\} 5\% \$\&\#' table.tex
	grep -F '& 1.60x & 40\%' table.tex
	pdflatex -halt-on-error '\documentclass{article}\begin{document}\input{table}\end{document}' </dev/null
}

@test "the dashboards get each median in their own units, and refuse a point without one" {
	local median
	median=$(jq '.bench_results[1].summary.median' out/true.json)
	"$SHUMAI" export out --format github-benchmark |
		satisfies ".[1] | .name == \"true, 4 threads\" and .unit == \"ops/s\" and .value == $median"
	"$SHUMAI" export out --format bencher |
		satisfies ".[\"true, 4 threads\"].throughput | .value == $median and .lower_value <= .upper_value"
	"$SHUMAI" export out --format bencher-v1 |
		satisfies ".true[1] | .parameters.threads == 4 and .measures.throughput.value == $median"
	"$SHUMAI" -o timed -F 0 true
	"$SHUMAI" export timed --format bencher |
		satisfies ".true.latency | keys == [\"value\"] and (.value / $(jq '.bench_results[0].summary.median' timed/true.json) | round) == 1e9"
	run -1 "$SHUMAI" -o failed false
	run -125 "$SHUMAI" export failed --format github-benchmark
	[[ $output == *"false has no result"* ]]
}
