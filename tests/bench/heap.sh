#!/usr/bin/env bash
# What watching the allocator costs, and how its totals compare with heaptrack's.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs heaptrack heaptrack_print sqlite3 jq
build allocates.cpp allocates

# own_seconds WAY [OPTION]
own_seconds() {
	rm -rf out
	"$SHUMAI" -o out "${@:2}" ./allocates "$1" 2>/dev/null | sed -n 's/^seconds=//p'
}
for way in lists lists-by-new; do
	verdict "a program that does little but allocate ($way), with --heap against without" \
		"$(least 5 own_seconds $way --heap)" "$(least 5 own_seconds $way)" s 1.10
done

query='create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n limit 100000)'
query+=' insert into t select i, printf("%x", i * 7919) from n; create index x on t(b); select count(*) from t'
rm -rf out
"$SHUMAI" -o out --heap sqlite3 :memory: "$query" &>/dev/null
heaptrack -o traced sqlite3 :memory: "$query" &>/dev/null
heaptrack_print -f traced.* -H sizes >/dev/null

# agrees METRIC AWK_SUM: within 5% either way. heaptrack's histogram has a size and a count a line.
agrees() {
	local ours theirs
	ours=$(jq ".bench_results[0].heap.$1" out/sqlite3.json)
	theirs=$(awk "{ sum += $2 } END { print sum }" sizes)
	verdict "sqlite3's $1, against heaptrack's" "$ours" "$theirs" "" 1.05
	verdict "heaptrack's $1, against ours" "$theirs" "$ours" "" 1.05
}
agrees allocations "\$2"
agrees bytes "\$1 * \$2"
