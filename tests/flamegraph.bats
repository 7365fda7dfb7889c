#!/usr/bin/env bats
# `shumai-exec flamegraph`: folded stacks to SVG.
load helpers
load fixtures/helpers

# tooltips [OPTION...]: draws standard input, and prints each frame's tooltip.
tooltips() {
	"$SHUMAI" flamegraph "$@" >graph.svg || return
	xmllint --noout --huge graph.svg || return
	grep -ao '<title>[^<]*' graph.svg | cut -c8-
}

# attribute NAME FUNCTION: an attribute of the function's rectangle in graph.svg.
attribute() {
	xmllint --xpath "string(//*[*[1][starts-with(., '$2 (')]]/*[2]/@$1)" graph.svg
}

# refused TEXT MESSAGE [OPTION...]
refused() {
	run -125 --separate-stderr "$SHUMAI" flamegraph "${@:3}" < <(printf '%b' "$1")
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *"$2"* && -z $output ]]
}

setup() {
	needs xmllint
	enter_scratch
}

@test "frames are merged, sorted by name, and as wide as their share" {
	run -0 tooltips --width 1020 <<<$'main;b 1000\nmain;a;x_[i] 2000\nmain 500\nmain;b 500'
	[[ $output == "all (4,000 samples, 100.00%)
main (4,000 samples, 100.00%)
a (2,000 samples, 50.00%)
x (2,000 samples, 50.00%)
b (1,500 samples, 37.50%)" ]]
	[[ "$(attribute x b) $(attribute width b)" == "510.00 375.00" ]]
	holds "$(attribute y a) < $(attribute y main)"
}

@test "a file gives the same picture however it was saved or typed" {
	printf 'main;a b 3\nmain;c 1200\n' >clean
	"$SHUMAI" flamegraph clean >clean.svg
	for text in '\xef\xbb\xbfmain;a b 3\r\nmain;c 1200\r\n' 'main;a b 3\rmain;c 1200\n' \
		'\n# made on day 12\n  main;a b\t3  \n\nmain; c   1200.0\n\n' 'main;a b "3"\n"main;c 1.2e3"' \
		'"main;a b" +3\nmain;c; 1200\n' 'Attaching 2 probes...\nmain;a b 3\nmain;c 1200\n'; do
		printf '%b' "$text" | "$SHUMAI" flamegraph | cmp - clean.svg
	done
}

@test "a line that cannot be read is refused, by its number" {
	refused 'main;a 1\r\nmain;b 1,200\r\n' 'line 2: "1,200" is not a count'
	refused 'main;a -1\n' 'line 1: "-1" is not a count'
	refused 'main;a 1\n\nmain;b\n' 'line 3: "main;b" is not a count'
	refused 'main;a nan\n' 'not a count'
	refused '\xff\xfem\0a\0' UTF-16
	refused '' 'no stacks'
}

@test "the order of many stacks changes nothing" {
	awk -v stacks=3000 -v prefix=f -f "$ROOT/tests/fixtures/many_stacks.awk" >stacks
	"$SHUMAI" flamegraph --minwidth 0 stacks >unsorted.svg
	sort stacks | "$SHUMAI" flamegraph --minwidth 0 | cmp - unsorted.svg
	local paths
	paths=$(awk -F'[; ]' '{ path = ""; for (i = 1; i < NF; i++) if (!seen[path = path ";" $i]++) count++ } END { print count }' stacks)
	[[ $(grep -c '^<g data-at' unsorted.svg) == $((paths + 1)) ]]
}

@test "input past a limit is refused at once" {
	refused 'a 1e999\n' 'add up to more than'
	refused "$(printf 'f;%.0s' {1..100001})g 1" 'at most 100000 frames'
	truncate -s 5G large
	refused '' 'limit of 4 GiB' large
	refused '' binary /dev/zero
}

@test "mistakes in options are named" {
	refused 'a 1' '--width must be from 100' --width 0
	refused 'a 1' '--colors must be one of hot, mem' --colors pink
	refused 'a 1' '--bgcolors must be' --bgcolors '"/><script'
	refused 'a 1' '--minwidth takes' --minwidth wide
	refused 'a 10' '--total is less' --total 5
	refused '' 'missing: No such file' missing
}

@test "flamegraph.pl's options do what they do there" {
	run -0 tooltips --reverse --inverted --countname bytes --factor 2 --total 200 --minwidth 5% \
		--title 'Größe' --colors=io --hash --cp --height 20 <<<$'a;x 60\nb;x 31\nb;y 9'
	[[ $output == "all (200 bytes, 50.00%)
x (182 bytes, 45.50%)
a (120 bytes, 30.00%)
b (62 bytes, 15.50%)" ]]
	holds "$(attribute y a) - $(attribute y x) == 20"
	grep -q '>Größe<' graph.svg
	grep -q 'too small to draw: 2' graph.svg
}

@test "two columns give a difference: the second's widths, red for growth" {
	printf 'main;grew 10 60\nmain;shrank 70 20\nmain;same 20 20\nmain;gone 100 0\n' >both
	run -0 tooltips <both
	[[ $output == *"grew (60 samples, 60.00%; +50.00% itself, +50.00% with callees)"* ]]
	[[ $output == *"main (100 samples, 100.00%; +0.00% itself, -100.00% with callees)"* ]]
	[[ "$(attribute fill grew) $(attribute fill shrank) $(attribute fill same)" == "#f2554a #5b93ee #e9e9ec" ]]
	grep -q '50.00% of the earlier profile was in frames that are gone: gone 50.00%' graph.svg
	run -0 tooltips --negate --normalize <both
	[[ $output == *"same (20 samples, 20.00%; +10.00% itself"* && $(attribute fill grew) == "#5b93ee" ]]
}

@test "a name that ends in a number is no second column" {
	run -0 tooltips <<<$'main;worker 2 30\nmain;idle 10'
	[[ $output == *"worker 2 (30 samples, 75.00%)"* && $output == *"line 2 has one count"* ]]
}

@test "names and options stay text" {
	local text=$'</title><script>&"\']]>\e[2J\xff\xef\xbf\xbf'
	run -0 tooltips --title "$text" --subtitle "$text" --countname "$text" --nametype "$text" \
		--fonttype "$text" --notes "$text" --search "$text" <<<"main;$text;leaf 7"
	((${#lines[@]} == 4))
	[[ $(xmllint --xpath 'count(//*[name() = "script"])' graph.svg) == 1 ]]
	[[ ${lines[3]} == "leaf (7 "* ]]
}

@test "a huge profile gives a bounded picture" {
	{ many_stacks 200000 && printf 'f;%.0s' {1..2999} && echo 'deepest 5000'; } >huge
	tooltips --minwidth 0 <huge >frames
	holds "$(wc -l <frames) <= 50001 and $(wc -c <graph.svg) < 12e6"
	grep -q '^deepest (5,000 ' frames
	[[ $(head -n 1 frames | tr -d ,) == "all ($(awk '{ sum += $NF } END { print sum }' huge) samples"* ]]
}

@test "a reader that leaves is no error, and a full disk is one" {
	many_stacks 5000 >stacks
	{ "$SHUMAI" flamegraph stacks 2>stderr && touch succeeded; } | head -c 1
	[[ -e succeeded && ! -s stderr ]]
	# shellcheck disable=SC2016
	run -125 sh -c '"$SHUMAI" flamegraph stacks >/dev/full'
	[[ $output == *"cannot write"* ]]
}
