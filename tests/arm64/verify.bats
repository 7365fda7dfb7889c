#!/usr/bin/env bats
# doctor --verify on the emulated PMU, which counts instructions exactly and no branches or loads.
load ../helpers

# verify [OPTION...]: boots a guest, runs the script on standard input and then doctor --verify.
verify() {
	{ cat && echo 'shumai-exec doctor --verify --json >report.json'; } >script
	run "$BATS_TEST_DIRNAME/guest.sh" --share . "$@" sh script
	cat report.json
}

# checked PATH QUANTITY FIELD
checked() {
	jq -r --arg path "$1" --arg quantity "$2" \
		".checks[] | select(.path == \$path and .quantity == \$quantity) | .$3" report.json
}

@test "doctor --verify proves instructions on every path" {
	verify --user --sysctl kernel.perf_event_paranoid=2 --sysctl kernel.perf_user_access=1 </dev/null
	local path
	for path in read markers "user-space read" multiplexed; do
		[[ $(checked "$path" instructions status) == ok ]]
		[[ $(checked "$path" branches status) == "not available" && $(checked "$path" loads status) == "not available" ]]
	done
	[[ $status == 0 && $(checked core bytes status) == "not available" ]]
	near "$(checked markers instructions measured)" "$(checked markers instructions expected)" 0.0001
	holds "$(checked multiplexed instructions coverage) < 0.8"
	jq -e '.machine.cpu_model == "Arm Neoverse N1" and .events[0].encodings[0].config == "0x1"' report.json
}

@test "doctor --verify catches an event that counts something else, and passes no path that is off" {
	# In this sysfs, the code of retired branches is that of instructions.
	verify <<-'END'
		export SHUMAI_SYSFS=/tmp/sys
		real=$(echo /sys/bus/event_source/devices/armv8*) cpu=devices/system/cpu/cpu0/regs
		pmu=$SHUMAI_SYSFS/${real#/sys/}
		mkdir -p $pmu/events $SHUMAI_SYSFS/$cpu
		cp -r $real/type $real/cpus $real/format $pmu
		cp -r /sys/$cpu/identification $SHUMAI_SYSFS/$cpu
		cp $real/events/inst_retired $pmu/events/br_retired
	END
	[[ $status == 1 && $(jq -r .status report.json) == wrong ]]
	local path
	for path in read markers multiplexed; do
		[[ $(checked $path instructions status) == ok && $(checked $path branches status) == wrong ]]
		near "$(checked $path branches 'measured / .expected')" 5 0.1
	done
	[[ $(checked "user-space read" instructions status) == "not available" ]]
	[[ $(checked "user-space read" instructions reason) == *perf_user_access=1 ]]
}
