#!/usr/bin/env bash
# diagnosis.sh [TRIALS [PATTERN]]: how often the cases of tests/planted.txt get the right answer.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source=planted_runtimes.bash
source "$ROOT/tests/bench/planted_runtimes.bash"
(($(nproc) >= 2)) || { echo "skip  diagnosis: it needs two CPUs" && exit 0; }
build planted.c planted -g -fopenmp

# sweep [fixed]: runs COMMAND, and prints the entry for two threads.
sweep() {
	rm -rf out
	"$SHUMAI" -o out -t 1,2 -r 3 "${COMMAND[@]}" "$@" 2>summary </dev/null
	jq '.bench_results[1]' out/*.json
}

# judge KIND FUNCTION OBJECT HOLDER: "right", "unknown" or "wrong". Two CPUs that are threads of one
# core, or that other programs use, are a true finding too, so such entries are passed over. A
# machine may also have the bandwidth for two threads, and then the memory case scales.
judge() {
	jq -r --arg kind "$1" --arg function "$2" --arg object "$3" --arg holder "$4" '
		def fits(pattern): . // " " | test(pattern);
		[.scaling.bottlenecks[] | select(.kind | IN("shared_core", "oversubscribed") | not)] as $all
		| $all[0]
		| if $kind == "not" then (if any($all[]; .object | fits($object)) then "wrong" else "right" end)
		elif . == null then (if $kind | IN("-", "memory") then "right" else "unknown" end)
		elif .kind == "unknown" then (if $kind == "-" then "right" else "unknown" end)
		elif .kind == $kind and (.function | fits($function)) and (.object | fits($object))
			and (.holder | fits($holder)) then "right"
		else "wrong" end' found.json
}

# judge_twin KIND: the same for the twin, which must also keep the promise within 15%.
judge_twin() {
	jq -r --arg kind "$1" --slurpfile found found.json '
		[$found[0].scaling.bottlenecks[] | select(.kind == $kind).speedup_without][0] as $promised
		| if any(.scaling.bottlenecks[]; .kind == $kind) then "wrong"
		elif $kind == "memory" and $promised == null then "right"
		elif $promised and ($promised / .summary.speedup - 1 | fabs) <= 0.15 then "right"
		else "imprecise" end' twin.json
}

# tally CASE OUTCOME
tally() {
	echo "$2" >>outcomes
	[[ $2 == right ]] || { echo "      $1: $2" && grep -A 6 ' threads give ' summary; }
}

for ((trial = 0; trial < ${1:-3}; trial++)); do
	while read -r name kind function object holder twin; do
		COMMAND=(./planted "$name" '{threads}')
		[[ $name != */* ]] || planted_command "$name" </dev/null || continue
		sweep >found.json
		tally "$name" "$(judge "$kind" "$function" "$object" "$holder")"
		[[ $twin ]] || continue
		sweep fixed >twin.json
		tally "$name, fixed" "$(judge_twin "$kind")"
	done < <(grep -v '^#' "$ROOT/tests/planted.txt" | grep -E "${2:-.}")
done
verdict "diagnoses that were not right, against all" "$(grep -cv right outcomes)" "$(wc -l <outcomes)" trials 0.05
verdict "confident wrong diagnoses, against all" "$(grep -c wrong outcomes)" "$(wc -l <outcomes)" trials 0
