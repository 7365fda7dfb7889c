#!/usr/bin/env bats
# A current kernel, offline CPUs and many CPUs, for a user without privileges.
load ../helpers

# boot OPTION...: runs the script on standard input. There, `measure NAME ARGUMENT...` leaves its
# results in the folder NAME, and its messages in NAME.said. Without --fast, the CPUs take turns on
# one thread of the host, which is quicker for so many.
boot() {
	{
		# shellcheck disable=SC2016
		echo 'measure() { shumai-exec -o "$@" 2>"$1.said"; rm -f "$1"/*.html "$1"/*/*.html; }'
		cat
	} >script
	GUEST_TIMEOUT=600 "$ROOT/tests/arm64/guest.sh" --kernel newest --share . --user \
		--sysctl kernel.perf_event_paranoid=2 "$@" sh script
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export TARGET_CC=aarch64-linux-gnu-gcc
	cp "$(build phased.c)" "$(build idle_crowd.c)" "$(build resident.c -DUNMARKED)" .
	# A target that lists its launcher's rings.
	# shellcheck disable=SC2016
	echo 'grep perf_event /proc/$PPID/maps' >rings.sh

	boot --cpus 8 --boot maxcpus=2 --boot proc_mem.force_override=ptrace <<-'END'
		uname -r >release
		measure offline sh rings.sh >offline.rings
		measure launched --function wanted ./phased faults
		mkfifo /tmp/orders
		./resident </tmp/orders >resident.out &
		exec 4>/tmp/orders
		printf 'workers 1\ncode\n' >&4
		until [ "$(wc -l <resident.out)" = 2 ]; do sleep 0.1; done
		measure attached -p $! -d 0.1 --function request
		echo code >&4
		exec 4>&-
		wait

		taskset -p 1 $$ >/dev/null
		ulimit -n 256
		mkfifo /tmp/ready
		./idle_crowd 120 >/tmp/ready &
		read -r _ </tmp/ready
		measure uncounted -p $! -d 0.1
	END

	boot --cpus 32 --boot proc_mem.force_override=never <<-'END'
		# A call to another busy CPU would wait for its turn, for each event that is opened.
		taskset -p 1 $$ >/dev/null
		measure never --function wanted ./phased faults
		ulimit -n 1024
		mkfifo /tmp/ready
		./idle_crowd 24 >/tmp/ready &
		read -r _ </tmp/ready
		measure crowd -p $! -d 0.1
		kill $!

		ulimit -l 0
		export OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=32 OMPI_COMM_WORLD_LOCAL_SIZE=32
		measure rank sh rings.sh >rank.rings
		measure widened taskset 2 ./phased faults
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

look_at() {
	cat "${1%/*}.said"
	ln -sfn "$1" out
}

needs_force_override() {
	printf '%s\n' 6.12 "$(<release)" | sort -CV || skip "apt offers no kernel from 6.12 on"
}

# ring_kib FILE: the size of each ring in the list, with its header's page.
ring_kib() {
	local start end
	while IFS='- ' read -r start end _; do echo $(((0x$end - 0x$start) / 1024)); done <"$1"
}

@test "hooks are set and removed where only a tracer may change code" {
	needs_force_override
	look_at launched
	[[ $(point '.runs[0].window.count') == 1 ]]
	look_at attached
	holds "$(point '.runs[0].window.count') > 0"
	mapfile -t replies <resident.out
	[[ ${replies[1]} == "${replies[2]}" && ${replies[3]} == wrong=0 ]]
}

@test "where nobody may change code, the error names the setting" {
	needs_force_override
	grep proc_mem.force_override=never never.said
}

@test "offline CPUs get no ring, and take nothing from the others" {
	[[ $(ring_kib offline.rings | xargs) == "2052 2052" ]]
}

@test "24 threads on 32 CPUs are attached to with 1,024 open files" {
	look_at crowd
	[[ $(point '"\(.profile.sampler) \(.runs[0].threads_seen)"') == "perf 24" ]]
	holds "$(weight ';first;') > 0 and $(weight ';last;') > 0"
}

@test "where counters cannot be opened for all threads, there are samples but no partial counts" {
	look_at uncounted
	[[ $(point '"\(.profile.sampler) \(.perf.instructions)"') == "perf null" ]]
	holds "$(weight ';last;') > 0"
}

@test "a rank takes its share of the user's locked memory, mostly for its own CPU" {
	holds "[$(ring_kib rank.rings | paste -sd,)] | add <= 516 and max >= 256"
}

@test "samples on a CPU that got too small a ring are counted as lost, with the reason" {
	look_at widened/rank-0
	holds "$(point .profile.lost) >= 40"
	result '.warnings[]' | grep "outside the target's first affinity"
}
