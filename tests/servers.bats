#!/usr/bin/env bats
# A server under --load: its life, what is measured of it, and the examples.
load helpers

SERVER=$TARGETS/server.py
SCORE='answers=(\d+)'

clean_up() {
	[[ -z ${started:-} ]] || kill "$started" 2>/dev/null || true
}

servers_are_gone() {
	local pid
	while read -r pid _; do
		has_ended "$pid" || return
	done <starts
}

@test "one server serves all runs, and the processes that it forks are measured" {
	measure --clients 1,3 -r 1 --score "$SCORE" --capture 'p99=p99=(\S+)' --capture 'none=x(\d)' \
		--setup 'echo setup >>steps' --teardown 'echo teardown >>steps' \
		--load "$SERVER ask {clients} 0.15" "$SERVER" serve
	[[ $(cut -d' ' -f2 starts) == None && $(xargs <steps) == 'setup teardown' ]]
	servers_are_gone
	satisfies '[.bench_results[] | [.thread_cnt, .bench_results[0], .captured.p99, .captured.none]]
		== [[1, 1, 0.45, null], [3, 3, 0.45, null]]' out/*.json
	satisfies '.bench_results[1] | .time.cpu > 0.4 and .time.cpu < 0.6 and .client.cpu > 0 and
		(.runs | map(.profiled)) == [true, false] and .unavailable.none != null' out/*.json
	satisfies '.warning_codes - ["too_many_threads", "thread_count_ignored"] == .warning_codes' out/*.json
	grep -q '3 clients' stderr
	run ! grep -E 'threads give|at -t|^ +threads  ' stderr
	"$SHUMAI" export out --format csv | grep -q '^name,clients,.*captured\.p99.*client\.cpu'
	run -125 "$SHUMAI" export out -t 2
	[[ $output == *'no result has 2 clients'* ]]
}

@test "a server that takes a thread count starts once for each" {
	measure -t 1,2 -r 2 --load "$SERVER ask 1 0" "$SERVER" serve
	[[ $(cut -d' ' -f2 starts | xargs) == '1 2' ]]
	servers_are_gone
}

@test "the launcher sleeps through a timed run, and holds nothing on the server" {
	cat >client <<-'END'
		switches() { cat /proc/$PPID/task/*/status | awk '/ctxt/ { sum += $2 } END { print sum }'; }
		sleep 0.1
		before=$(switches)
		sleep 0.4
		read -r server _ <starts
		echo $(($(switches) - before)) "$(grep -c shumai /proc/"$server"/maps)" \
			"$(awk '/TracerPid/ { print $2 }' /proc/"$server"/status)" >seen
	END
	local profiled switches rest
	for profiled in 0 1; do
		rm -f starts
		measure -r 1 -t 1 --profile-runs "$profiled" --load 'sh client' "$SERVER" serve
		read -r switches rest <seen
		# A launcher that polls wakes ten times. One that was held up may only just fall asleep.
		[[ $switches -lt 5 && $rest == '0 0' ]]
	done
}

@test "the client's lines bound the window, for its own CPU time too" {
	cat >client <<-END
		python3 -c 'import time
		while time.process_time() < 0.3: pass'
		$SERVER ask 1 0.3; echo begin; $SERVER ask 1 0; sleep 0.4; echo finish
	END
	measure --start-on ^begin --stop-on ^finish --load 'sh client' "$SERVER" serve
	point . | satisfies '.time.cpu < 0.2 and .client.cpu < 0.3'
}

