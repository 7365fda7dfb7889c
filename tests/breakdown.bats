#!/usr/bin/env bats
# Addresses, threads and time slices in the stored profiles of a real run.
load helpers

# weights PROFILE: writes ./PROFILE.json, an array of that profile's weights.
weights() {
	"$BUILD/fixtures/print_breakdown" out/*.files/"$1.stacks" | jq -s . >"$1.json"
}

@test "weights have their thread, and their time since the window opened" {
	measure "$(build late_worker.c -g)"
	weights cpu
	weights wait
	weights region-early
	jq -e 'map(select(.is_main == 1).seconds) | length > 0 and min < 0.5' cpu.json
	jq -e 'map(select(.thread == "late" and .function == "step").seconds) | min > 0.45' cpu.json
	jq -e 'map(select(.thread == "late").seconds) | length > 0 and min < 0.45' wait.json
	jq -e 'map(.process) | unique | length == 1 and (.[0] | startswith("late_worker"))' cpu.json
	jq -e 'length > 0 and all(.is_main == 1)' region-early.json
}

@test "frames have their module, and an address in the file's own terms" {
	local program address
	program=$(build late_worker.c -g -Wl,--build-id=0xc0de1234)
	measure "$program"
	weights cpu
	jq 'map(select(.function == "step"))' cpu.json >step.json
	jq -e --arg path "$(realpath "$program")" \
		'length > 0 and all(.module == $path and .build_id == "c0de1234")' step.json
	for address in $(jq -r 'map(.address) | unique[]' step.json); do
		[ "$(addr2line -f -e "$program" "$address" | head -1)" = step ]
	done
	jq -e 'all(.module != "[kernel]" or .address == "0")' cpu.json
}

# Among so many threads, each may hold only a few hundred weights of its own.
@test "weights that a thread hands over while it runs keep their thread and their time" {
	local sampler
	for sampler in auto signal; do
		measure -F 4000 --sampler "$sampler" "$(build many_stacks.c)" 130 0.3
		"$SHUMAI" export out --thread '^first$' >first
		holds "$(weight ';early;' first) > 0"
		near "$(weight ';early;' first)" "$(weight ';late;' first)" 0.2
		near "2 * $(weight ';left' first)" "$(weight ';left')" 0.2
		"$SHUMAI" export out --to 0.2 >beginning
		holds "$(weight ';early;' beginning) > 0 and $(weight ';late;' beginning) == 0"
	done
}
