#!/usr/bin/env bats
# Injection and attaching on arm64. One guest runs every case, since starting it takes longer.
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export TARGET_CC=aarch64-linux-gnu-gcc
	cp "$(build unreached.c -static-pie)" "$(build resident.c)" "$(build assassin.c)" \
		"$(build refuse_call.c)" .
	cat >cases.sh <<-'END'
		shumai-exec -o static sh -c './unreached; true'
		./refuse_call perf_event_open 1 shumai-exec -o sampled ./unreached

		mkfifo /tmp/first /tmp/second
		./resident </tmp/first >attached.said 2>&1 &
		exec 4>/tmp/first
		printf 'workers 1\nsleepers 6\n' >&4
		sleep 0.5
		shumai-exec -o markers -p $! -d 3
		shumai-exec -o function -p $! -d 3 --function request
		exec 4>&-
		wait

		./resident </tmp/second >killed.said &
		exec 4>/tmp/second
		printf 'workers 1\nsleepers 2\n' >&4
		for round in $(seq 15); do
			./assassin 9 $! $((round * round * 200)) "$(which shumai-exec)" \
				-o "/tmp/out$round" -p $! -F 0 -d 0.01 --function request
		done
		shumai-exec -o afterwards -p $! -d 3 --function request
		exec 4>&-
		wait
	END
	GUEST_TIMEOUT=600 "$ROOT/tests/arm64/guest.sh" --fast --no-pmu --cpus 2 --share . sh cases.sh
}

# look_at NAME: makes that result the one that `point` and `weight` read.
look_at() {
	ln -sfn "$BATS_FILE_TMPDIR/$1" out
}

@test "a static program's markers are reached, and it is sampled by ptrace without perf_event" {
	look_at static
	[[ $(point '.runs[0].window | "\(.kind) \(.count)"') == "markers 1" ]]
	look_at sampled
	[[ $(point .profile.sampler) == ptrace ]]
	scoped 'main;measured' unmeasured
}

@test "attaching follows markers and a function, and disturbs no system call" {
	local name
	for name in markers function; do
		look_at "$name"
		holds "$(point '.runs[0].window.count') > 10"
	done
	cat "$BATS_FILE_TMPDIR/attached.said"
	grep -x wrong=0 "$BATS_FILE_TMPDIR/attached.said"
}

@test "a launcher that is killed leaves the target running and right" {
	look_at afterwards
	holds "$(point '.runs[0].window.count') > 10"
	grep -x wrong=0 "$BATS_FILE_TMPDIR/killed.said"
}
