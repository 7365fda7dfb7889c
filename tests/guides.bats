#!/usr/bin/env bats
# The manual: the guides' commands work as they are printed, and the links lead somewhere.
# The figures and diagnoses in a guide depend on the machine, so only the results' structure is checked.
# shellcheck disable=SC2016 # jq's variables, and the backquotes of Markdown
load helpers

# commands_of GUIDE [HEADING]: the lines that follow "$ " in the console blocks, with their
# continuations. With a pattern for HEADING, only those of the sections that it matches.
commands_of() {
	awk -v heading="${2:-}" '
		/^## / { wanted = substr($0, 4) ~ heading }
		/^```/ { console = $0 == "```console" }
		console && wanted && (continued || sub(/^\$ /, "")) { print; continued = /\\$/ }
	' "$ROOT/docs/guides/$1.md"
}

# follow GUIDE [HEADING]: runs those commands in a folder that looks like the top of the source.
follow() {
	commands_of "$@" >commands
	grep -q shumai-exec commands
	cp -r "$ROOT/examples" .
	install -D -t preload "$ROOT/preload/shumai.h"
	PATH=$PWD/bin:$(dirname "$SHUMAI"):$PATH GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go} \
		bash -exo pipefail -c 'trap "jobs -p | xargs -r kill || :" EXIT; . ./commands' >stdout 3>&-
}

# wrap PROGRAM SCRIPT: the guide gets this shell script when it runs PROGRAM.
wrap() {
	mkdir -p bin
	printf '#!/usr/bin/env bash\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# swept FOLDER UNIT [COUNTS]: the folder has a report, and at each count a result and a flamegraph.
swept() {
	[[ -s $1/report.html ]]
	satisfies '.unit == $unit and [.bench_results[].thread_cnt] == $counts and
		(.bench_results | all(.summary.median > 0 and .profile.samples > 0))' \
		--arg unit "$2" --argjson counts "${3:-[1, 2]}" "$1"/*.json
}

@test "guide: the first sweep" {
	follow first-sweep
	swept first ops/s
	[[ $(wc -l <first.csv) == 3 ]]
	grep -q nearest_square_distance first/nearest.files/t2-cpu.folded
	run ! grep -q scatter first/nearest.files/t2-cpu.folded
}

@test "guide: why it does not scale" {
	follow scaling
	local folder
	for folder in locked shared private; do
		swept "$folder" ops/s
		satisfies '.bench_results[1].summary.speedup > 0' "$folder"/*.json
	done
	grep -qF '64      pthread_mutex_lock(lock);' stdout
}

@test "guide: a server" {
	needs redis-server redis-benchmark
	follow server
	swept redis requests/s '[1, 8]'
	satisfies '.bench_results | all(.captured.p50_ms > 0)' redis/redis-server.json
	[[ -s redis/redis-server.files/server.log ]]
}

@test "guide: a program that cannot be rebuilt" {
	needs db_bench
	follow no-rebuild '^Measure'
	swept gets calls/s '[null]'
	satisfies '.bench_results[0].operations == 50000' gets/db_bench.json
	swept reads reads/s
}

@test "guide: attaching" {
	needs db_bench
	sleep 30 3>&- &
	run "$(build allowed.c)" ptrace $!
	kill $!
	((status == 0)) || skip "this user may not attach"
	follow no-rebuild '^Attach'
	swept live calls/s '[null]'
}

@test "guide: Python" {
	needs python3
	follow runtimes Python
	swept primes s
}

@test "guide: Java" {
	needs java javac
	follow runtimes Java
	swept ledger s
}

@test "guide: Go" {
	needs go
	follow runtimes Go
	swept tallied s
}

@test "guide: gating CI" {
	# Status 1 is the verdict "slower", which a busy machine may not reach.
	wrap shumai-exec '"$SHUMAI" "$@" || [[ $? == 1 && $1 == compare ]]'
	follow ci
	run ! cmp -s changed.c examples/hash_table.c
	satisfies '.comparisons[0] | .base.count == 6 and .new.count == 6' comparison/compare.json
	satisfies '.[0].value > 0' stdout
}

@test "guide: an MPI job" {
	needs mpicc mpirun
	mpirun --version | grep -q 'Open MPI' || skip "mpirun is not Open MPI's"
	wrap mpirun "PATH=\${PATH#*:}; $(declare -f on_loopback); on_loopback \"\$@\""
	follow cluster 'MPI job'
	swept heat/all ops/s '[null]'
	satisfies '.bench_results[0].ranks | length == 2' heat/all/mpi_heat.json
}

@test "guide: shards" {
	follow cluster 'over nodes'
	swept whole ops/s
}

# anchors_of PAGE: the names that GitHub gives to its headings.
anchors_of() {
	sed -nE '/^```/,/^```$/d; s/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

@test "every link in the manual leads to a file, and to a heading in it" {
	local page link file links=0 broken=''
	for page in "$ROOT"/{README,CHANGELOG}.md "$ROOT"/docs/{,guides/}*.md; do
		while read -r link; do
			((++links))
			file=${link%%#*}
			file=${page%/*}/${file:-${page##*/}}
			[[ -e $file && ($link != *'#'* || $'\n'$(anchors_of "$file")$'\n' == *$'\n'${link#*#}$'\n'*) ]] ||
				broken+="$page: $link"$'\n'
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
	echo "$broken"
	[[ $links -gt 100 && ! $broken ]]
}

@test "every page that the source names exists" {
	local page pages
	cd "$ROOT"
	pages=$(grep -rhoE 'docs/[a-z/-]+\.md' characterizer flamegraph launcher mk packaging preload scripts symbolizer)
	for page in $pages; do
		ls "$page"
	done
}
