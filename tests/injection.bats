#!/usr/bin/env bats
# Programs that LD_PRELOAD does not reach.
load helpers

# The one window of unreached.c was measured, and nothing else.
window_holds() {
	holds "$(point '.runs[0].window.count') == 1 and $(point '.runs[0].window.seconds') >= 0.14"
	holds "$(weight 'main;measured;descend') >= 100 and $(weight unmeasured) <= 5"
}

@test "markers are reached in static programs, which are left untraced" {
	drop_privileges
	for flags in -static -static-pie "-static -s"; do
		# shellcheck disable=SC2086
		measure "$(build unreached.c $flags)"
		[[ $(point '.runs[0].window.kind') == markers && $(printed tracer) == 0 ]]
		[[ $flags == *-s ]] || window_holds
	done
}

@test "markers are reached in a static musl program" {
	needs musl-gcc
	measure "$(TARGET_CC=musl-gcc build unreached.c -static)"
	window_holds
}

@test "a function is hooked in a static program" {
	local program
	program=$(build unreached.c -static -DUNMARKED)
	measure --function measured "$program"
	window_holds
	# The C library calls this one before the first thread has a thread pointer, and later again.
	measure --function sbrk "$program"
}

@test "a static program is reached behind a shell, a script and a wrapper" {
	local program
	program=$(build unreached.c -static)
	measure sh -c "$program; true"
	window_holds
	[[ $(printed tracer) == 0 ]]
	measure env -i nice "$program"
	window_holds
	printf '#! %s\n' "$program" >script && chmod +x script
	measure sh -c ./script
	window_holds
}

@test "every way of starting a program carries the agent over, with no environment" {
	local way flags
	for flags in -static -pie; do
		for way in execv execvp execl execle execlp fexecve posix_spawn posix_spawnp thread failing; do
			echo "$way $flags"
			measure -F 0 "$(build starter.c)" "$way" "$(build unreached.c "$flags")"
			[[ $(point '.runs[0].window | "\(.kind) \(.count)"') == "markers 1" && $(printed tracer) == 0 ]]
		done
	done
}

@test "a wrapper's own LD_PRELOAD is loaded beside ours" {
	echo '#include <stdio.h>
		__attribute__((constructor)) static void greet(void) { puts("greeted=1"); }' >theirs.c
	gcc -shared -fPIC theirs.c -o theirs.so
	measure env LD_PRELOAD="$PWD/theirs.so" "$(build unreached.c)"
	window_holds
	[[ $(printed greeted) == 1 ]]
}

@test "markers are reached behind a wrapper that changes the user" {
	((EUID == 0)) || skip "needs root"
	local flags wrapper=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	for flags in -pie -static; do
		measure "${wrapper[@]}" "$(build unreached.c "$flags")"
		window_holds
	done

	# That user cannot read the library here.
	mkdir -m 700 private && cp "$SHUMAI" "$BUILD"/libshumai-preload*.so private
	SHUMAI=private/shumai-exec measure "${wrapper[@]}" "$(build unreached.c)"
	window_holds
}

@test "markers that are out of reach in another namespace are an error" {
	unshare --ipc true || skip "namespaces cannot be made here"
	run -125 measure unshare --ipc "$(build unreached.c)"
	[[ $output == *"out of reach"* ]]
}

@test "a sanitized program starts after a wrapper has replaced its options" {
	local program
	program=$(build unreached.c -fsanitize=address) || skip "AddressSanitizer is not installed"
	"$program" || skip "AddressSanitizer does not run here"
	measure env ASAN_OPTIONS=detect_leaks=1 "$program"
	[[ $(point '.runs[0].window.kind') == markers ]]
	measure env -i "$program"
	[[ $(point '.runs[0].window.kind') == markers ]]
}

@test "a program that starts unannounced is found late, and that is said" {
	measure "$(build starter.c -static)" posix_spawn "$(build resident.c)" < <(echo workers 1 && sleep 1)
	[[ $(point '.runs[0].window.kind') == markers ]]
	grep -q "first windows may be missing" out/*.json
}

@test "a set-id program keeps its privileges, and the reason for the lack of samples is given" {
	((EUID == 0)) || skip "only root can make another user's set-id program"
	cp "$(build unreached.c -static)" program && chmod 4755 program
	drop_privileges
	[[ $("${PREFIX[@]}" ./program) == *user=0 ]] || skip "set-id programs have no effect here"
	run -125 measure ./program
	[[ $output == *"program is set-id"* && $(printed user) == 0 ]]
	measure sh -c "./program; true"
	[[ $(printed user) == 0 && $(result .warnings) == *"program is set-id"* ]]
}

@test "where ptrace is denied, a static program's markers are an error with a remedy" {
	local program
	program=$(build unreached.c -static)
	deny_ptrace
	run -125 measure "$program"
	[[ $output == *"linked statically"*seccomp*SYS_PTRACE* && ! -s stdout ]]
	run -125 measure sh -c "$program; true"
	[[ $output == *"linked statically"* ]]
	needs_perf
	measure --window whole "$program"
	holds "$(weight measured) >= 100"
}

@test "where perf_event is denied, a static program is sampled by ptrace" {
	drop_privileges
	deny_perf
	measure "$(build unreached.c -static)"
	[[ $(point .profile.sampler) == ptrace ]]
	holds "$(weight 'main;measured;descend') >= 75 and $(weight) <= 230"
	measure sh -c "$(build unreached.c -static -DUNMARKED) 2000; true"
	[[ $(point .profile.sampler) == ptrace ]]
	holds "$(weight 'start_thread;measured;descend') >= 75 and $(point .profile.truncated) <= 5"
}

@test "with both denied, a static program's profile is an error, not empty" {
	deny_perf
	deny_ptrace
	run -125 measure "$(build unreached.c -static -DUNMARKED)"
	[[ $output == *"sampling by ptrace failed"* ]]
}

@test "stacks that are deeper than the kernel's copy are whole in a static program" {
	needs_perf
	measure "$(build unreached.c -static -DUNMARKED)" 2000
	holds "$(weight 'start_thread;measured;descend') >= 130 and $(point .profile.truncated) <= 5"
}

@test "threads that live less than one period are sampled in a static program" {
	local program
	program=$(build unreached.c -static -DUNMARKED)
	measure "$program" brief
	near "$(weight 'brief;spin')" 400 0.5
	deny_perf
	measure "$program" brief
	near "$(weight 'brief;spin')" 400 0.5
}

@test "a Go program computes the same under either sampler" {
	needs go
	GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go} CGO_ENABLED=0 go build -o program "$TARGETS/goroutines.go"
	./program >alone
	measure ./program
	cmp alone stdout
	holds "$(weight main.climb) > 0.8 * $(weight) and $(weight) > 50"
	deny_perf
	measure ./program
	cmp alone stdout
	[[ $(point .profile.sampler) == ptrace ]]
	holds "$(weight main.climb) > 0.8 * $(weight) and $(weight) > 50"
}
