#!/usr/bin/env bats
# A run over time, and the parts of its profiles by time and thread.
load helpers

# total OPTION...: the weight of that export.
total() {
	"$SHUMAI" export out "$@" | awk '{ sum += $NF } END { print sum + 0 }'
}

@test "a stall is found with the thread that held the others up, which is not idle" {
	measure "$(build stalling.c)"
	point '.runs[0]' | satisfies '(.series.operations | add) / .operations > 0.98 and
		((.series.blocked | add) / .time.blocked - 1 | fabs) < 0.05 and
		any(.series.stalls[]; .[0] < 0.9 and .[1] > 0.95) and
		any(.threads[]; .name == "flusher" and (.idle | not))'
	result .warnings | satisfies 'any(test("stalled.*\"flusher\" was blocked in .* under flush\\b.*\"worker-\\*\""))'
	near "$(total --wait --thread flusher --focus '^flush$')" 300000 0.3
}

@test "a stall is found by the threads' time where no operations are counted" {
	measure "$(build stalling.c -DUNCOUNTED)"
	point '.runs[0]' | satisfies '.series.operations == null and
		any(.series.stalls[]; .[0] < 0.9 and .[1] > 0.95)'
	result .warnings | satisfies 'any(test("threads stalled.*\"flusher\" was blocked in .* under flush"))'
}

@test "export selects by time, thread and process, and groups pools" {
	measure --heap "$(build stalling.c)"
	for kind in wait heap_calls; do
		whole=$(total --profile "$kind" --process stalling)
		near "$(total --profile "$kind" --to 0.41) + $(total --profile "$kind" --from 0.41)" "$whole" 0.001
		near "$(total --profile "$kind" --by thread)" "$(total --profile "$kind")" 0.001
		"$SHUMAI" export out --profile "$kind" --by thread | grep -q '^worker-\*;.*;serve'
	done
	run -0 "$SHUMAI" export out --wait --thread 12
	[[ $output == *serve* && $output != *flush* ]]
	run -0 "$SHUMAI" export out --wait --to 0.5
	[[ $output == *flush_once* && $output != *";flush;"* ]]
	for case in '--thread zz:worker-* (' '--from 99:the profile ends at' '--from 1 --to 1:later than' \
		'--to 5ms:takes seconds' '--by cpu:thread or process' '--process (:--process'; do
		# shellcheck disable=SC2086
		run -125 "$SHUMAI" export out --wait ${case%%:*}
		[[ $output == *"${case#*:}"* ]]
	done
	needs go
	"$SHUMAI" export out --wait --format pprof >profile.pb.gz
	run -0 go tool pprof -raw -symbolize=none profile.pb.gz
	[[ $output =~ 0x[1-9a-f][0-9a-f]*\ M=1\ serve && $output == *"thread:[worker-12]"* ]]
}

@test "without operations the series has thread time, and a reason" {
	measure sleep 0.2
	point '.runs[0]' | satisfies '.series.operations == null and (.series.blocked | add) > 0.1 and
		.unavailable_codes["series.operations"] == "not_applicable"'
}
