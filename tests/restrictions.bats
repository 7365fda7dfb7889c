#!/usr/bin/env bats
# A target that restricts itself, or has little room, runs as it would alone.
load helpers

# unharmed CASE [NUMBER]: under either sampler, and the case's work is in the profile.
unharmed() {
	local program sampler
	program=$(build guarded.c "-Wl,-z,now")
	${PREFIX[@]+"${PREFIX[@]}"} "$program" "$@" || skip "the case does not run here"
	for sampler in auto signal; do
		measure --sampler "$sampler" --window "${WINDOW:-whole}" "$program" "$@"
		[[ -n ${UNSAMPLED:-} ]] || holds "$(weight 'compute') >= 5"
	done
}

withdrew_for() {
	result '.warnings[]' | grep "$1.*outside"
}

@test "a filter that forbids all the agent's calls leaves markers and samples" {
	WINDOW=markers unharmed allows_only_exit
	[ "$(point '.runs[0].window | "\(.kind) \(.count)"')" = "markers 1" ]
	withdrew_for seccomp
}

@test "seccomp's strict mode is survived" {
	program=$(build guarded.c "-Wl,-z,now")
	"$program" strict_mode || skip "strict mode is not available under another filter"
	measure --window whole "$program" strict_mode
	withdrew_for "no clock"
	measure --heap --window whole "$program" strict_mode
	withdrew_for "no clock"
}

@test "programs that inherit a filter are not killed for the agent" {
	UNSAMPLED=1 unharmed filters_its_children
}

@test "a filter that spares the agent changes nothing" {
	unharmed filters_mildly
	[ "$(point .profile.sampler)" = signal ]
	run ! withdrew_for seccomp
}

@test "mlockall fits the usual limit, before and after the first marker" {
	drop_privileges
	ulimit -l 8192 || skip "the limit on locked memory is lower"
	WINDOW=markers unharmed locks_memory
	WINDOW=markers unharmed marks_then_locks_memory
	measure --heap "$(build guarded.c "-Wl,-z,now")" marks_then_locks_memory
	holds "$(point .heap.bytes) >= 0"
}

@test "a limit on address space, from the program or a wrapper, leaves room" {
	WINDOW=markers unharmed limits_address_space
	measure sh -c "ulimit -v 100000; $(build guarded.c "-Wl,-z,now") limits_address_space"
	[ "$(point '.runs[0].window.kind')" = markers ]
}

@test "our signal stays off a small signal stack" {
	UNSAMPLED=1 unharmed handles_on_own_stack $(($(getconf PAGESIZE) > 4096 ? 16384 : 8192))
	unharmed never_uses_own_stack 5120
	withdrew_for "signal stack"
}

@test "our signal stays off a signal stack that may hold other data" {
	unharmed shares_a_signal_stack
	withdrew_for "signal stack"
	unharmed has_a_local_signal_stack
	withdrew_for "signal stack"
	unharmed hands_on_a_signal_stack
	run ! withdrew_for "signal stack"
	unharmed has_thread_local_signal_stacks
	run ! withdrew_for "signal stack"
}

@test "the agent does not read the stack of a thread that has gone" {
	unharmed moves_its_stacks
}

@test "a program that resets our handler is sampled from outside" {
	unharmed resets_all_handlers
	withdrew_for handler
}

@test "markers take little of the thread's stack" {
	measure "$(build guarded.c "-Wl,-z,now")" prints_stack_use
	holds "$(printed stack) < 1024"
}