@test "a function is measured in each of many processes, which are read one by one" {
	mkfifo requests answers
	measure -f wanted -r 1 --profile-runs 1 --ready 'test -e ready' \
		--load "sh -c 'head -c 80 /dev/zero >requests; head -c 80 answers'" "$(build prefork.c)"
	point .runs | satisfies 'all(.window.count == 80 and .time.cpu > 0.36 and .time.cpu < 0.6)'
	satisfies '.bench_results[0].peak_memory > 0' out/*.json
	scoped ';wanted' unwanted
}

@test "a peak of memory in one of many processes counts only inside the function" {
	mkfifo requests answers
	cat >client <<-'END'
		for request in . . . "$1" . .; do
			printf %s "$request" >requests
			head -c 1 answers
			sleep 0.05
		done
	END
	for request in b i; do
		rm -f ready
		measure -f serve -r 1 --profile-runs all --ready 'test -e ready' \
			--load "sh client $request" "$(build prefork.c)"
		point .peak_memory >"peak-$request"
	done
	holds "$(<peak-b) < 60e6 and $(<peak-i) > 95e6"
}

@test "a failing client is no result" {
	run -3 measure --ready true --load "sh -c 'exit 3'" sleep 30
	[[ $(point '.bench_results | length') == 0 ]]
}

@test "a server that dies is an error with its log, and --resume goes on" {
	local options=(-r 4 --profile-runs 0 --score "$SCORE" --load "$SERVER ask 1 0" "$SERVER" serve flaky)
	run -125 measure "${options[@]}"
	[[ $output == *"| the server's last words"* && $output == *'server exited with status 7 under load'* ]]
	[[ $(point '.bench_results | length') == 2 ]]
	run "$SHUMAI" -o out --resume "${options[@]}"
	[[ $(point '.runs | length') == 4 ]]
}

@test "a server that never gets ready, or daemonizes, is an error and is stopped" {
	run -125 measure --ready-timeout 0.2 --ready "sh -c 'echo no answer; false'" --load true sleep 60
	[[ $output == *'not ready after 0.2 s'* ]]
	run -125 measure --load true sh -c 'setsid sleep 60 & echo $! >starts'
	[[ $output == *'keep it in the foreground'* ]]
	servers_are_gone
}

@test "the server and the client end with the launcher, however that ends" {
	local signal
	for signal in INT KILL; do
		rm -rf out starts loading
		"$SHUMAI" -o out --load "sh -c 'echo \$\$ >>starts; touch loading; exec sleep 60'" \
			"$SERVER" serve 3>&- &
		started=$!
		eventually test -e loading
		kill -s "$signal" "$started"
		wait "$started" || true
		eventually servers_are_gone
	done
}

@test "an interrupt during setup is no error" {
	run -130 measure -r 2 --setup "kill -INT \$PPID; exec sleep 30" --load true sleep 30
	[[ $output != *'setup command'* ]]
}

@test "-p loads a running server several times, and leaves it running" {
	"$SERVER" serve 3>&- &
	started=$!
	measure -p "$started" --ready "$SERVER ask 1 0" --clients 2 -r 2 --score "$SCORE" \
		--load "$SERVER ask {clients} 0"
	[[ $(point '.bench_results | join(" ")') == '2 2' ]]
	run ! has_ended "$started"
}

@test "compare lets two servers take turns in blocks" {
	"$SHUMAI" compare -o out -r 6 --clients 1,2 --score "$SCORE" --profile-runs 1 \
		--load "$SERVER ask {clients} 0" "$SERVER serve" "$SERVER serve plain"
	[[ $(wc -l <starts) == 8 ]]
	servers_are_gone
	for side in base new; do
		satisfies '[.bench_results[] | [.runs[].block]] | unique == [[null, 1, 1, 2, 2, 3, 4]]' out/$side/*.json
	done
	grep -q -e '--clients 2' out/compare.md
	satisfies '.comparisons | all(.counts_clients)' out/compare.json
	grep -q 'a block counts as one run' out/compare.md
}

@test "compare alternates two servers that {side} keeps apart, and starts both anew for each block" {
	mkdir base new
	local server="env -C {side} $SERVER serve"
	"$SHUMAI" compare -o out -r 8 --profile-runs 0 --score "$SCORE" \
		--load "sh -c 'echo {side} >>order; cd {side}; $SERVER ask 1 0'" "$server" "$server plain"
	[[ $(wc -l <base/starts) == 4 && $(wc -l <new/starts) == 4 ]]
	[[ $(xargs <order) =~ ^((base new new base|new base base new) ?){4}$ ]]
	cat base/starts new/starts >starts
	servers_are_gone
	satisfies '[.bench_results[0].runs[].block] == [1, 1, 2, 2, 3, 3, 4, 4]' out/new/*.json
}

@test "a comparison of servers does not take the luck of one start for a change" {
	mkdir base new
	# Each start has a score of its own. The first of base is the worst, and the first of new the best.
	printf '%s\n' 80 100 120 110 >base/scores
	printf '%s\n' 120 110 80 100 >new/scores
	local server="sh -c 'cd {side}; echo >>starts; sed -n \$(wc -l <starts)p scores >score; exec sleep 60'"
	# shellcheck disable=SC2016 # the step's shell
	"$SHUMAI" compare -o out -r 8 --profile-runs 0 --score '(\d+)' --ready 'test -s {side}/score' \
		--teardown 'rm "$SHUMAI_PARAM_SIDE/score"' --load 'cat {side}/score' "$server" "$server new"
	satisfies '.comparisons[0].verdict == "cannot tell"' out/compare.json
}

@test "a window inside the server gives all figures without a profiled run" {
	for window in --window=markers --function=serve_one --start-at=serve_one; do
		rm -f replies
		# shellcheck disable=SC2016 # the server's shell
		measure "$window" -r 2 --profile-runs 0 --ready 'test -s replies' --load 'sleep 0.2' \
			sh -c '(echo workers 1; exec sleep 60) | "$0" >replies' "$(build resident.c)"
		satisfies '.bench_results[0].runs | all(.peak_memory > 0 and .time.blocked >= 0)' out/*.json
	done
}

@test "the server and the client get their CPUs" {
	local cpu
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	measure --server-cpus "$cpu" --client-cpus "$cpu" --ready true --load true sleep 30
	[[ $(point '"\(.runs[0].usable_cpus) \(.client.usable_cpus)"') == '1 1' ]]
}

@test "options that make no sense together are refused" {
	run -125 measure --clients 1,2 true
	[[ $output == *'under --load'* ]]
	run -125 measure --clients 1,2 --load true true
	[[ $output == *'put {clients} into --load'* ]]
	run -125 measure --load 'true {clients}' true
	[[ $output == *'{clients} has no value'* ]]
	run -125 measure --capture '(\d+)' true
	[[ $output == *'give a name and a pattern'* ]]
}

# example NAME PROGRAM...
example() {
	needs "${@:2}"
	drop_privileges
	cp "$ROOT/examples/$1.toml" .
	measure -c "$1.toml" --clients 2 --time 1 -r 1 --profile-runs all
	satisfies '.bench_results[0] | .summary.median > 0 and .time.cpu > 0 and
		(.captured // { none: 1 } | map(. > 0) | all)' out/*.json
	[[ -z $(find . -maxdepth 1 -name 'shumai-*') ]]
}

@test "the example for Redis runs" {
	example redis redis-server redis-benchmark
}

@test "the example for PostgreSQL runs" {
	example postgres /usr/lib/postgresql/15/bin/postgres
}

@test "the example for memcached runs" {
	example memcached memcached memcaslap
}

@test "the example for nginx runs" {
	example nginx /usr/sbin/nginx wrk
}

@test "a server's orphans are reaped while it runs" {
	cat >client <<-'END'
		echo >requests
		read -r orphan <answers
		for _ in $(seq 200); do
			[ -e "/proc/$orphan" ] || exit 0
			sleep 0.01
		done
		exit 1
	END
	cat >server <<-'END'
		while read -r _ <requests; do (
			sleep 0.05 &
			echo $! >answers
		); done
	END
	mkfifo requests answers
	measure -r 2 --ready true --load 'sh client' sh server
}
