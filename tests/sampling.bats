#!/usr/bin/env bats
# The samplers, with and without privileges.
load helpers

phased() {
	measure "${OPTIONS[@]}" "$(build phased.c)" "$@"
}

everything() {
	awk '{ sum += $NF } END { print sum + 0 }' "out/$(point .profile.folded)"
}

@test "there is one sample for each period of CPU time" {
	needs_perf
	OPTIONS=(-F 2000)
	phased half_in_kernel
	near "$(everything) + $(point .profile.lost)" 800 0.12
	[ "$(point .profile.sampler)" = perf ]
}

@test "root sees kernel frames under their callers" {
	((EUID == 0)) || skip "needs root"
	needs_perf
	phased half_in_kernel
	grep -qE ';in_kernel;.*read[^;]*_\[k\]' "out/$(point .profile.folded)"
}

@test "kernel time that cannot be sampled is shown as a share of its own" {
	drop_privileges
	needs_perf
	(($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "any user may sample the kernel here"
	phased half_in_kernel
	near "$(sed -n 's/^\[kernel\]_\[k\] //p' "out/$(point .profile.folded)")" 200 0.3
	near "$(weight ';wanted;')" 200 0.2
}

@test "where perf_event is denied, timers give a scoped profile and the reason" {
	for error_number in 1 13 38; do
		unset PREFIX
		drop_privileges
		deny_perf "$error_number"
		measure "$(build marked.c)" once
		[ "$(point .profile.sampler)" = signal ]
		near "$(weight 'main;.*wanted;')" 200 0.25
		holds "$(weight unwanted) <= 12"
		near "$(point '.perf["page-faults"]')" 1000 0.03
		result '.warnings[]' | grep -q "sampled by signal.*perf_event"
	done
}

@test "a sampler that was asked for and is denied is an error" {
	deny_perf
	run -125 measure --sampler perf true
	[[ $output == *perf_event* ]]
}

@test "timers weigh a serial and a parallel phase alike" {
	OPTIONS=(--sampler signal)
	phased serial_and_parallel
	# Each of the five threads is off by up to a scheduler tick, and more on a busy machine.
	near "$(weight ';between;')" 400 0.25
	near "$(weight ';wanted;')" 400 0.25
}

@test "timers follow children and threads into a window" {
	measure --sampler signal "$(build marked.c)" children
	holds "$(weight 'main;.*;wanted;') >= 25 and $(weight 'main;.*also_wanted;') >= 25"
	measure --sampler signal "$(build marked.c)" pool
	near "$(weight 'work_in_pool;.*wanted;')" 180 0.3
}

@test "threads that live less than a period get their samples" {
	for sampler in auto signal; do
		OPTIONS=(--sampler "$sampler")
		phased brief_threads 3000
		main_cpu=$(point '.runs[0].threads[] | select(.tid == .pid) | .cpu')
		near "$(weight 'work_briefly|start_thread')" "($(point .time.cpu) - $main_cpu) * 997" 0.4
		holds "$(weight 'work_briefly;spin_steps') > 0.2 * $(everything)"
		[ "$(point '.runs[0].threads_seen')" = 3001 ]
	done
}

@test "the agent's time is one frame of ours, and never passes for the program's" {
	needs_perf
	measure -F 10000 "$(build thread_pairs.c)" 6000
	holds "$(weight ';[[]shumai-exec[]]') > 0"
	[ "$(weight 'filtered_syscall|lifecycle_thread_ending')" = 0 ]
}

@test "processes that live less than a period get their samples" {
	needs_perf
	# shellcheck disable=SC2016 # the inner shell's variable
	measure bash -c 'for ((i = 0; i < 400; i++)); do "$0"; done' "$(type -P true)"
	# No timer of the agent's runs before the loader has finished.
	holds "$(weight '_dl_|dl_main|ld-linux') >= 5"
}

@test "500 live threads and 10,000 brief ones fit tight limits" {
	drop_privileges
	ulimit -l 64 -n 256
	phased crowd 500
	[ "$(point '.runs[0].threads_seen')" = 501 ]
	holds "$(weight stay_alive) >= 100"
	phased brief_threads 10000
	[ "$(point '.runs[0].threads_seen')" = 10001 ]
}

@test "samples that the rings had no room for are counted and shown" {
	needs_perf
	phased outruns_launcher
	holds "$(point .profile.lost) > 100"
	near "$(point '.profile.lost + .profile.samples')" 410 0.15
	grep -q lost stderr
}

@test "page faults can be sampled instead of time" {
	needs_perf
	OPTIONS=(--sample-event page-faults --sample-period 100)
	phased faults
	near "$(weight ';fault$') + $(point .profile.lost)" 40 0.15
	[ "$(weight ';wanted;') $(point .profile.event)" = "0 page-faults" ]
}

@test "--frequency 0 takes no samples and still counts" {
	measure -F 0 "$(build marked.c)" followers
	[ "$(point .profile.folded)" = null ]
	near "$(point '.perf["page-faults"]')" 1500 0.05
}
