#!/usr/bin/env bats
# Event names on the real kernel. Other machines are in unit/events.c, and a real PMU in arm64/.
load helpers

@test "events lists what can be counted, and why the rest cannot" {
	run -0 "$SHUMAI" events
	[[ $output == *$'\n  task-clock\n'* ]]
	"$SHUMAI" events --json >all.json
	satisfies 'map(.name) | contains(["cycles", "PAPI_L2_TCM", "@cache"])' all.json
	satisfies '.[] | select(.name == "page-faults") | .unavailable == null' all.json
	[[ $("$SHUMAI" events --json MINOR | jq -r '.[0].name') == minor-faults ]]
	run -125 "$SHUMAI" events "no such word"
}

@test "every name that events lists is counted or gives a reason, and never a bare null" {
	local names
	"$SHUMAI" events --json | jq -r '.[].name' | head -n 120 | xargs -n 6 | tr ' ' , | grep -v @ >lists
	echo @cycles,@cache,@branch >>lists
	while read -r names; do
		measure -F 0 -e "$names" true </dev/null 2>/dev/null
		[[ $(point '(.perf | map_values(nulls) | keys) - (.unavailable | keys) | length') == 0 ]]
	done <lists
}

@test "a mistyped event is refused with the nearest names, before anything is written" {
	run -125 "$SHUMAI" -o out -e cs,cycels touch ran
	[[ $output == *'did you mean "cycles"'* && ! -e ran && ! -e out ]]
	run -125 "$SHUMAI" -o out --sample-event page-falts touch ran
	[[ $output == *'"page-faults"'* && ! -e ran && ! -e out ]]
}

@test "accounted events count under any name where perf_event is denied" {
	# shellcheck disable=SC2034
	PREFIX=("$(build refuse_call.c)" perf_event_open 1)
	measure -e faults,CS,alignment-faults sleep 0.01
	holds "$(point .perf.faults) > 0 and $(point .perf.CS) > 0"
	[[ $(point '.perf | .faults == .["page-faults"]') == true ]]
	[[ $(point '.unavailable["alignment-faults"]') == *seccomp* ]]
}

@test "another CPU's event is null with the reason, so that one config serves all machines" {
	[[ $(uname -m) == x86_64 ]] || skip "this libpfm4 has no tables for x86"
	measure -e knl::UOPS_RETIRED:SCALAR_SIMD,no_such_pmu/event=1/ true
	[[ $(point '.perf["knl::UOPS_RETIRED:SCALAR_SIMD"]') == null ]]
	[[ $(point '.unavailable["no_such_pmu/event=1/"]') == *"no PMU named"* ]]
}

# Any event that needs a perf counter takes the path of a PMU's, which most test machines lack.
@test "markers read a counter of their own, in a thread that has no region" {
	needs_perf
	measure -e page-faults:u --window markers -- "$SHUMAI" doctor --workload marked=1000
	holds "$(point '.perf["page-faults:u"]') >= 0 and $(point .window.count) == 1"
}
