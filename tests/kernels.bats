#!/usr/bin/env bats
# Older kernels, and tight limits. arm64/kernels.bats has what takes a machine of its own.
# shellcheck disable=SC2030,SC2031 # each test has a TARGET of its own
load helpers

clean_up() {
	[[ -z ${TARGET:-} ]] || kill "$TARGET" 2>/dev/null || true
}

use_old_kernel() {
	PREFIX+=(env "LD_PRELOAD=$(build old_kernel.c -shared -fPIC -ldl)"
		"ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
}

# attach_to_crowd THREADS OPEN_FILES [OPTION...]
attach_to_crowd() {
	PREFIX=(prlimit "--nofile=$2")
	measure -p "$TARGET" -d 2 "${@:3}"
	[[ $(point '.runs[0].threads_seen') == "$1" ]]
	holds "$(weight ';first;') > 10 and $(weight ';last;') > 10"
}

start_crowd() {
	mkfifo ready
	"$(build idle_crowd.c)" "$1" >ready 3>&- &
	TARGET=$!
	read -r <ready
}

@test "deep stacks are whole without remove_on_exec" {
	needs_perf
	use_old_kernel
	measure "$(build stack_kinds.c)" deep 3000
	[[ $(point .profile.sampler) == perf ]]
	holds "$(weight '^_start;.*;descend;') > 2 * $(weight '^.truncated')"
}

@test "without ptrace too, the result says why deep stacks are cut" {
	needs_perf
	use_old_kernel
	deny_ptrace
	measure "$(build stack_kinds.c)" deep 3000
	result '.warnings[]' | grep 'deep stacks are .truncated.*seccomp'
}

@test "a launcher that is killed orphans no target without pidfd_open" {
	use_old_kernel
	mkfifo alive
	"${PREFIX[@]}" "$SHUMAI" -o out sh -c 'exec >alive; echo $$; exec sleep 100' 3>&- &
	exec {alive}<alive
	read -r -u "$alive" TARGET
	kill -KILL $!
	timeout 20 cat <&"$alive"
}

@test "a target that leaves its first affinity is still sampled" {
	needs_perf
	mapfile -t cpus < <(taskset -cp $$ | sed 's/.*: //' | grep -oE '[0-9]+')
	((${#cpus[@]} > 1)) || skip "needs two CPUs"
	PREFIX=(taskset -c "${cpus[0]}")
	measure taskset -c "${cpus[1]}" "$(build phased.c)" faults
	near "$(weight ';wanted;') + $(point .profile.lost)" 50 0.3
	holds "$(weight ';wanted;') > 20"
}

@test "an attach opens more events than one process may have files" {
	needs_perf
	start_crowd 300
	attach_to_crowd 300 "$((256 + 8 * $(getconf _NPROCESSORS_ONLN)))" -e task-clock
	[[ $(point .profile.sampler) == perf ]]
}

@test "where even that is too few, the remedies that are printed work" {
	needs_perf
	(($(getconf _NPROCESSORS_ONLN) <= 8)) || skip "the rings alone would use up so low a limit"
	start_crowd 1000
	PREFIX=(prlimit --nofile=40)
	run -125 measure -p "$TARGET" -d 0.5 -e task-clock
	[[ $output == *"--sampler signal"*"prlimit --pid"* ]]
	attach_to_crowd 1000 40 -e task-clock --sampler signal
	attach_to_crowd 1000 "$(ulimit -Hn)" -e task-clock
}
