#!/usr/bin/env bats
# The result folder and our streams, when the machine or other people get in the way.
# shellcheck disable=SC2016,SC2030,SC2031 # targets expand their own variables; PREFIX is per test
load helpers

# The runs that every reader finds in a folder.
runs_in() {
	"$SHUMAI" export "$1" --format csv |
		awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "count") column = i } { sum += $column } END { print sum }'
}

# on_own_disk MOUNT_OPTIONS COMMAND...: runs it with a private tmpfs at ./disk, and copies that to ./left.
on_own_disk() {
	mkdir disk
	unshare -rm mount -t tmpfs none disk || skip "this user cannot mount a file system"
	run unshare -rm sh -c 'mount -t tmpfs -o "$0" none disk; "$@"; ended=$?; cp -r disk left; exit $ended' "$@"
}

# Kills its launcher, once the runs before it are in the journal alone.
write_killer() {
	printf '#!/bin/sh\n[ -e "$1" ] && [ ! -e killed ] && touch killed && kill -9 $PPID && exit\necho >>count\n' >killer
	chmod +x killer
}

@test "a long sweep that is killed loses no run, for any reader or for --resume" {
	write_killer
	run -137 "$SHUMAI" -o out -r 5000 --profile-runs 1 ./killer out/killer.files/journal
	local runs
	runs=$(($(wc -l <count) - 1)) # the first was profiled
	holds "$(point '.runs | length') >= 32 and $(point '.runs | length') <= $runs"
	[[ $(runs_in out) == "$runs" ]]
	run -0 "$SHUMAI" report out
	[[ $output == *" $runs "*"was killed"* ]]
	run ! grep -q '>{"error":' out/report.html
	"$SHUMAI" -o out --resume -r $((runs + 2)) --profile-runs 1 ./killer out/killer.files/journal
	[[ $(point '.runs | length') == $((runs + 3)) && $(wc -l <count) == $((runs + 3)) ]]
	[[ $(cd out/killer.files && echo ./*cpu* ./jour*) == "./cpu.folded ./cpu.stacks ./cpu.svg ./jour*" ]]
}

@test "a comparison that is killed loses no round" {
	write_killer
	run -137 "$SHUMAI" compare -o out -r 5000 --profile-runs 0 './killer nothing' './killer out/new/killer.files/journal'
	[[ $(($(runs_in out/base) + $(runs_in out/new))) == "$(wc -l <count)" ]]
	run "$SHUMAI" compare -o later out/base out/new
	[[ $(jq '.comparisons[0] | .base.count + .new.count' later/compare.json) == "$(wc -l <count)" ]]
}

@test "a full disk is refused before anything runs" {
	on_own_disk size=64k sh -c 'cat /dev/zero >disk/filler; "$SHUMAI" -o disk/out touch ran'
	[[ $status == 125 && $output == *"disk/out"*"No space left on device"* ]]
	[[ ! -e ran && ! -e left/out ]]
}

@test "a disk that fills up ends the sweep, shows every run, and can be resumed" {
	local script='echo >>count; [ "$(wc -l <count)" != 3 ] || cat /dev/zero >disk/filler; true'
	on_own_disk size=1m "$SHUMAI" -o disk/out -r 5 --profile-runs all sh -c "$script"
	[[ $status == 125 && $output == *"as is     3 "*"cannot write disk/out/"*"No space left on device"* ]]
	[[ $output != *Report:* ]]
	[[ $(runs_in left/out) == 2 && -z $(find left -name '.draft*') ]]
	"$SHUMAI" -o left/out --resume -r 5 sh -c "$script"
	[[ $(runs_in left/out) == 5 ]]
}

@test "a read-only disk is refused before anything runs" {
	on_own_disk ro sh -c '"$SHUMAI" -o disk touch ran; "$SHUMAI" -o disk/out touch ran'
	[[ $status == 125 && $output == *"Read-only file system"*"Read-only file system"* ]]
	[[ ! -e ran ]]
}

@test "a folder that turns read-only ends the sweep, and can still be read" {
	drop_privileges
	run -125 measure -r 5 --profile-runs all sh -c 'echo >>count; [ "$(wc -l <count)" != 3 ] || chmod a-w out out/sh.files'
	[[ $output == *"as is     3 "*"cannot write out/"*"Permission denied"* ]]
	[[ $(runs_in out) == 2 ]]
	run -125 ${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" report out
	chmod -R u+w out
	[[ $output == *"as is     2 "*"cannot write out/report.html"* ]]
}

@test "of several runs into one folder, one wins and the others start nothing" {
	local launchers=()
	for _ in 1 2 3 4 5 6; do
		"$SHUMAI" -o out -r 2 --profile-runs 0 sh -c 'echo >>count' 2>>messages 3>&- || echo $? >>refused &
		launchers+=($!)
	done
	wait "${launchers[@]}"
	[[ $(wc -l <count) == 2 && $(xargs <refused) == "125 125 125 125 125" ]]
	[[ $(point '.runs | length') == 2 ]]
}

@test "several runs at once each get a default folder" {
	seq 6 | xargs -P 6 -n 1 "$SHUMAI" --score '(\d)' echo
	[[ $(jq '.bench_results[0].summary.median' shumai-results/*/echo.json | sort | xargs) == "1 2 3 4 5 6" ]]
	local folders=(shumai-results/*)
	run -125 "$SHUMAI" report shumai-results
	[[ $output == *"did you mean ${folders[5]}?" ]]
}

@test "launches that read the very same time get different default folders" {
	local clock
	clock=$(build frozen_clock.c -shared -fPIC)
	frozen() { LD_PRELOAD=$clock ASAN_OPTIONS=verify_asan_link_order=0 "$SHUMAI" "$@"; }
	frozen -o base true
	for _ in 1 2 3; do
		frozen true
		frozen compare base base
	done
	local folders=(shumai-results/*)
	[[ ${#folders[@]} == 6 && $(printf '%s\n' "${folders[@]%%.*}" | uniq | wc -l) == 1 ]]
}

@test "a file of the user's own is not overwritten" {
	"$SHUMAI" -o first true
	mkdir out
	echo mine >out/report.html
	for words in "-o out true" "-o out --resume true" "merge -o out first" "compare -o out first first"; do
		# shellcheck disable=SC2086 # split on purpose
		run -125 "$SHUMAI" $words
		[[ $output == *"out/report.html may not be overwritten"* ]]
	done
	[[ $(cat out/*) == mine ]]
}

# every_subcommand RUNNER...: each must succeed, and leave its files.
every_subcommand() {
	echo 'main;work 1' >stacks.folded
	echo 'void empty(unsigned long n) { while (n--) __asm__ volatile(""); }' | gcc -shared -fPIC -x c - -o empty.so
	"$@" "$SHUMAI" -o out -t 1,2 -r 1 true
	"$@" "$SHUMAI" -o out -t 1,2 -r 2 --resume true
	rm out/report.html
	"$@" "$SHUMAI" report out
	"$@" "$SHUMAI" merge -o merged out
	"$@" "$SHUMAI" compare -o folders --json out merged
	"$@" "$SHUMAI" compare -o commands --markdown -r 1 true true
	for format in folded pprof speedscope csv markdown; do
		"$@" "$SHUMAI" export out --format "$format"
	done
	for words in "flamegraph stacks.folded" "--dry-run true" --help --version events "cycles --json ./empty.so empty"; do
		# shellcheck disable=SC2086 # split on purpose
		"$@" "$SHUMAI" $words
	done
	ls {out,merged,folders,commands}/report.html
	[[ $(runs_in merged) == 4 ]]
}

# Both streams go to a pipe whose reader is known to have left.
into_closed_pipe() {
	[[ -p pipe ]] || mkfifo pipe
	# shellcheck disable=SC2094 # the first opening stands in for a reader
	"$@" 8<>pipe >pipe 8>&- 2>&1
}

without_streams_or_terminal() {
	setsid -w env -u TERM -u HOME "$@" <&- >/dev/null 2>&-
}

@test "every subcommand finishes its work though nobody reads its output" {
	every_subcommand into_closed_pipe
	into_closed_pipe "$SHUMAI" doctor
	! command -v valgrind || into_closed_pipe "$SHUMAI" characterize -o characterized true
}

@test "every subcommand works with no terminal, input or error stream" {
	every_subcommand without_streams_or_terminal
}

@test "what another user plants during a sweep redirects no write" {
	((EUID == 0)) || skip "only root can act as another user"
	mkdir -m 777 out out/sh.files
	echo precious >victim
	chmod 666 victim
	# Before each run, every name that we may write becomes a symbolic or a hard link.
	cat >plant <<-'END'
		next=$(($(wc -l <count) + 1))
		for name in report.html sh.files/cpu.svg sh.files/cpu.folded sh.files/journal \
			"sh.files/after-$next-cpu.svg" "sh.files/run-$((next + 1)).log"; do
			ln -f $1 "$PWD/victim" "out/$name"
		done
	END
	# 34 runs reach the journal.
	for trial in -s/34 -P/3; do
		local kind=${trial%/*} runs=${trial#*/}
		: >count
		rm -f out/*.* out/*/* 2>/dev/null || true
		"$SHUMAI" -o out -r "$runs" --setup "setpriv --reuid 65534 --regid 65534 --clear-groups sh plant $kind" \
			sh -c 'echo >>count' 2>/dev/null
		[[ $(<victim) == precious && $(runs_in out) == "$runs" ]]
	done
}

@test "another user's folder in a sticky one gets none of our files" {
	((EUID == 0)) || skip "only root can act as another user"
	mkdir -m 1777 out
	install -d -m 777 -o 65534 out/true.files
	run -125 "$SHUMAI" -o out -r 2 true
	[[ $output == *"another user's"* && -z $(ls -A out/true.files) ]]
}
