#!/usr/bin/env bats
# The arm64 build on the emulated PMU, where an instruction takes exactly two cycles and 2 ns.
load ../helpers

setup() {
	enter_scratch
	export TARGET_CC=aarch64-linux-gnu-gcc
	[[ $(uname -m) != aarch64 ]] || TARGET_CC=gcc
	cp "$(build ../arm64/targets/counted_arch_aarch64.c)" counted
}

# guest [OPTION...]: boots once, and runs the script on standard input in this folder. There,
# `measure NAME ARGUMENT...` leaves its results in the folder NAME.
guest() {
	{
		# shellcheck disable=SC2016
		echo 'set -e; measure() { shumai-exec -o "$@"; rm -f "$1"/report.html "$1"/*/*.svg; }'
		cat
	} >script
	"$BATS_TEST_DIRNAME/guest.sh" --share . "$@" sh script
}

# use NAME: makes `point` and `weight` read that measurement.
use() {
	ln -sfn "$1" out
}

# counts VALUE EXPECTED SLACK
counts() {
	holds "($1 - $2 | fabs) <= $3"
}

UNPRIVILEGED=(--user --sysctl kernel.perf_event_paranoid=2)

@test "a window counts exactly its own instructions" {
	guest "${UNPRIVILEGED[@]}" <<-'END'
		measure sampled ./counted one_window
		measure quiet -F 0 -e @cycles ./counted one_window
	END
	for name in sampled quiet; do
		use $name
		counts "$(point .perf.instructions)" 10e6 2000
		counts "$(point .perf.cycles)" 20e6 4000
		near "$(point .derived.ipc)" 0.5 0.001
		[[ $(point '.coverage.instructions') == null ]]
		[[ $(point .event_labels.instructions) == "user mode only" ]]
	done
	use sampled
	[[ $(point '.perf["cache-misses"]') == null && $(point '.unavailable["cache-misses"]') == *"does not count"* ]]
}

@test "threads and children are counted, whether they mark or follow" {
	guest "${UNPRIVILEGED[@]}" <<-'END'
		for case in marking_threads following_threads following_child; do measure $case ./counted $case; done
		measure threads --window threads ./counted plain_threads
		measure whole --window whole ./counted plain_threads
	END
	use marking_threads
	counts "$(point .perf.instructions)" 30e6 4000
	counts "$(point '[.runs[0].threads[].perf.instructions] | max')" 20e6 2000
	for name in following_threads following_child threads; do
		use $name
		near "$(point .perf.instructions)" 30e6 0.005
	done
	use whole
	near "$(point .perf.instructions)" 40e6 0.01
	[[ $(point .coverage.instructions) == null ]]
}

@test "regions have counts of their own" {
	guest "${UNPRIVILEGED[@]}" <<<'measure out ./counted regions'
	counts "$(point .regions.inner.perf.instructions)" 10e6 10000
	near "$(point .regions.outer.perf.instructions)" 15e6 0.01
	near "$(point .perf.instructions)" 15e6 0.01
}

@test "every notation names the same event" {
	guest "${UNPRIVILEGED[@]}" <<-'END'
		measure out -F 0 -e r8,inst_retired,armv8_pmuv3/event=8/,PAPI_TOT_INS,arm_n1::INST_RETIRED ./counted one_window
		shumai-exec events --all --json >events.json
	END
	for name in r8 inst_retired armv8_pmuv3/event=8/ PAPI_TOT_INS arm_n1::INST_RETIRED; do
		counts "$(point ".perf[\"$name\"]")" 10e6 3000
	done
	jq -e '.[] | select(.name == "instructions") | .unavailable == null' events.json
	jq -e '.[] | select(.name == "INST_RETIRED") | .label' events.json
}

@test "twelve events on seven counters are scaled, and show their coverage" {
	local events=cycles,instructions,r1,r2,r3,r4,r5,r6,r7,r8,r9,ra
	guest "${UNPRIVILEGED[@]}" --sysctl kernel.perf_user_access=1 <<-END
		measure marked -F 0 -e $events ./counted long_window
		measure whole -F 0 -e $events --window whole ./counted long_window
	END
	use marked
	near "$(point .perf.instructions)" 200e6 0.02
	near "$(point .perf.r8)" 200e6 0.02
	holds "$(point .coverage.r8) > 0.3 and $(point .coverage.r8) < 0.8"
	use whole
	near "$(point .perf.r8)" 210e6 0.02
	holds "$(point .coverage.r8) < 0.8"
}

@test "counters are read in user space where the kernel allows it" {
	guest --sysctl kernel.perf_user_access=1 <<-'END'
		measure allowed -F 0 -e cycles:u,instructions:u,r1,r2,r3,r4 ./counted reads >allowed.said
		measure many -F 0 -e instructions:u ./counted many_windows
		shumai-exec doctor --json >allowed.json
		sysctl -q kernel.perf_user_access=0
		measure denied -F 0 -e cycles:u,instructions:u,r1,r2,r3,r4 ./counted reads >denied.said
		shumai-exec doctor --json >denied.json
	END
	use many
	near "$(point '.perf["instructions:u"]')" 10e6 0.03
	[[ $(point .window.count) == 2000 ]]
	for name in allowed denied; do
		use $name
		counts "$(point '.perf["instructions:u"]')" 11e6 2000
		counts "$(point '.perf["cycles:u"]')" 22e6 4000
	done
	# One read of the group at each of twenty markers.
	counts "$(cut -d= -f2 denied.said) - $(cut -d= -f2 allowed.said)" 20 0
	[[ $(jq -r '.[] | select(.check == "user-space reads") | .status' allowed.json) == ok ]]
	[[ $(jq -r '.[] | select(.check == "user-space reads") | .remedy' denied.json) == *perf_user_access=1 ]]
}

