#!/usr/bin/env bats
# The standard input of a sweep's runs. tests/unit/feed.c has the limits.
# shellcheck disable=SC2016 # the quoted scripts are for the target's shell
load helpers

# all_saw TEXT: several runs have each added that line to ./seen, and no other.
all_saw() {
	[[ $(sort -u seen) == "$1" && $(wc -l <seen) -ge 3 ]]
	rm seen
}

@test "every run reads a file from where it stands, or a device" {
	printf 'skipped\nwanted\n' >input
	{
		read -r
		measure -r 2 --profile-runs 1 sh -c 'cat >>seen'
		cat >>seen
	} <input
	[ "$(xargs <seen)" = "wanted wanted wanted wanted" ]
	rm seen
	measure -r 2 sh -c 'head -c 5 | wc -c >>seen' </dev/zero
	all_saw 5
}

@test "every run reads a file that only our caller could open" {
	((EUID == 0)) || skip "this needs root"
	echo wanted >input
	chmod 600 input
	drop_privileges
	measure -r 2 sh -c 'cat >>seen' <input
	all_saw wanted
}

@test "every run reads all of a pipe or a socket" {
	for count in 0 1 300000; do
		seq "$count" | measure -t 1,2 -r 1 --setup 'cat >/dev/null' sh -c 'cksum >>seen'
		all_saw "$(seq "$count" | cksum)"
	done
	seq 9 | "$SHUMAI" compare -o both -r 2 'sh -c "cksum >>seen"' 'sh -c "cksum  >>seen"' || (($? == 1))
	all_saw "$(seq 9 | cksum)"
	python3 -c 'import socket, subprocess, sys
ours, theirs = socket.socketpair()
ours.sendall(b"wanted\n")
ours.close()
sys.exit(subprocess.call(sys.argv[1:], stdin=theirs))' "$SHUMAI" -o socket -r 2 sh -c 'cat >>seen'
	all_saw wanted
}

@test "the run that had to wait for a slow writer is made again" {
	for text in 'echo wanted' :; do
		rm -f seen
		{
			until [[ -e seen ]]; do sleep 0.02; done
			sleep 0.2
			$text
		} | measure -r 2 --profile-runs 0 sh -c 'echo run >>seen; read -r line; cat'
		[[ $(wc -l <seen) == 3 ]]
		satisfies '.bench_results[0].runs | length == 2 and all(.first_to_read | not)' out/*.json
	done
}

@test "a pipe that ends during a run does not spoil it if the target is at work" {
	{
		until [[ -e seen ]]; do sleep 0.02; done
		sleep 0.05
		exec >&-
		sleep 0.5
		touch ended
	} | measure -r 2 --profile-runs 0 sh -c 'echo >>seen; until [ -e ended ]; do :; done'
	[[ $(wc -l <seen) == 2 ]]
}

@test "runs that keep waiting for the writer have no result" {
	yes | measure -r 2 --profile-runs 0 sh -c 'echo >>seen; head -c "$(wc -l <seen)00000" >/dev/null' || true
	point .runs | satisfies 'length == 2 and all(.first_to_read and .result == null)'
	grep -q "No result.*piped input" stderr
}

@test "a pipe that never ends serves a target that reads only its start" {
	yes wanted | measure -r 2 sh -c 'head -c 700000 | cksum >>seen'
	all_saw "$(yes wanted | head -c 700000 | cksum)"
	yes wanted | measure -r 2 sh -c 'read -r line; echo "$line" >>seen'
	all_saw wanted
}

@test "a target that does not read neither waits for a pipe, nor takes anything from it" {
	mkfifo pipe
	exec 8<>pipe
	measure -r 2 --profile-runs 0 sh -c 'echo >>seen' <&8
	echo kept >&8
	measure -r 2 --profile-runs 0 sh -c 'echo >>seen' <&8
	read -r -t 5 line <&8
	[[ $line == kept && $(wc -l <seen) == 4 ]]
}

@test "an input that cannot be stored stops the sweep" {
	seq 100000 | TMPDIR=$PWD/missing measure -r 2 cksum || status=$?
	[[ $status == 125 && $(point '.bench_results | length') == 0 ]]
	grep -q "cannot make a temporary file for the standard input" stderr
}
