#!/usr/bin/env bats
# Attaching to a program that runs, and leaving it as it was.
# shellcheck disable=SC2030,SC2031 # each test has a PREFIX of its own
load helpers

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# start [WRAPPER...] PROGRAM: runs resident.c as $TARGET.
start() {
	rm -f orders replies
	mkfifo orders replies
	"$@" <orders >replies 3>&- &
	TARGET=$!
	exec {ORDERS}>orders {REPLIES}<replies
	order ready
}

# order WORD...: sets REPLY to the answer.
order() {
	echo "$*" >&"$ORDERS"
	read -r -u "$REPLIES"
}

finishes_unharmed() {
	exec {ORDERS}>&-
	read -r -u "$REPLIES"
	wait "$TARGET"
	TARGET=
	[[ $REPLY == wrong=0 ]]
}

# attach_in_background ARGUMENT...: as $LAUNCHER; returns once the agent is in the target.
attach_in_background() {
	"$SHUMAI" -o out -p "$TARGET" "$@" 3>&- {ORDERS}>&- &
	LAUNCHER=$!
	until grep -q shumai-channel "/proc/$TARGET/maps" && grep -q 'TracerPid:.0' "/proc/$TARGET/status"; do
		kill -0 "$LAUNCHER"
		sleep 0.01
	done
}

detach() {
	kill -TERM "$LAUNCHER"
	wait "$LAUNCHER"
}

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

# cpu_passes PID TICKS: waits until the process has used that many hundredths of a second more.
cpu_passes() {
	local until=$(($(cpu_ticks "$1") + $2))
	while (($(cpu_ticks "$1") < until)); do sleep 0.02; done
}

clean_up() {
	[[ -z ${TARGET:-} ]] || kill -KILL "$TARGET" || true
}

# sample_target ARGUMENT...: attaches for a moment; for longer if a busy machine gave it little CPU.
sample_target() {
	local seconds
	for seconds in 0.25 1 4; do
		measure -p "$TARGET" -d "$seconds" "$@" || grep -q never stderr
		holds "$(weight spin_steps) >= 40" && return
	done
}

requests_alone_were_measured() {
	holds "$(point '.runs[0].window.count') > 10 and $(point '.runs[0].window.mismatches') == 0"
	holds "$(weight 'serve_one;request') >= 5 and $(weight chore) <= 0.1 * $(weight)"
}

@test "a duration measures every thread, and stops none" {
	needs_perf
	start "$(build resident.c -DUNMARKED)"
	order workers 2
	order sleepers 6
	deny_ptrace
	sample_target
	holds "$(weight 'serve;chore') >= 5 and $(weight 'serve_one;request') >= 5"
	[[ $(point '.runs[0] | [.attach_pause, .window.cut, .threads_seen] | join(" ")') == "0 true 9" ]]
	finishes_unharmed
}

@test "markers of every kind, and a function, define the window, and the code is restored" {
	local way code
	for way in -pie -static -DWEAK_DEFINED -DWEAK_UNDEFINED "-DUNMARKED --function request"; do
		read -ra way <<<"$way"
		start "$(build resident.c "${way[0]}")"
		order workers 1
		order sleepers 6
		order code && code=$REPLY
		for _ in 1 2; do
			sample_target "${way[@]:1}"
			requests_alone_were_measured
			holds "$(point '.runs[0].attach_pause') > 0"
		done
		order code
		[[ $REPLY == "$code" ]]
		finishes_unharmed
	done
}

@test "threads and children that start later are measured, and left as they were" {
	local child
	start "$(build resident.c -DUNMARKED)"
	attach_in_background --function request
	order workers 1
	order fork
	order exec
	for child in $(<"/proc/$TARGET/task/$TARGET/children"); do
		until grep -q shumai-channel "/proc/$child/maps"; do sleep 0.01; done
		cpu_passes "$child" 20
	done
	detach
	holds "$(weight 'start_thread;serve;') >= 5 and $(weight 'forked;child_main') >= 5"
	holds "$(weight 'main;child_main') >= 5 and $(weight chore) <= 0.1 * $(weight)"
	for child in $TARGET $(<"/proc/$TARGET/task/$TARGET/children"); do
		run ! grep -q shumai-channel "/proc/$child/maps"
	done
	finishes_unharmed
}

@test "the end of a window that was open already is no mismatch" {
	start "$(build resident.c -DWEAK_DEFINED)"
	order workers 1
	order inside
	attach_in_background
	order release
	cpu_passes "$TARGET" 20
	detach
	requests_alone_were_measured
	finishes_unharmed
}

@test "weak undefined markers that do not balance are refused" {
	start "$(build resident.c -DWEAK_UNDEFINED)"
	order workers 1
	order lopsided
	run -125 measure -p "$TARGET" -d 1
	[[ $output == *"do not balance"* ]]
	finishes_unharmed
}

@test "markers that never fire, and an unknown function, are errors" {
	start "$(build resident.c)"
	run -125 measure -p "$TARGET" -d 0.1
	[[ $output == *"--window whole"* ]]
	run -125 measure -p "$TARGET" -d 0.1 --function reqeust
	[[ $output == *request* ]]
	finishes_unharmed
}

@test "the target's end is the end of the measurement" {
	start "$(build resident.c)"
	order workers 1
	attach_in_background
	cpu_passes "$TARGET" 20
	finishes_unharmed
	wait "$LAUNCHER"
	holds "$(weight request) >= 5"
}