@test "samples on cycles and on time have whole stacks" {
	cp "$(build ../arm64/targets/counted_arch_aarch64.c -fomit-frame-pointer -mbranch-protection=standard)" counted
	guest "${UNPRIVILEGED[@]}" <<-'END'
		measure cycles --sample-event cycles --sample-period 1000000 ./counted stacks
		measure time ./counted stacks
		measure deep ./counted deep_stacks
	END
	for name in cycles time; do
		use $name
		near "$(weight '^_start;.*;main;stacks(;descend)+;instructions$')" 120 0.1
		near "$(weight '^_start;.*;main;stacks;.*;in_handler;instructions$')" 40 0.1
		[[ $(point .profile.truncated) == 0 ]]
	done
	use cycles
	[[ $(point .profile.event) == cycles ]]
	[[ $(grep -m 1 descend "out/$(point .profile.folded)" | grep -o descend | wc -l) == 31 ]]
	use deep
	holds "$(weight '^_start;.*;instructions$') > 0.9 * $(weight) and $(weight) > 50"
}

@test "a hooked function is the window, in a static program too" {
	cp "$(build ../arm64/targets/counted_arch_aarch64.c -static)" static
	guest "${UNPRIVILEGED[@]}" <<-'END'
		measure dynamic -f hooked ./counted calls
		measure linked -f hooked ./static calls
		measure markers ./static one_window
	END
	for name in dynamic linked; do
		use $name
		[[ $(point .window.count) == 10 ]]
		counts "$(point .perf.instructions)" 10e6 20000
		holds "$(weight 'main;.*hooked;instructions$') > 0.8 * $(weight) and $(weight) > 10"
	done
	use markers
	counts "$(point .perf.instructions)" 10e6 2000
}

@test "attaching counts a running process, and leaves it running" {
	guest "${UNPRIVILEGED[@]}" <<-'END'
		./counted endless &
		sleep 0.05
		measure whole -p $! -d 0.1 --window whole
		measure calls -p $! -d 0.1 -f hooked
		sleep 0.05
		kill $!
		./counted dozing &
		sleep 0.05
		measure sparse -p $! -d 0.5 -f hooked
		kill $!
	END
	use whole
	near "$(point '.perf.instructions * 2')" "$(point '.perf["task-clock"]')" 0.1
	holds "$(weight 'hooked;instructions$') > 30"
	# The last call counts as one, however little of it came before the end. Where the thread
	# sleeps, its system calls take CPU time in which no instructions are counted.
	use sparse
	near "$(point '.perf.instructions / 1e6')" "$(point '.window.count - 0.5')" 0.06
	use calls
	near "$(point '.perf.instructions / 1e6')" "$(point '.window.count - 0.5')" 0.03
	holds "$(weight 'hooked;instructions$') > 30"
}

@test "at perf_event_paranoid 3 the signal sampler stands in, and doctor names the remedy" {
	guest --user --sysctl kernel.perf_event_paranoid=3 <<-'END'
		measure out ./counted stacks
		shumai-exec doctor --json >doctor.json
	END
	[[ $(point .profile.sampler) == signal ]]
	near "$(weight '^_start;.*;main;stacks(;descend)+;instructions$')" 120 0.15
	near "$(point '.perf["task-clock"]')" 160e6 0.05
	[[ $(point .perf.cycles) == null && $(point .unavailable.cycles) == *"perf_event_paranoid=2"* ]]
	[[ $(jq -r '.[] | select(.check == "perf_event") | .remedy' doctor.json) == "sudo sysctl kernel.perf_event_paranoid=2" ]]
}

@test "without a PMU time is sampled, and counters and bandwidth are null with the reason" {
	guest --no-pmu <<<'measure out ./counted stacks'
	near "$(weight 'instructions$')" 160 0.1
	[[ $(point .perf.cycles) == null && $(point .unavailable.cycles) == *"no PMU"* ]]
	[[ $(point .bandwidth) == null && $(point .unavailable.bandwidth) == *"no PMU"* ]]
}

@test "cycles is calibrated by the PMU" {
	cp "$(build latencies.c -shared -fPIC)" chains.so
	guest <<-'END'
		shumai-exec cycles --json chains.so chain_of_10 >ten.json
		shumai-exec cycles --json chains.so chain_of_4 >four.json
	END
	[[ $(jq -r .calibration ten.json) == pmu ]]
	# The loop's own instructions take their turn here, and cancel out.
	near "$(jq .cycles ten.json) - $(jq .cycles four.json)" 12 0.01
}

@test "the unit tests of arm64's own code pass" {
	mkdir unit && cp "$BUILD"/arm64/unit/* unit
	# shellcheck disable=SC2016
	guest --fast <<<'for test in unit/*; do $test; done'
}
