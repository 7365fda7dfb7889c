#!/usr/bin/env bats
load helpers

samples() {
	"$SHUMAI" export "$1" | awk '{ sum += $NF } END { print sum + 0 }'
}

@test "shards join in the config's order, into a folder that stands alone" {
	printf 'threads = [1, 2, 3]\nsize = ["z", "a"]\nrepeat = 1\n' >bench.toml
	for shard in 0 1 2 3; do
		"$SHUMAI" -c bench.toml -o "part-$shard" --shard "$shard/4" true
	done
	run -125 "$SHUMAI" merge -o out part-0 part-3
	[[ $output == *"missing: shard 1-2"* ]]
	[[ ! -e out ]]

	"$SHUMAI" merge -o out part-3 part-1 part-0 part-2
	rm -r part-*
	[[ $(jq -sc 'sort_by(.plan.index) | map([.config.size, .bench_results[].thread_cnt])' out/*.json) == \
		'[["z",1,2,3],["a",1,2,3]]' ]]
	jq -r '.bench_results[] | .profile.svg, .runs[].log' out/*.json | (cd out && xargs ls)
	[[ -s out/report.html ]]
	run -125 "$SHUMAI" merge -o out out
	[[ $output == *"holds results already"* ]]
}

@test "ranks sum their profiles and show their imbalance" {
	local steps
	steps=$(build steps.c)
	for rank in 0 1 2; do
		PMI_RANK=$rank PMI_SIZE=3 "$SHUMAI" -o job "$steps" 30000
	done
	"$SHUMAI" merge -o out job 2>stderr
	holds "$(samples out) == $(samples job/rank-0) + $(samples job/rank-1) + $(samples job/rank-2)"
	holds "$(samples out) > 0"
	[[ $(point '[.ranks[].rank] | tojson') == "[0,1,2]" ]]
	[[ $(point '.summary.median == ([.ranks[].seconds] | max)') == true ]]
	grep -q slowest stderr
}
