#!/usr/bin/env bash
# How the commands that read results grow from 100,000 stacks to a million. The larger profile's
# stacks are deeper too, so that its folded text is 11 times as long.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source=../fixtures/helpers.bash
source "$ROOT/tests/fixtures/helpers.bash"
needs jq

sweep_inputs
for stacks in 100000 1000000; do
	many_stacks $stacks | tee inputs/cpu-1.folded >inputs/cpu-4.folded
	make_results -o sweep-$stacks -t 1,4 true
	for rank in 0 1; do PMI_RANK=$rank make_results -o job-$stacks -t 4 true; done
done

# cpu_seconds TIMES ARGUMENT...: the CPU time of so many runs, which a slow disk does not change.
cpu_seconds() {
	local TIMEFORMAT='%U + %S' round
	{ time for ((round = 0; round < $1; round++)); do
		rm -rf out
		"$SHUMAI" "${@:2}" >/dev/null 2>&1 || touch "$SCRATCH/missed"
	done; } 2>spent
	jq -n "$(<spent)"
}

# grows_linearly ARGUMENT...: in which N stands for the number of stacks.
grows_linearly() {
	verdict "$*: a million stacks, against ten times 100,000" \
		"$(least 2 cpu_seconds 1 "${@/%N/1000000}")" "$(least 2 cpu_seconds 10 "${@/%N/100000}")" s 1.5
}

grows_linearly report sweep-N
for format in folded pprof speedscope; do grows_linearly export --format $format sweep-N; done
grows_linearly compare -o out sweep-N sweep-N
grows_linearly merge -o out job-N
