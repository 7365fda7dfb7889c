#!/usr/bin/env bash
# How often compare and hyperfine are wrong about the same pairs of commands. A trial takes up to a
# minute on a noisy machine. TRIALS sets their number; without it, up to 20 run in four minutes.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs jq hyperfine
build steps.c base
cp base twin
STEPS=20000

# Each prints "slower", "faster" or something else.
ours() {
	rm -rf out
	"$SHUMAI" compare -o out --json --profile-runs 1 "$@" 2>/dev/null | jq -r '.comparisons[0].verdict'
}

# hyperfine gives no verdict, but "N ± E times faster". Its ratio is read against the same 1%: once
# alone, as it is mostly quoted, and once only where E does not reach that far.
theirs() {
	hyperfine -N --export-json theirs.json "$@" >/dev/null 2>&1
	jq -r '.results as [$a, $b] | ($b.mean / $a.mean) as $ratio
		| ($ratio * (pow($a.stddev / $a.mean; 2) + pow($b.stddev / $b.mean; 2) | sqrt)) as $error
		| [0, $error] | map(if $ratio - . > 1.01 then "slower" elif $ratio + . < 0.99 then "faster"
			else "same" end) | join(" ")' theirs.json
}

trial() {
	echo "$(theirs "./base $STEPS" "./twin $1") $(ours "./base $STEPS" "./twin $1")"
}

# count FILE COLUMN PATTERN
count() {
	cut -d' ' -f"$2" "$1" | grep -cE "$3"
}

for ((trials = 0; trials < ${TRIALS:-20}; trials++)); do
	[[ ${TRIALS:-} ]] || ((SECONDS < 230)) || break
	trial "$STEPS" >>identical
	trial $((STEPS * 103 / 100)) >>changed
done

echo "      of $trials trials:                false alarms, 3% changes found"
names=("" "hyperfine's ratio alone" "hyperfine's ratio with its ±" "compare")
for column in 1 2 3; do
	printf '      %-30s %12d, %d\n' "${names[column]}" \
		"$(count identical "$column" 'slower|faster')" "$(count changed "$column" slower)"
done
verdict "false alarms on identical programs" "$(count identical 3 'slower|faster')" "$trials" trials 0.05
verdict "3% changes missed within 30 s" $((trials - $(count changed 3 slower))) "$trials" trials 0.1
