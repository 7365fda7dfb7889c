#!/usr/bin/env bats
load helpers

# finding CHECK FIELD: of the doctor's report in ./report.json.
finding() {
	jq -r --arg check "$1" ".[] | select(.check == \$check) | .$2" report.json
}

@test "doctor reports on every part, fits a terminal and writes nothing" {
	drop_privileges
	HOME=$PWD XDG_CACHE_HOME=$PWD run -0 ${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" doctor
	local check
	for check in perf_event "kernel frames" "hardware counters" uncore resctrl core pcm peak ptrace Valgrind governor; do
		grep -qE "^  (ok|limited|no) +$check " <<<"$output"
	done
	[[ $(grep -v '^ *\$ ' <<<"$output" | wc -L) -le 100 && -z $(ls -A) ]]
}

@test "doctor tells an unprivileged user which level unlocks kernel frames" {
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
	drop_privileges
	${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" doctor --json >report.json
	[[ $(finding perf_event status) == ok ]] || skip "perf_event is denied"
	[[ $(finding "kernel frames" remedy) == "sudo sysctl kernel.perf_event_paranoid=1"* ]]
}

@test "doctor blames the seccomp filter, whatever error it gives" {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "perf_event is denied anyway"
	local error
	for error in 1 13 38; do # EPERM, EACCES, ENOSYS
		"$(build refuse_call.c)" perf_event_open "$error" "$SHUMAI" doctor --json >report.json
		[[ $(finding perf_event status) == no && $(finding perf_event detail) == *seccomp* ]]
		[[ $(finding perf_event remedy) == *PERFMON* ]]
		[[ $(finding "kernel frames" detail) == *seccomp* ]]
	done
	deny_ptrace
	"${PREFIX[@]}" "$SHUMAI" doctor --json >report.json
	[[ $(finding ptrace status) == no ]]
}

@test "doctor sees tight limits" {
	drop_privileges
	(ulimit -l 64 -n 256 && ${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" doctor --json) >report.json
	[[ $(finding "open files" status) == limited && $(finding "open files" remedy) == *nofile* ]]
	if [[ $(finding perf_event status) == ok && $(</proc/sys/kernel/perf_event_mlock_kb) -lt 1024 ]] &&
		(($(</proc/sys/kernel/perf_event_paranoid) >= 0)); then
		[[ $(finding "locked memory" remedy) == *perf_event_mlock_kb* ]]
	fi
}
