#!/usr/bin/env bats
# report.html and the SVG, in a browser. The checks themselves are in page/.
export BATS_TEST_TIMEOUT=600 # a browser is slow on a busy machine
load helpers
load fixtures/helpers

# in_browser TESTS [BROWSER]
in_browser() {
	needs node "${2:-chromium}"
	[[ -d $ROOT/node_modules ]] || skip "the browser's driver comes with \`npm ci\`"
	PAGE_BROWSER=${2:-chromium} node "$ROOT/tests/page/$1.test.js"
}

# edit FILE JQ_ARGUMENT...
edit() {
	jq "${@:2}" "$1" >changed && mv changed "$1"
}

fresh_inputs() {
	rm -rf inputs
	sweep_inputs
}

make_sweeps() {
	local config=('[[Store]]' 'threads = [1, 4]' 'repeat = 10' 'command = "true"' 'buckets = [1, 16]')
	printf '%s\n' "${config[@]}" >bench.toml
	make_results -o sweep -c bench.toml
	printf '%s\n' "${config[@]}" 'output = "part"' >part.toml
	SHUMAI_FILTER='16$' SHUMAI_THREAD=4 make_results -c part.toml
	for shard in 0 1; do make_results -o "shard-$shard" --shard "$shard/2" -t 1,4 true; done
	"$SHUMAI" merge -o merged shard-0 shard-1 2>/dev/null
	make_results -o explained -t 1,4 true
	edit explained/true.json -f "$FIXTURES/explained.jq"
	make_results -o crowded -t 1,4 true
	edit crowded/true.json -f "$FIXTURES/crowded.jq"
	make_results -o served -t 1,4 true
	edit served/true.json '.plan.counts_clients = true | .bench_results[] |= (.captured = {p99: (3 * .thread_cnt)})'
	"$SHUMAI" export sweep --format chart --speedup >speed-up.svg
	make_results -o whole_numbers -t 1 true
	edit whole_numbers/true.json '.bench_results[0] |= (.unavailable.roofline = "measure the peak"
		| .characterization += {flops: 0, peak: null})'
	"$SHUMAI" -o stalled "$(build stalling.c)"
}

make_extremes() {
	local text='</script><!--<img src=x onerror=alert(1)>' long
	long="db::List<$(printf 'db::Key,%.0s' {1..40})int>::FindLast(int)"
	fresh_inputs
	printf 'main;%s@%s:1;operator[];validate(long);%s 7\nmain;__proto__;constructor;%s 3\n' \
		"$text" "$text" "$long" "db::operator+${long#db::List}" | sed '2s/::FindLast//' >inputs/cpu-4.folded
	# shellcheck disable=SC2016 # jq's variable
	edit inputs/runs-4.json --arg text "$text" \
		'.[].threads[].name = $text | .[].regions[$text] = {calls: 1} | .[].warnings = [$text]'
	make_results -o awkward -t 1,4 gcc -o "$text" "it's"
	"$SHUMAI" report awkward
	run -1 grep -F "$text" awkward/report.html
	# Reading a result drops a member of the wrong kind, so it is the page's own data that is damaged.
	mkdir damaged
	sed 's/"functions":\[\(\]\|{\)/"functions":"x","was":[\1/' awkward/report.html >damaged/report.html

	echo '[{"status": 3, "failure": "it crashed"}]' >inputs/runs-2.json
	make_results -o failed -t 2 true
	edit inputs/runs-4.json '.[] += {status: 3, failure: "it crashed"}'
	make_results -o partly -t 1,4 true

	{ many_stacks 100000 && printf 'f;%.0s' {1..2999} && echo 'deepest 50000'; } >inputs/cpu-1.folded
	make_results -o huge -t 1 -r 1 true
}

# compared NAME BASE_FILTER NEW_FILTER OPTION...: compares the sweep's runs as two jq filters change them.
compared() {
	local side filter=$2
	for side in base new; do
		fresh_inputs
		for file in inputs/runs-*.json; do edit "$file" "to_entries | map(.key as \$run | .value | $filter)"; done
		[[ $side == base || -z ${new_waits-} ]] || echo "$new_waits" >>inputs/wait-4.folded
		make_results "${@:4}" -o "$1-$side" true
		filter=$3
	done
	run "$SHUMAI" compare -o "$1" "$1-base" "$1-new"
}

# shellcheck disable=SC2016 # jq's variable
make_odd_comparisons() {
	compared noisy . '.window.seconds *= if .threads_seen == 1 then 1.25 else pow(4; $run - 2) end' -t 1,4 -r 10
	new_waits='main;worker;flush_log@src/log.c:3;nanosleep 7500000' \
		compared sleeping . '.window.seconds *= 1.6 | .time.blocked += 1.5' -t 4 -r 10
	compared microseconds '.score = 95.59' '.score = 2500' -t 1 -r 1 --score 'took (.*)' --unit us
	compared unlike '.operations = null' . -t 1 -r 10
	compared instructions . '.characterization.instructions = 2500000' characterize -t 1
	sed -i 's/"verdict":"slower"/&,"functions":[{"name":"grown","before":1e6,"after":2e6,"share":1}]/; s/,"functions":\[\]//' \
		instructions/report.html
}

make_comparisons() {
	fresh_inputs
	cp inputs/runs-4.json inputs/runs-16.json
	make_results -o whole -t 4,16 -r 10 true
	edit inputs/runs-16.json '.[].status = 3'
	make_results -o failing -t 4,16 -r 10 true
	run "$SHUMAI" compare -o broken whole failing

	sed -i '$s/.*/main;zap 50/' inputs/cpu-1.folded
	make_results -o base -t 1 -r 10 true
	edit inputs/runs-1.json '.[] |= (.window.seconds *= 2 | .time.cpu *= 2 | .perf["task-clock"] *= 2 | .profile.samples *= 2)'
	cp inputs/cpu-4.folded inputs/cpu-1.folded
	make_results -o new -t 1 -r 10 true
	run -1 "$SHUMAI" compare -o comparison base new
}

# The folders that page/pages.test.js opens.
make_pages() {
	make_sweeps
	make_extremes
	make_comparisons
	make_odd_comparisons
	for folder in sweep part explained crowded served whole_numbers failed partly huge; do "$SHUMAI" report $folder 2>/dev/null; done
}

@test "report rebuilds the page from a folder that was moved, and prints the summary" {
	make_results -o out -t 1,4 true
	mv out moved
	run -0 --separate-stderr "$SHUMAI" report moved
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *"4 threads give 1.60x"* && -z $output ]]
	grep -q '"take_lock"' moved/report.html
	run -125 "$SHUMAI" report inputs/missing
}

@test "the pages work in Chromium" {
	make_pages
	in_browser pages
}

@test "the pages work in Firefox" {
	make_pages
	in_browser pages firefox-esr
}

@test "the SVG zooms, searches and gives details" {
	printf 'main;lookup 500\nmain;lookup;hash 200\nmain;insert (slow);hash 100\nmain;insert (slow);take_lock 200\n' |
		"$SHUMAI" flamegraph --width 1020 >graph.svg
	printf 'main;%s\n' "std::_Rb_tree<$(printf 'int, %.0s' {1..300})int>::_M_lower_bound(int) 40" \
		'validate(long) 30' 'operator[] 20' '[not sampled] 10' | "$SHUMAI" flamegraph >names.svg
	in_browser svg
}
