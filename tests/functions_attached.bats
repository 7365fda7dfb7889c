#!/usr/bin/env bats
# Hooks in a process that was running before we came, and goes on after we have left.
load helpers

setup() {
	enter_scratch
	mkfifo commands answers
	"$(build hook_server.cpp)" <commands >answers 3>&- &
	SERVER=$!
	exec 7>commands 8<answers
	read -r _ <&8
	"$(build allowed.c)" ptrace "$SERVER" || skip "this user may not attach"
	"$SHUMAI" -o out --pid "$SERVER" --duration 0.01 2>stderr
}

clean_up() {
	kill -KILL "$SERVER" ${LAUNCHER:+"$LAUNCHER"} 2>/dev/null || true
}

ask() {
	local answer
	echo "$1" >&7
	read -r answer <&8
	echo "$answer"
}

# hook NAME: attaches in the background, and returns once the code has been changed.
hook() {
	rm -rf out
	"$SHUMAI" -o out --pid "$SERVER" --function "$1" 3>&- 7>&- &
	LAUNCHER=$!
	until [[ $(ask c) == changed ]]; do
		kill -0 "$LAUNCHER"
		sleep 0.02
	done
}

leave() {
	kill -TERM "$LAUNCHER"
	wait "$LAUNCHER" || true
}

ends_unharmed() {
	exec 7>&-
	[[ $(cat <&8) == wrong=0 ]]
	wait "$SERVER"
}

@test "threads from before and after the attach are counted, and the code is restored" {
	ask s
	hook tiny
	ask s
	sleep 0.3
	leave
	[[ $(point '.runs[0] | "\(.threads | map(select(.marks)) | length) \(.window.mismatches)"') == "2 0" ]]
	[[ $(ask c) == original ]]
	ends_unharmed
}

@test "a second mapping of a part of the program is not taken for the program" {
	ask v
	ask s
	measure --pid "$SERVER" --function tiny --duration 0.02 || grep "never called" stderr
	[[ $(ask c) == original ]]
	ends_unharmed
}

@test "a call that outlasts the attach can still throw" {
	hook job
	ask w
	leave
	[[ $(point '.runs[0].window.count') == 1 ]]
	[[ $(ask t) == caught ]]
	ends_unharmed
}

@test "attaching again and again to a hot function adds no mapping" {
	ask s
	measure --pid "$SERVER" --function tiny --duration 0.02
	mappings=$(ask m)
	for _ in {1..20}; do
		measure --pid "$SERVER" --function tiny --duration 0.01 --frequency 0
	done
	[[ $(ask m) == "$mappings" && $(ask c) == original ]]
	ends_unharmed
}

@test "a duration that is over before the thread gets a CPU waits for its first call" {
	ask s
	for _ in {1..5}; do
		measure --pid "$SERVER" --function tiny --duration 0.000001 --frequency 0
		holds "$(point .operations) >= 1"
	done
	ends_unharmed
}

@test "hooks that a killed launcher left open no windows for the next one" {
	ask s
	hook tiny
	kill -KILL "$LAUNCHER"
	wait "$LAUNCHER" || true
	run -125 measure --pid "$SERVER" --function job --duration 0.1
	[[ $output == *"never called"* ]]
	[[ $(ask c) == original ]]
	ends_unharmed
}

@test "an unknown name leaves the process untouched" {
	run -125 measure --pid "$SERVER" --function tinny
	[[ $output == *'"tiny"'* && $(ask c) == original ]]
}
