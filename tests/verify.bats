#!/usr/bin/env bats
# doctor --verify. tests/arm64/verify.bats runs it on an emulated PMU.
load helpers

clean_up() {
	[[ -z ${server:-} ]] || kill "$server"
}

# verify STATUS [OPTION...]: into ./report.json.
verify() {
	run "-$1" --separate-stderr "$SHUMAI" doctor --verify --json "${@:2}"
	tee report.json <<<"$output"
}

# checked PATH QUANTITY FIELD
checked() {
	jq -r --arg path "$1" --arg quantity "$2" \
		".checks[] | select(.path == \$path and .quantity == \$quantity) | .$3" report.json
}

# A Neoverse whose events of branches and loads are the kernel's dummy event, which stays at 0.
make_dead_pmu() {
	local pmu=sys/bus/event_source/devices/armv8_pmuv3_0 cpu=sys/devices/system/cpu/cpu0/regs/identification
	mkdir -p "$pmu/events" "$cpu"
	echo 0x414fd0c1 >"$cpu/midr_el1"
	echo 1 >"$pmu/type"
	cat /sys/devices/system/cpu/online >"$pmu/cpus"
	echo config=9 | tee "$pmu"/events/{br,ld}_retired
	export SHUMAI_SYSFS=$PWD/sys
}

@test "this machine's PMU counts the known loop rightly" {
	needs perf
	[[ $(perf stat -x, -e instructions true 2>&1) =~ (^|$'\n')[1-9][0-9]*,[^,]*,[a-z_/]*instructions ]] ||
		skip "perf counts no instructions here"
	verify 0
	[[ $(checked read instructions status) == ok && $(checked markers instructions status) == ok ]]
}

@test "the known loop does what it is said to, by Cachegrind's count" {
	needs valgrind
	! is_sanitized || skip "Valgrind cannot run a sanitized program"
	# When it follows jumps, Valgrind may fuse two conditional branches into one.
	valgrind -q --tool=cachegrind --cache-sim=yes --branch-sim=yes --vex-guest-chase=no \
		--cachegrind-out-file=counts "$SHUMAI" doctor --workload plain=1000000
	awk '/^events:/ { split($0, names) } /^fn=/ { inside = $0 == "fn=known_loop" }
		inside && /^[0-9]/ { for (i = 2; i <= NF; i++) sum[names[i]] += $i }
		END { for (name in sum) printf "%s=%d\n", name, sum[name] }' counts >stdout
	near "$(printed Ir)" 10e6 0.0001
	near "$(printed Bc)" 2e6 0.0001
	near "$(printed Dr)" 3e6 0.0001
}

@test "a path that is missing is not available with its reason, and no pass" {
	mkdir sys
	deny_perf
	SHUMAI_SYSFS=$PWD/sys "${PREFIX[@]}" "$SHUMAI" doctor --verify --json >report.json
	satisfies '.status == "not available" and (.checks | all(.status == "not available" and .reason and .measured == null))' report.json
	[[ $(jq -r '[.checks[].path] | unique | join(",")' report.json) == "core,markers,multiplexed,pcm,read,resctrl,uncore,user-space read" ]]
	# shellcheck disable=SC2016 # jq's variable
	satisfies '.machine | .os_release == $kernel and has("cpu_model") and (has("hostname") | not)' --arg kernel "$(uname -r)" report.json
	SHUMAI_SYSFS=$PWD/sys run -0 "${PREFIX[@]}" "$SHUMAI" doctor --verify
	[[ $output == *"Nothing was verified"* && $(wc -L <<<"$output") -le 100 ]]
}

@test "a counter that stays at 0 is wrong, inside a cluster's job too, and nothing is left behind" {
	needs_perf
	make_dead_pmu
	mkdir tmp
	TMPDIR=$PWD/tmp PMI_RANK=1 PMI_SIZE=2 SLURM_ARRAY_TASK_ID=3 verify 1
	[[ $(checked read loads status) == wrong && $(checked read branches status) == wrong ]]
	[[ $(checked markers loads status) == wrong && $(checked read loads measured) == 0 && -z $(ls -A tmp) ]]
	satisfies '.events[] | select(.name == "PAPI_LD_INS:u") | .encodings == [{type: 1, config: "0x9", config1: "0x0"}]' report.json
}

@test "a check that is killed or interrupted leaves no run and no folder" {
	needs_perf
	make_dead_pmu
	mkdir tmp
	local signal
	for signal in 9 2 15; do
		TMPDIR=$PWD/tmp "$(build assassin.c)" "$signal" 0 $((RANDOM * 10)) "$SHUMAI" doctor --verify
		[[ -z $(ls -A tmp) ]]
	done
}

@test "a run that cannot be made is a failure with its cause" {
	needs_perf
	make_dead_pmu
	TMPDIR=$PWD/missing verify 1
	[[ $(checked read loads status) == failed && $(checked read loads reason) == *missing* ]]
}

@test "a source that misses most of the stream is wrong" {
	local pmu=sys/bus/event_source/devices/uncore_imc_0 event
	mkdir -p "$pmu/events"
	echo 1 >"$pmu/type"
	grep -oE '^[0-9]+' /sys/devices/system/cpu/online >"$pmu/cpumask"
	# The kernel's CPU clock, at a byte a microsecond.
	for event in "$pmu"/events/cas_count_{read,write}; do
		echo config=0 >"$event"
		echo 1e-9 >"$event.scale"
		echo MiB >"$event.unit"
	done
	export SHUMAI_SYSFS=$PWD/sys
	"$SHUMAI" doctor --json | jq -e '.[] | select(.check == "uncore") | .status == "ok"' ||
		skip "this user may not count for whole CPUs"
	verify 1
	[[ $(checked uncore "bytes read" status) == wrong && $(checked uncore "bytes written" status) == wrong ]]
	holds "$(checked uncore "bytes read" measured) > 0"
}

@test "a pcm server is asked only if named, and traffic that is not the stream's is no pass" {
	needs python3
	python3 "$TARGETS/pcm_server.py" good port >requests 2>/dev/null 3>&- &
	server=$!
	until [[ -e port ]]; do kill -0 "$server" && sleep 0.02; done
	# The server's counts grow steadily, whatever runs.
	"$SHUMAI" doctor --verify --json --pcm-url "http://127.0.0.1:$(<port)" >report.json || true
	[[ $(checked pcm "bytes read" status) =~ ^(wrong|not available)$ ]]
	near "$(checked pcm "bytes read" 'measured / .bandwidth.seconds')" 3e9 0.001
	run -125 "$SHUMAI" doctor --pcm-url "http://127.0.0.1:$(<port)"
	[[ $output == *"belongs to --verify"* ]]
}
