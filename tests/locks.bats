#!/usr/bin/env bats
# Which object threads wait for, and for whom. The waits happen on any number of CPUs.
load helpers

contend() {
	measure --window whole "$(build contention.c -g)" "$1"
	point '.locks' >&2
}

# first_lock FILTER: the filter must hold for the costliest lock.
first_lock() {
	point '.locks[0]' | satisfies "$1"
}

hog_is_blamed() {
	first_lock '.exclusive and .holders[0].name == "hog"'
	local blame
	blame=out/$(point .profile.blame_folded)
	holds "$(weight ';hog' "$blame") > 0.5 * $(weight '' "$blame")"
}

@test "a mutex and an rwlock are named, with the code that holds them" {
	for kind in mutex rwlock; do
		contend "$kind"
		first_lock ".name == \"table_$kind\" and .kind == \"$kind\" and .basis == \"owner\" and .held > 0.5"
		hog_is_blamed
	done
	"$SHUMAI" export --profile blame out | grep -q ';hog'
	run ! "$SHUMAI" export --profile blame --thread . out
	[[ $output == *"has no threads or times"* ]]
}

@test "what a function does outside its critical section is not blamed" {
	needs_perf
	contend sections
	local blame
	blame=out/$(point .profile.blame_folded)
	holds "$(weight prepare_step "$blame") < 0.2 * $(weight '' "$blame")"
}

@test "the waits of many threads, and of many that have ended, add up to the lock's" {
	for crowd in "1 100 1 15" "40 16 1 3"; do
		# shellcheck disable=SC2086
		measure -r 1 --profile-runs 1 "$(build crowd.c -g)" $crowd
		first_lock '.name == "mutex allocated in main" and .waiters[0].name == "visit"'
		near "$(point '[.waits[] | select(.object) | .slept] | add')" "$(point '.locks[0].slept')" 0.1
		rm -r out
	done
}

@test "the many locks of an array are one, but for an element that is hot" {
	local program flag
	for flag in -g -g0; do
		program=$(build buckets.c "$flag")
		measure -r 1 --profile-runs 1 "$program" even
		first_lock '(.name == "buckets[*].lock" or .name == "buckets+*") and .objects > 8'
		measure -r 1 --profile-runs 1 "$program" hot
		first_lock '(.name == "buckets[7].lock" or .name == "buckets+456") and .objects == 1'
	done
}

@test "a logger's timed wait is a timer, and a join is no lock" {
	contend mutex
	point .waits | satisfies 'map(select(.name == "keep_log")) | max_by(.slept).on == "timer"'
	point .waits | satisfies 'map(select(.name == "main")) | max_by(.slept).on == "join"'
}

@test "the agent's own futex calls are no lock of the program's" {
	measure -F 20000 "$(build thread_pairs.c)" 6000
	point '.locks // []' | satisfies 'map(select(.kind == "futex")) == []'
}

@test "a spin lock's cost is its spinning" {
	contend spin
	first_lock '.name == "table_spin" and .kind == "spin" and .spun > 0 and .slept == 0'
}

@test "a bare futex that threads take turns to hold is a lock" {
	contend futex
	first_lock '.name == "table_word" and .basis == "statistical"'
	hog_is_blamed
}

@test "two processes share one mutex" {
	contend processes
	first_lock '.kind == "mutex" and .objects == 1'
	hog_is_blamed
}

@test "a barrier and a semaphore wait for the thread that computes" {
	for kind in barrier semaphore; do
		contend "$kind"
		first_lock "(.name | endswith(\"_$kind\")) and (.exclusive | not)
			and (.holders[0].stack | any(. == \"prepare_step\"))"
		holds "$(weight prepare_step "out/$(point .profile.alone_folded)") > 0"
	done
}

@test "the holder is found unprivileged and with perf_event denied" {
	drop_privileges
	deny_perf
	contend mutex
	hog_is_blamed
}

@test "workers beyond the CPUs do not count as having nothing to do" {
	use_one_cpu
	contend mutex
	[[ $(point '.runs[0].workers') == 2 ]]
	holds "$(point '.runs[0].threads_seen') > 3"
}
