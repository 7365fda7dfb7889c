#!/usr/bin/env bats
# The meter in whole runs. Each vendor's counters are in unit/bandwidth.c.
load helpers

setup() {
	enter_scratch
	export XDG_CACHE_HOME=$PWD/cache
}

clean_up() {
	stop_server
}

stop_server() {
	[[ -z ${server:-} ]] || kill "$server"
	server=''
}

# serve BEHAVIOUR: starts the stand-in pcm server, and sets `url`.
serve() {
	needs python3
	stop_server
	rm -f port
	python3 "$TARGETS/pcm_server.py" "$1" port >requests 2>/dev/null 3>&- &
	server=$!
	until [[ -e port ]]; do kill -0 "$server" && sleep 0.02; done
	url=http://127.0.0.1:$(<port)
}

# A memory controller whose counts are nanoseconds: its events are the kernel's CPU clock.
make_ticking_controller() {
	local pmu=sys/bus/event_source/devices/uncore_imc_0 event
	mkdir -p "$pmu/events"
	echo 1 >"$pmu/type"
	cut -d, -f1 /sys/devices/system/cpu/online | cut -d- -f1 >"$pmu/cpumask"
	for event in cas_count_read cas_count_write; do
		echo config=0 >"$pmu/events/$event"
	done
	echo 9.5367431640625e-7 >"$pmu/events/cas_count_write.scale"
	echo MiB >"$pmu/events/cas_count_write.unit"
	export SHUMAI_SYSFS=$PWD/sys
}

@test "a pcm server's sockets, links and caches are the difference of two readings" {
	serve good
	http_proxy=$url/proxy measure --bandwidth pcm --pcm-url "$url" -r 2 sleep 0.1
	near "$(point .bandwidth.read)" 3e9 0.001
	near "$(point .bandwidth.write)" 1.5e9 0.001
	near "$(point .bandwidth.idle.total)" 4.5e9 0.001
	[[ $(point '.bandwidth | "\(.source) \(.scope)"') == "pcm socket" ]]
	[[ $(point '.pcm | length') == 2 ]]
	near "$(point '.pcm[0] | .l3_hits / .seconds')" 9e6 0.001
	near "$(point '.pcm[0] | .sockets[1].l3_misses / .seconds')" 2e6 0.001
	near "$(point '.pcm[0] | .pmem_read / .seconds')" 1e7 0.001
	near "$(point '.pcm[0] | .sockets[1].links[2].incoming / .seconds')" 3e8 0.001
	[[ $(point '.pcm[0] | [.pmem_write, .sockets[0].pmem_read, .sockets[1].socket] | tojson') == "[null,null,1]" ]]
	[[ $(sort -u requests) == / ]]
}

@test "the address of a pcm server's other pages means its cumulative one" {
	serve good
	measure --pcm-url "$url/persecond/5" sleep 0.1
	near "$(point .bandwidth.total)" 4.5e9 0.001
	[[ $(sort -u requests) == / ]]
}

@test "a pcm server's faults are named, and the run's other results are kept" {
	local fault
	for fault in "refusing:cannot connect" "silent:no answer" "missing:status 404" "html:not JSON" \
		"foreign:no pcm-sensor-server" "cut:artial" "redirecting:status 302" \
		"restarting:went backwards" "growing:changed between" "unsupported:do not count"; do
		serve "${fault%%:*}"
		measure --bandwidth pcm --pcm-url "$url" sleep 0.01
		[[ $(point .bandwidth) == null ]]
		[[ $(point .unavailable.bandwidth) == *"${fault#*:}"* ]]
		[[ $(result '.warnings[]') == *"${fault#*:}"* ]]
		holds "$(point '.bench_results[0]') > 0 and $(point '.perf["task-clock"]') > 0"
		[[ $fault != silent* || $(wc -l <requests) == 1 ]]
	done
}

@test "memory controllers are read around the window, with the share of the peak" {
	make_ticking_controller
	"$SHUMAI" doctor --json | jq -e '.[] | select(.check == "uncore") | .status == "ok"' ||
		skip "this user may not count for whole CPUs"
	measure sleep 0.5
	[[ $(point .bandwidth.source) == uncore ]]
	near "$(point '.bandwidth | .read / .write')" 64 0.1
	near "$(point .bandwidth.write)" 1e9 0.2
	[[ $(point .bandwidth.peak) == null ]]

	# A true peak needs an idle machine, so a quick one takes its place in the cache.
	"$SHUMAI" doctor --bandwidth --working-set 1 --json >peak.json
	install -D peak.json "$(jq -r .cache peak.json)"
	measure -t 1 -r 1 sleep 0.1
	[[ $(point .bandwidth.peak.threads) == 1 ]]
	near "$(point .bandwidth.peak.share)" "$(point '.bandwidth | .total / ([.peak | .read, .write, .triad] | max)')" 0.001
}

@test "a copy loop gets a figure near the truth with its source, or null with a reason" {
	measure "$(build copy_loop.c)"
	if [[ $(point .bandwidth) == null ]]; then
		[[ $(point .unavailable.bandwidth) == *"--bandwidth simulate"* ]]
		return
	fi
	[[ $(point '.bandwidth | .source and .scope and .bias') == true ]]
	# Stores may read their lines first, and a socket's counters see other programs too.
	holds "$(point '.bandwidth | (.read // .total) * .seconds') > 0.6 * $(printed copied)"
}

@test "the simulation is suggested only where it can run" {
	mkdir sys
	export SHUMAI_SYSFS=$PWD/sys
	measure --bandwidth uncore true
	grep -q -e '--bandwidth simulate' out/*.json
	local source
	for source in auto uncore; do
		measure --bandwidth "$source" --ready true --load true sleep 30
		run -1 grep -e '--bandwidth simulate' out/*.json stderr
		measure --bandwidth "$source" --duration 5 true
		run -1 grep -e '--bandwidth simulate' out/*.json stderr
	done
}

@test "the peak is measured per thread count, and one that caches helped with is not kept" {
	run -0 --separate-stderr "$SHUMAI" doctor --bandwidth --working-set 1 --json
	satisfies '.kept == false and .peaks[0].threads == 1 and (.peaks | all(.read > 0 and .write > 0 and .triad > 0))' <<<"$output"
	[[ ! -e cache ]]
	run -125 "$SHUMAI" doctor --bandwidth --working-set 2000000000
	[[ $output == *"free memory"* ]]
	run -125 "$SHUMAI" doctor --bandwidth --working-set 1G
	[[ $output == *megabytes* ]]
}
