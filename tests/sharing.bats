#!/usr/bin/env bats
# Contended cache lines, and the control runs. tests/bench/diagnosis.sh scores the verdicts.
load helpers

# Threads share a line only while they run at once, which a busy machine may not let them.
needs_two_free_cpus() {
	(($(nproc) >= 2)) || skip "this needs 2 CPUs"
	local TIMEFORMAT='%U / %R' LC_ALL=C busy program
	program=$(build shared_lines.c -g)
	busy=$({ time "$program" padded 2; } 2>&1)
	[[ $(jq -n "$busy > 1.8") == true ]] || skip "two threads got only $busy CPUs"
}

# lines CASE [OPTION...]
lines() {
	measure "${@:2}" "$(build shared_lines.c -g)" "$1" 2
}

# shares FILTER: it holds of the lines found, unless the machine has become busy meanwhile.
shares() {
	[[ $(point ".sharing | $1") != true ]] || return 0
	needs_two_free_cpus
	point .sharing >&2
	return 1
}

@test "false sharing is named by its elements, and told from true sharing" {
	needs_two_free_cpus
	lines adjacent
	shares 'length == 1 and (.[0] | .kind == "false_sharing" and .object == "stats"
		and .fields == ["stats.hits[0]", "stats.hits[1]"] and .threads == 2 and .share > 0.3
		and .places[0].function == "count" and .places[0].line > 0)'
	lines same
	shares 'length == 1 and .[0].kind == "true_sharing" and .[0].fields == ["stats.hits[0]"]'
}

@test "false sharing is found on the heap, in a local array, and between processes" {
	needs_two_free_cpus
	for case in heap local processes; do
		lines "$case"
		shares 'map(.kind) == ["false_sharing"]'
	done
}

@test "a contended block is named by one further run, or by --heap" {
	needs_two_free_cpus
	local named='any(.allocation and ([.object, .allocation[0]] | all(test("make_counters"))))'
	lines heap -r 1 --profile-runs 1
	shares "length == 1 and $named"
	[[ $(point '[.runs[].origins] | tojson') == '[null,null,true]' ]]
	satisfies '.bench_results[0] | .profile.samples == .runs[0].profile.samples' out/*.json
	holds "$(weight) < 1.3 * $(point '.runs[0].time.cpu') * 997"
	"$SHUMAI" -o out --resume -r 1 --profile-runs 1 "$(build shared_lines.c -g)" heap 2
	holds "$(point '.runs | length') == 3"
	lines heap --heap
	shares "$named"
	lines adjacent -r 1 --profile-runs 1
	holds "$(point '.runs | length') == 2"
}

@test "a thread that opens its window anew, or late, leaves the others' share whole" {
	needs_two_free_cpus
	measure --keep last "$(build shared_lines.c -g -DMARKED)" marked 2
	shares 'length == 1 and .[0].share > 0.3'
	measure "$(build shared_lines.c -g -DMARKED)" marked-late 3
	shares 'length == 1 and .[0].share > 0.3'
}

@test "false sharing is found under the signal and ptrace samplers" {
	needs_two_free_cpus
	lines adjacent --sampler signal
	shares 'map(.kind) == ["false_sharing"]'
	deny_perf
	# A static program's further threads get timers, so only its main threads need ptrace.
	measure "$(build shared_lines.c -g -static)" processes 2
	[[ $(point .profile.sampler) == ptrace ]]
	shares 'map(.kind) == ["false_sharing"]'
}

@test "padding, reading, private copies, locks and handing over are no sharing" {
	for case in padded read-only forked locks handed-over; do
		lines "$case"
		shares '. == []'
	done
}

# sweep OPTION...: each thread repeats all of the work, and each start adds a line to ./starts.
sweep() {
	# shellcheck disable=SC2016
	"$SHUMAI" -o out -t 1,2 -r 3 "$@" sh -c 'echo >>starts; exec "$0" repeated-work "$1"' \
		"$(build planted.c -g)" '{threads}' 2>stderr
}

@test "control runs follow a loss in CPU time, enter no statistic, and are made once" {
	needs_two_free_cpus
	sweep --no-explain
	local before starts
	# Reading and writing a number again may change its last digit.
	local statistics='[.bench_results[] | .summary, (.runs | length) | .. | numbers * 1e6 | round]'
	before=$(result "$statistics")
	starts=$(wc -l <starts)
	[[ $(result '.bench_results[1] | has("controls")') == false ]]
	[[ $(result '.bench_results[1].scaling | .cause == "cpu_cost"') == true ]] ||
		skip "other work took the CPUs"
	sweep --resume --budget 1
	(($(wc -l <starts) == starts)) || (($(wc -l <starts) >= starts + 8))
	sweep --resume
	result '.bench_results[1].controls' | satisfies '.helpers == 1
		and ([.alone, .streaming, .computing] | all(length >= 2 and min > 0))'
	[[ $(result "$statistics") == "$before" ]]
	starts=$(wc -l <starts)
	sweep --resume
	(($(wc -l <starts) == starts))
	"$SHUMAI" merge -o merged out
	satisfies '.bench_results[1].controls.helpers == 1' merged/*.json
}

@test "the run for allocation sites may fail, and the sweep still succeeds" {
	needs_two_free_cpus
	for failure in 'exit 3' 'kill -SEGV $$' 'exit 0'; do
		measure -r 1 --profile-runs 1 --score 'v=(\d)' \
			sh -c "case \$LD_PRELOAD in *origins*) $failure ;; esac; \"\$0\" heap 2; echo v=1" \
			"$(build shared_lines.c -g)"
		shares 'length == 1'
		grep -q "the extra run for allocation sites failed" stderr
		run ! grep -q Failed stderr
	done
}

@test "a program of shumai_run makes all its control runs in one further process" {
	needs_two_free_cpus
	# shellcheck disable=SC2016
	measure -t 1,2 -r 2 --profile-runs 1 --time 0.08 --bandwidth none \
		sh -c 'echo >>starts; exec "$0" harness repeats' "$(build rounds.c)"
	[[ $(result '.bench_results[1] | has("controls")') == true ]] || skip "other work took the CPUs"
	result '.bench_results[1].controls' | satisfies '[.alone, .streaming, .computing] | all(length >= 2)'
	holds "$(wc -l <starts) == 2 + $(result '[.bench_results[].runs[] | select(.origins)] | length')"
}
