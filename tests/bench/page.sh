#!/usr/bin/env bash
# How soon report.html opens.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source=../fixtures/helpers.bash
source "$ROOT/tests/fixtures/helpers.bash"
needs node chromium jq "$ROOT/node_modules/.bin/playwright-core"

time_to_open() {
	"$SHUMAI" report "$1" 2>/dev/null
	least 3 node "$ROOT/tests/page/time_to_open.js" "$1/report.html"
}

printf '%s\n' '[[Matrix]]' 'threads = [1, 4]' 'command = "true"' "size = [$(seq -s, 1000)]" >matrix.toml
make_results -o matrix -c matrix.toml
verdict "opening a report of 1,000 configurations, against a second" "$(time_to_open matrix)" 1 s 1

many_stacks 100000 engine::Table::scan_ | tee inputs/cpu-1.folded >inputs/cpu-4.folded
make_results -o large -t 1,4 true
verdict "opening a report of twice 100,000 stacks, against a second" "$(time_to_open large)" 1 s 1