@test "200 attaches to a program in a malloc loop neither harm nor grow it" {
	local before round
	size() { echo "$(grep -vc shumai-channel "/proc/$TARGET/maps") $(find "/proc/$TARGET/fd" | wc -l)"; }
	start "$(build resident.c -DUNMARKED -DSTEPS=20)"
	order workers 1
	order sleepers 5
	for ((round = 0; round < 200; round++)); do
		measure -p "$TARGET" -F 0 -d 0.002 --function request 2>/dev/null || grep "never called" stderr
		((round != 20)) || before=$(size)
	done
	[[ $(size) == "$before" ]]
	holds "$(grep -c shumai-channel "/proc/$TARGET/maps") < 20"
	finishes_unharmed
}

@test "a launcher that is killed at any moment leaves the target running and right" {
	local round assassin
	start "$(build resident.c -DUNMARKED -DSTEPS=20)"
	order workers 1
	order churn
	order sleepers 2
	# Each launcher first clears up after the last, and may die in the middle of that too.
	assassin=$(build assassin.c)
	for ((round = 0; round < 400; round++)); do
		"$assassin" 9 "$TARGET" $((round * 37 % 4000)) \
			"$SHUMAI" -o "out$round" -p "$TARGET" -F 0 -d 0.002 --function request 2>/dev/null
	done
	measure -p "$TARGET" -d 0.5 --function request
	holds "$(point '.runs[0].window.count') > 0"
	holds "$(grep -c shumai-channel "/proc/$TARGET/maps") < 20"
	finishes_unharmed
}

@test "where perf_event is denied, running threads are sampled by ptrace" {
	start "$(build resident.c)"
	order workers 2
	order sleepers 5
	deny_perf
	sample_target --window whole
	[[ $(point .profile.sampler) == ptrace ]]
	near "$(weight)" "$(point .time.cpu) * 997" 0.3
	holds "$(weight 'serve;') >= 0.5 * $(weight)"
	sample_target
	requests_alone_were_measured
	finishes_unharmed
}

@test "a target that has locked its memory does not lock ours" {
	((EUID == 0)) || skip "locking all memory needs root"
	# The worker's own arena would be locked too, whenever it came to make one.
	start env MALLOC_ARENA_MAX=1 "$(build resident.c)"
	order workers 1
	order lock
	locked() { awk '/^VmLck/ { print $2 }' "/proc/$TARGET/status"; }
	local before
	before=$(locked)
	attach_in_background
	cpu_passes "$TARGET" 20
	holds "$(locked) - $before < 4096"
	detach
	requests_alone_were_measured
	finishes_unharmed
}

@test "root attaches to another user's process, and to one in other namespaces" {
	((EUID == 0)) || skip "needs root"
	start "${NOBODY[@]}" "$(build resident.c)"
	order workers 1
	sample_target
	requests_alone_were_measured
	finishes_unharmed

	unshare --pid --fork --mount-proc --ipc true || skip "namespaces cannot be made here"
	start unshare --pid --kill-child --mount-proc --ipc "$(build resident.c)"
	order workers 1
	TARGET=$(pgrep -P "$TARGET") sample_target
	requests_alone_were_measured
	finishes_unharmed
}

@test "a user attaches to a process of their own" {
	drop_privileges
	start ${PREFIX[@]+"${PREFIX[@]}"} "$(build resident.c -DUNMARKED)"
	order workers 1
	sample_target --function request
	requests_alone_were_measured
	finishes_unharmed
}

@test "a seccomp filter that would kill the target is a refusal" {
	start "$(build resident.c)"
	order sandbox
	order workers 1
	run -125 measure -p "$TARGET" -d 0.1
	[[ $output == *seccomp* ]]
	finishes_unharmed

	# Root can see that this one only makes a call fail.
	((EUID == 0)) && grep -q 'Seccomp:.0' /proc/self/status || return 0
	start "$(build refuse_call.c)" ptrace 1 "$(build resident.c)"
	order workers 1
	sample_target
	finishes_unharmed
}

@test "a denied attach names its cause" {
	true &
	wait $!
	run -125 measure -p $! -d 0.1
	[[ $output == *"no such process"* ]]

	start "$(build resident.c)"
	order workers 1
	attach_in_background
	run -125 "$SHUMAI" -o second -p "$TARGET" -d 0.1
	[[ $output == *"another shumai-exec"* ]]
	cpu_passes "$TARGET" 5
	detach

	deny_ptrace
	run -125 measure -p "$TARGET" -d 0.1
	[[ $output == *seccomp*"--cap-add"* ]]
	if ((EUID == 0)); then
		PREFIX=("${NOBODY[@]}")
		run -125 measure -p "$TARGET" -d 0.1
		[[ $output == *"another user"*"as root"* ]]
	fi
	finishes_unharmed
}

@test "a process that another launcher has started is left to that one" {
	start "$SHUMAI" -o theirs "$(build resident.c)"
	order workers 1
	run -125 measure -p "$(pgrep -x -P "$TARGET" resident)" -d 0.1
	[[ $output == *"another shumai-exec"* ]]
	finishes_unharmed
}

@test "a process that is traced already names its tracer" {
	needs strace
	start strace -D -o /dev/null "$(build resident.c)"
	run -125 measure -p "$TARGET" -d 0.1
	[[ $output == *"already traced, by "*"(strace)"* ]]
	finishes_unharmed
}
