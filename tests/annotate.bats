#!/usr/bin/env bats
# `annotate` and `report --source`.
export BATS_TEST_TIMEOUT=600 # a browser is slow on a busy machine
load helpers

setup() {
	enter_scratch
	needs objdump
	cat >hot.c <<-'END'
		#include <stdlib.h>
		static inline __attribute__((always_inline)) void stir(long n)
		{
			for (long x = 1; n--;) { x ^= x << 13; __asm__ volatile("" : "+r"(x)); } /* the loop */
		}
		__attribute__((noinline)) void work(long n)
		{
			stir(n); /* </script> the call */
		}
		int main(int argc, char **argv)
		{
			work(100000000 * atol(argv[1])); /* the caller */
			return 0;
		}
	END
	cc -O2 -g -o hot hot.c
}

# share COLUMN PATTERN: the sum of that column over the rows of $output that match.
share() {
	awk -v from="$((9 * $1 - 8))" -v pattern="$2" '$0 ~ pattern { sum += substr($0, from, 8) } END { print sum + 0 }' <<<"$output"
}

@test "lines and instructions have their shares, with inlined code and calls" {
	"$SHUMAI" -o out ./hot 1
	run -0 "$SHUMAI" annotate out work
	holds "$(share 1 'the call ') > 70"
	near "$(share 1 'hot.c:4, inlined stir')" "$(share 1 'the call ')" 0.02
	run -0 "$SHUMAI" annotate out stir
	holds "$(share 1 'the loop') > 70"
	run -0 "$SHUMAI" annotate out main
	holds "$(share 2 'the caller') > 70 and $(share 1 'the caller') < 5 and $(share 2 ' (call|bl) .*<work>') > 70"
	run -125 "$SHUMAI" annotate out missing
	[[ $output == *"hottest functions are: stir"* ]]
}

@test "a difference gives each line's change since the lowest thread count" {
	"$SHUMAI" -o out -t 1,4 -r 1 --no-explain ./hot '{threads}'
	run -0 "$SHUMAI" annotate --difference out stir
	near "$(share 1 'the loop')" "$(result '.bench_results[1].scaling.functions[0].share * 100')" 0.1
}

@test "a source or a binary that has changed is said, and not shown" {
	"$SHUMAI" -o out ./hot 1
	sed -i '1i /* a new line */' hot.c
	run -0 "$SHUMAI" annotate out work
	[[ $output == *"hot.c is newer than the measured binary"* && $output != *"the loop"* && $output == *"inlined stir"* ]]
	run -0 "$SHUMAI" annotate --trust-source out work
	[[ $output == *"may not match"* && $output == *"the call"* ]]
	cc -O1 -g -o hot hot.c
	run -0 "$SHUMAI" annotate out work
	[[ $output == *"hot has changed"* && $output != *"inlined stir"* && $output != *"the call"* ]]
}

@test "source text enters a result only with report --source, and stays text" {
	"$SHUMAI" -o out ./hot 1
	run -1 grep -r 'the loop' out
	"$SHUMAI" report --source out
	grep -q 'the loop' out/report.html
	run -1 grep -F '</script> the call' out/report.html
	"$SHUMAI" report out
	run -1 grep -r 'the loop' out
}

@test "the page shows the source" {
	needs node chromium
	[[ -d $ROOT/node_modules ]] || skip "the browser's driver comes with \`npm ci\`"
	"$SHUMAI" -o out -t 1,4 -r 1 --no-explain ./hot '{threads}'
	"$SHUMAI" annotate --difference out stir >difference.txt
	"$SHUMAI" report --source out
	node "$ROOT/tests/page/source.test.js"
}
