#!/usr/bin/env bash
# Drawing folded stacks, and how that and the report grow with their input.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source=../fixtures/helpers.bash
source "$ROOT/tests/fixtures/helpers.bash"
peer=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
needs perl "$peer" jq

many_stacks 100000 engine::Table::scan_ >unsorted.folded
sort unsorted.folded >sorted.folded
for order in sorted unsorted; do
	ours=$(least 3 seconds "$SHUMAI" flamegraph $order.folded)
	theirs=$(least 3 seconds perl "$peer" $order.folded)
	verdict "drawing 100,000 $order stacks, against flamegraph.pl" \
		"$ours" "$theirs" s 0.05
done

many_stacks 1000000 engine::Table::scan_ >million.folded
verdict "drawing a million stacks, against flamegraph.pl's 100,000" \
	"$(least 3 seconds "$SHUMAI" flamegraph million.folded)" "$theirs" s 1
