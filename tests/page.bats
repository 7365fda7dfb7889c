#!/usr/bin/env bats
# report.html and the SVG, in a browser. The checks themselves are in page/.
export BATS_TEST_TIMEOUT=600 # a browser is slow on a busy machine
load helpers
load fixtures/helpers

in_browser() {
	needs node chromium
	[[ -d $ROOT/node_modules ]] || skip "the browser's driver comes with \`npm ci\`"
	node "$ROOT/tests/page/$1.test.js"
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

@test "the page shows a sweep, and answers to clicks and keys" {
	printf '%s\n' '[[Store]]' 'threads = [1, 4]' 'repeat = 10' 'command = "true"' 'buckets = [1, 16]' >bench.toml
	make_results -o sweep -c bench.toml
	"$SHUMAI" report sweep
	in_browser report
}

@test "the page survives awkward names, failed runs, damaged results and huge profiles" {
	local text='</script><!--<img src=x onerror=alert(1)>'
	sweep_inputs
	printf 'main;%s@%s:1 7\nmain;__proto__;constructor 3\n' "$text" "$text" >inputs/cpu-4.folded
	jq --arg text "$text" '.[].threads[].name = $text | .[].regions[$text] = {calls: 1} | .[].warnings = [$text]' \
		inputs/runs-4.json >changed && mv changed inputs/runs-4.json
	make_results -o awkward -t 1,4 gcc -o "$text" "it's"
	grep -c "$text" awkward/gcc.json

	echo '[{"status": 3, "failure": "it crashed"}]' >inputs/runs-2.json
	make_results -o failed -t 2 true
	cp -R awkward damaged
	jq '.bench_results[1].scaling.functions = "x"' awkward/gcc.json >damaged/gcc.json

	{ many_stacks 100000 && printf 'f;%.0s' {1..2999} && echo 'deepest 50000'; } >inputs/cpu-1.folded
	make_results -o huge -t 1 -r 1 true
	for folder in awkward failed damaged huge; do "$SHUMAI" report $folder; done
	# Reading a result drops a member of the wrong kind, so the page's own data is damaged too.
	sed -i 's/"functions":\[\]/"functions":"x"/' damaged/report.html
	run -1 grep -F "$text" awkward/report.html
	in_browser extremes
}

@test "the page of a comparison shows the regression, and where it is" {
	make_results -o base -t 1 -r 10 true
	jq '.[] |= (.window.seconds *= 2 | .time.cpu *= 2 | .perf["task-clock"] *= 2 | .profile.samples *= 2)' \
		inputs/runs-1.json >changed && mv changed inputs/runs-1.json
	cp inputs/cpu-4.folded inputs/cpu-1.folded
	make_results -o new -t 1 -r 10 true
	run -1 "$SHUMAI" compare -o comparison base new
	in_browser comparison
}

@test "the SVG zooms, searches and gives details" {
	printf 'main;lookup 500\nmain;lookup;hash 200\nmain;insert (slow);hash 100\nmain;insert (slow);take_lock 200\n' |
		"$SHUMAI" flamegraph --width 1020 >graph.svg
	printf 'main;%s\n' "std::_Rb_tree<$(printf 'int, %.0s' {1..300})int>::_M_lower_bound(int) 40" \
		'validate(long) 30' 'operator[] 20' '[not sampled] 10' | "$SHUMAI" flamegraph >names.svg
	in_browser svg
}
