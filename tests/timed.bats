#!/usr/bin/env bats
# Timed runs, and the profiled runs that come on top.
# shellcheck disable=SC2016 # the quoted scripts are for the target's shell
load helpers

# Each run as a letter: Profiled only, Timed only, or Both.
purposes() {
	point '[.runs[] | if .profile_only then "P" elif .profiled then "B" else "T" end] | join("")'
}

@test "the result is that of the timed runs, in which an unmarked program has nothing of ours" {
	measure -r 2 --profile-runs 1 --score 'took (\d+)' --lower-is-better \
		sh -c 'if grep -q shumai-preload /proc/$$/maps; then echo took 15; else echo took 10; fi'
	[ "$(purposes) $(point '"\(.bench_results) \(.profile.slowdown)"')" = "PTT [10,10] 1.5" ]
	grep -q 'took 1.50x' stderr
}

@test "what a timed run cannot see is null with a reason, and the profiled runs stand in" {
	measure -r 1 --profile-runs 1 "$(build thread_pairs.c)" 20
	point '.runs[1]' | satisfies '.time.cpu > 0 and .time.blocked == null and .threads == null and
		.threads_seen == null and .unavailable_codes.time == "not_applicable"'
	point . | satisfies '.time.cpu == .runs[1].time.cpu and .time.runnable == .runs[0].time.runnable and
		.peak_memory > 0 and (.from_profiled_runs | index("peak_memory") >= 0)'
}

@test "a timed run keeps the markers, regions and notes" {
	measure -r 1 --profile-runs 1 "$(build marked.c)" each_marks
	[ "$(point '.runs[1] | "\(.window.kind) \(.window.count) \(.profile)"')" = "markers 3 null" ]
	measure -r 1 --profile-runs 1 --window whole --time 0.02 "$(build rounds.c)" harness
	holds "$(point '.runs[1].operations') > 0 and $(result .load_results.rows) == 42"
}

@test "the timed rounds of shumai_run share the process of the profiled ones, and have no profile" {
	for sampler in auto signal; do
		measure -t 1 -r 2 --profile-runs 1 --time 0.1 --sampler "$sampler" "$(build rounds.c)" harness
		[ "$(purposes) $(cat out/*.files/*.log | grep -c loading)" = "PTT 1" ]
		point .runs | satisfies '.[0].profile.samples > 0 and
			all(.[1:][]; .profile == null and .series == null and .result > 0)'
		rm -r out
	done
	measure -t 1 -r 1 --profile-runs 1 --time 0.02 --heap "$(build rounds.c)" harness
	[ "$(purposes) $(cat out/*.files/*.log | grep -c loading)" = "PT 2" ]
}

@test "the launcher sleeps through a timed run, with or without an agent" {
	local count='woke() { grep ^voluntary /proc/$PPID/status | cut -f2; }
		sleep 0.1; before=$(woke); sleep 0.5; echo "woke $(($(woke) - before))"'
	measure -r 1 --profile-runs 1 --score 'woke (\d+)' sh -c "$count"
	holds "$(point '.runs[0].score') > 20 and $(point '.runs[1].score') <= 2"
	measure -r 1 --profile-runs 0 --score 'woke (\d+)' python3 -c '
import os, re, time
def woke(): return int(re.search(r"\nvoluntary\D*(\d+)", open(f"/proc/{os.getppid()}/status").read())[1])
time.sleep(0.1); before = woke(); time.sleep(0.5); print("woke", woke() - before)'
	holds "$(point '.runs[0].score') <= 2"
}

@test "profiled runs are added while samples are few, and --profile-runs overrules that" {
	local expected options
	while read -r expected options; do
		# shellcheck disable=SC2086
		measure $options true </dev/null
		[ "$(purposes)" = "$expected" ]
	done <<-END
		B
		B --warmup 1
		PT -t 1 -r 1
		PPTT -r 2
		PTT -r 2 -F 0
		PPPTT -r 2 --profile-runs 3
		TT -r 2 --profile-runs 0
		BB -r 2 --profile-runs all
	END
	[ "$(point .profile.slowdown)" = null ]
	grep -q 'includes the sampling' stderr
	run -125 measure --profile-runs some true
}

@test "--resume never mixes sampled and unsampled runs in a result" {
	measure -r 2 --profile-runs all true
	"$SHUMAI" -o out --resume -r 3 true
	[ "$(purposes)" = BBB ]
	measure -r 1 --profile-runs 1 true
	"$SHUMAI" -o out --resume -r 2 --profile-runs 1 true
	[ "$(purposes)" = PTT ]
}

@test "compare does not take the absence of sampling for a gain" {
	local score=(--score 'took (\d+)' --lower-is-better -r 6)
	local program=(sh -c 'if grep -q shumai-preload /proc/$$/maps; then echo took 15; else echo took 10; fi')
	"$SHUMAI" -o sampled --profile-runs all "${score[@]}" "${program[@]}"
	"$SHUMAI" -o timed --profile-runs 1 "${score[@]}" "${program[@]}"
	"$SHUMAI" compare -o out --json sampled timed | satisfies '.comparisons[0].reason | test("includes the sampling")'
}

# suspend_start N SECONDS: start number N of `sh suspends` is stopped for so long, with its launcher.
suspend_start() {
	rm -f starts stopped
	cat >suspends <<-END
		echo >>starts
		[ "\$(wc -l <starts)" = $1 ] || exit 0
		echo \$PPID \$\$ >stopped
		kill -STOP \$PPID \$\$
	END
	continue_after "$2" 3>&- &
}

continue_after() {
	local launcher target
	for _ in {1..3000}; do
		[[ -s stopped ]] && read -r launcher target <stopped &&
			grep -q '^State:.T' "/proc/$target/status" && break
		sleep 0.02
	done
	sleep "$1"
	kill -CONT "$launcher" "$target"
}

@test "a suspended run is run again, and does not time out" {
	suspend_start 2 3.1
	measure -r 2 --profile-runs 1 --timeout 3 sh suspends
	[ "$(purposes) $(wc -l <starts)" = "PTT 4" ]
	holds "$(point .summary.max) < 3"
	suspend_start 1 0
	"$SHUMAI" compare -o compared -r 1 --profile-runs 0 'sh suspends' 'sh suspends'
	[ "$(wc -l <starts)" = 3 ]
}

@test "a single run that was suspended has no result, and says why" {
	suspend_start 1 0
	measure sh suspends
	[ "$(point '"\(.bench_results) \(.runs[0].suspended)"') $(wc -l <starts)" = "[] true 1" ]
	grep -q 'No result.*suspended' stderr
}

# Each of them would slow the round's threads, or their start.
@test "the timed rounds of shumai_run keep no perf event of the sampler's, and know their threads" {
	needs_perf
	for start in "" "env --"; do
		# shellcheck disable=SC2086 # the wrapper hides the markers from the first look
		measure -t 2 -r 1 --profile-runs 1 --time 0.1 --score 'samplers: (\d+)' \
			$start "$(build rounds.c)" sampled
		point .runs | satisfies '.[0].score > 1 and .[1].score == 1 and .[1].threads_seen == .[0].threads_seen'
		rm -r out
	done
}
