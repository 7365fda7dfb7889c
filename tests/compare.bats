#!/usr/bin/env bats
# Targets print their own scores, so that no verdict here depends on the machine's speed.
# shellcheck disable=SC2016 # targets expand their own variables
load helpers

compare() {
	rm -rf out
	"$SHUMAI" compare -o out "$@"
}

by_score() {
	compare -F 0 --score '^(\d+)' --lower-is-better "$@"
}

entry() {
	jq -r ".comparisons[0] | $1" out/compare.json
}

# A program that gets slower with every run of either side, and notes who ran.
drifting() {
	printf '#!/bin/sh\necho "$1" >>order\necho $(($2 + 2 * $(wc -l <order)))\n' >drifting
	chmod +x drifting
}

@test "only a slowdown beyond the threshold exits 1" {
	run -1 by_score -r 3 'echo 100' 'echo 110'
	[[ $(entry .verdict) == slower ]]
	near "$(entry .change)" 0.1 0.001
	by_score -r 3 'echo 100' 'echo 90'
	[[ $(entry .verdict) == faster ]]
	by_score -r 3 --threshold 15% 'echo 100' 'echo 110'
	[[ $(entry .verdict) == "no difference" ]]
}

@test "drift makes no regression, since rounds are paired and each side leads as often" {
	drifting
	by_score -r 20 --profile-runs 0 './drifting a 1000' './drifting b 1000'
	[[ $(entry .verdict) == "no difference" ]]
	[[ $(paste -d '' - - <order | sort | uniq -c | xargs) == "10 ab 10 ba" ]]
}

@test "without --repeat it stops as soon as the verdict is clear" {
	run -1 by_score --budget 1000 'echo 100' 'echo 110'
	[[ $(entry .base.count) == 10 ]]
	holds "$(jq .confidence out/compare.json) > 0.99"
}

@test "an unclear verdict ends with the budget" {
	by_score --budget 0.001 --threshold 0 "sh -c 'echo >>a; echo \$((100 + \$(wc -l <a) % 2 * 20))'" 'echo 110'
	[[ $(entry .base.count) == 6 ]]
	[[ $(entry .verdict) == "cannot tell" ]]
}

@test "every thread count and configuration is compared, whatever the programs are called" {
	ln -s /bin/echo other
	printf 'threads = [1, 2]\nsize = [100, 200]\n' >bench.toml
	by_score -c bench.toml -r 2 'echo {size}' './other {size}'
	[[ $(jq -c '[.comparisons[] | [.thread_cnt, .base.median, .new.median]]' out/compare.json) == \
		"[[1,100,100],[2,100,100],[1,200,200],[2,200,200]]" ]]
}

@test "a failed run is listed and left out, and the gate does not pass" {
	run -7 by_score -r 5 'echo 100' "sh -c 'echo >>count; echo 100; [ \$(wc -l <count) != 3 ] || exit 7'"
	[[ $output == *"1 of its runs failed"* ]]
	[[ $(entry '[.verdict, .new.count, .new.failed] | tojson') == '["no difference",4,1]' ]]
	grep -q 100 "out/new/$(jq -r '.bench_results[0].runs[2].log' out/new/sh.json)"
}

@test "an interruption still gives the verdict so far" {
	local waiter="sh -c 'echo >>count; echo 110; [ \$(wc -l <count) != 4 ] || { touch waiting; sleep 60; }'"
	"$SHUMAI" compare -o out -r 9 --profile-runs 0 --score '^(\d+)' 'echo 100' "$waiter" 3>&- &
	local launcher=$! ended=0
	until [[ -e waiting ]]; do sleep 0.02; done
	kill -TERM "$launcher"
	wait "$launcher" || ended=$?
	[[ $ended == 143 ]]
	[[ $(entry '[.verdict, .new.count] | tojson') == '["faster",3]' ]]
}

@test "a command that fails at once, or is missing, is no regression" {
	run -125 compare true false
	[[ $output == *'`false` failed'* ]]
	run -127 compare true ./nothing
}

@test "folders compare, as JSON or Markdown, with the function that grew" {
	local steps
	steps=$(build steps.c -g)
	"$SHUMAI" -o old -r 3 --score '^(\d+)' --lower-is-better sh -c 'echo 100'
	"$SHUMAI" -o new -r 3 --score '^(\d+)' --lower-is-better sh -c 'echo 120'
	run -1 --separate-stderr compare --json old new
	[[ $(jq -c '[.regression, .paired]' <<<"$output") == "[true,false]" ]]
	run -0 --separate-stderr compare --markdown new old
	[[ $output == "### No regression"*"| faster |"* ]]

	"$SHUMAI" -o light "$steps" 20000
	"$SHUMAI" -o heavy "$steps" 200000
	compare light heavy
	[[ $(entry '.functions[0].name') == spin_steps ]]
	grep -q spin_steps "out/$(entry .diff_svg)"
	run -125 compare old heavy
	[[ $output == *"measure different things"* ]]
}

@test "instruction counts gate a change of 2% with one run each" {
	needs valgrind
	local steps
	steps=$(build steps.c)
	run -1 compare --instructions "$steps 2000" "$steps 2040"
	near "$(entry .change)" 0.02 0.1
	mv out first
	compare --instructions first/base first/base
	[[ $(entry .verdict) == "no difference" ]]
}

@test "mistakes are named" {
	run -125 "$SHUMAI" compare --bandwidth simulate true true
	[[ $output == *"compare the folders"* ]]
	mkdir empty
	run -125 compare true
	[[ $output == *"two result folders, or two quoted commands"* ]]
	run -125 compare sleep 1 sleep 2
	[[ $output == *"in quotes"* ]]
	run -125 compare empty missing
	[[ $output == *"missing is not"* ]]
	run -125 compare empty empty
	[[ $output == *"holds no results"* ]]
	run -125 compare -r 3 empty empty
	[[ $output == *"--repeat is for commands"* ]]
	run -125 compare --threshold 5 true true
	[[ $output == *--threshold* ]]
	run -125 compare 'true | true' true
	[[ ! -e out ]]
}

@test "the profiled runs of two commands are sampled at varying frequencies" {
	compare -r 1 --profile-runs 6 --threshold 99% true true
	jq '[.bench_results[0].runs[].profile.frequency // empty]' out/new/true.json |
		satisfies '(unique | length) > 2 and min > 660 and max < 1335'
}

@test "a whole run is not compared with a marked window" {
	run -125 "$SHUMAI" compare -o out -r 3 true "$(build marked.c) nested"
	[[ $output == *"different windows"* ]]
}
