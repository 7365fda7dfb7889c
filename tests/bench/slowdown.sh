#!/usr/bin/env bash
# What a timed and a profiled run cost six programs, by their own clocks. ROUNDS sets the number of
# rounds, PERCENT scales the programs' work, and PROGRAMS is a pattern that selects among them.
# shellcheck disable=SC2016 # the quoted scripts are for the target's shell
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs sysbench redis-server redis-benchmark redis-cli perf
build page_rank.c page_rank -fopenmp
build thread_pairs.c thread_pairs
ROUNDS=${ROUNDS:-31}
PERCENT=${PERCENT:-100}
SCORE='(?:total time: *|seconds=)\K([\d.]+)'

cat >processes <<'END'
start=$EPOCHREALTIME
for ((i = 0; i < $1; i++)); do /bin/true; done
jq -rn "\"seconds=\($EPOCHREALTIME - $start)\""
END
cat >redis <<'END'
redis-server --port 0 --unixsocket socket --save '' >/dev/null &
until redis-cli -s socket ping &>/dev/null; do sleep 0.01; done
redis-benchmark -s socket -t get -n "$1" --csv | awk -F'"' -v n="$1" '$2 == "GET" { print "seconds=" n / $4 }'
kill $!
wait
END

own_seconds() {
	"$@" 2>/dev/null | grep -oP "$SCORE"
}

# Prints the seconds of a profiled and a timed run.
our_seconds() {
	rm -rf out
	"$SHUMAI" -o out --profile-runs 1 --score "$SCORE" --lower-is-better "$@" 2>/dev/null &&
		jq -r '[.bench_results[0].runs[].result] | @tsv' out/*.json
}

# The median of one column of ./rounds over the mean of the runs alone before and after it.
median_ratio() {
	awk -v column="$1" 'NF == 5 { print 2 * $column / ($1 + $4) }' rounds | sort -g |
		awk '{ ratio[NR] = $1 } END { if (NR) print (ratio[int((NR + 1) / 2)] + ratio[int(NR / 2) + 1]) / 2 }'
}

# against_alone NAME AT_MOST COMMAND...
against_alone() {
	local name=$1 most=$2 round
	shift 2
	[[ $name =~ ${PROGRAMS:-.} ]] || return 0
	for ((round = 0; round < ROUNDS; round++)); do
		echo "$(own_seconds "$@") $(our_seconds "$@") $(own_seconds "$@")" \
			"$(own_seconds perf record -q -F 997 --call-graph dwarf -N -B -o perf.data -- "$@")"
		rm -f perf.data
	done >rounds
	verdict "$name: a timed run, against the program alone" "$(median_ratio 3)" 1 "times alone" "$most"
	verdict "$name: a profiled run, against perf record" "$(median_ratio 2)" "$(median_ratio 5)" "times alone" 1
}

against_alone "sysbench cpu" 1.01 sysbench cpu --threads=2 --time=0 --events=$((40 * PERCENT)) run
OMP_NUM_THREADS=2 against_alone PageRank 1.01 ./page_rank $((10 * PERCENT))
against_alone "sysbench threads" 1.01 sysbench threads --threads=2 --time=0 --events=$((50 * PERCENT)) run
against_alone Redis 1.01 bash redis $((2000 * PERCENT))
against_alone "brief threads" 1.03 ./thread_pairs $((100 * PERCENT))
against_alone "brief processes" 1.03 bash processes $((6 * PERCENT))
