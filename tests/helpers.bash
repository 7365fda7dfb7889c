# What every end-to-end test shares.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export BUILD=${BUILD:-$ROOT/build}
export SHUMAI=$BUILD/shumai-exec
export TARGETS=$ROOT/tests/targets
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}

# Every test starts in an empty folder that an unprivileged user can write to.
enter_scratch() {
	chmod a+x "$BATS_RUN_TMPDIR"
	chmod 777 "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
}

setup() {
	enter_scratch
}

stolen_ticks() {
	local steal
	read -r _ _ _ _ _ _ _ _ steal _ </proc/stat
	echo "$steal"
}
STOLEN_BEFORE=$(stolen_ticks)

# A file that starts processes defines its own.
clean_up() {
	:
}

# A hypervisor that stops a CPU for tens of milliseconds spoils any short measurement. So a test
# that fails after such a stop is run again, twice at most, and the output says so.
teardown() {
	local stolen=$(($(stolen_ticks) - STOLEN_BEFORE))
	if [[ -z ${BATS_TEST_COMPLETED:-} ]] && ((stolen >= 3)); then
		echo "# \"$BATS_TEST_DESCRIPTION\" failed while the hypervisor stole $stolen ticks" >&3
		export BATS_TEST_RETRIES=2
	fi
	clean_up
}

# needs PROGRAM...: skips the test unless all are installed.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

is_sanitized() {
	grep -qa __asan_init "$SHUMAI"
}

# eventually COMMAND...: waits up to a minute for it to succeed.
eventually() {
	for _ in {1..1200}; do
		"$@" && return
		sleep 0.05
	done
	return 1
}

# has_ended PID: a zombie has, too.
has_ended() {
	[[ ! -e /proc/$1 || $(awk '{ print $3 }' "/proc/$1/stat" 2>/dev/null) == Z ]]
}

# build SOURCE [FLAG...]: compiles tests/targets/SOURCE, once per suite, and prints the program's
# path. TARGET_CC names another compiler.
build() {
	local source=$1 compiler=${TARGET_CC:-gcc} folder program
	shift
	[[ $source == *.cpp && -z ${TARGET_CC:-} ]] && compiler=g++
	folder=$BATS_RUN_TMPDIR/built/$(cksum <<<"$compiler $source $*" | cut -d' ' -f1)
	program=$folder/$(basename "${source%.*}")
	if [[ ! -e $program ]]; then
		mkdir -p "$folder"
		"$compiler" -O2 -pthread -D_GNU_SOURCE -I"$ROOT/preload" -I"$TARGETS" \
			"$TARGETS/$source" -o "$program" "$@" >&2 || return
	fi
	echo "$program"
}

# measure ARGUMENT...: runs shumai-exec into ./out; its two streams go to ./stdout and ./stderr.
# The words of the array PREFIX, if set, run it.
measure() {
	rm -rf out
	local status=0
	${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" -o out "$@" >stdout 2>stderr || status=$?
	cat stderr >&2
	return "$status"
}

# on_loopback ARGUMENT...: Open MPI's mpirun, with all ranks on this machine.
# From Open MPI 5, mpirun refuses loopback for its own messages where there is another interface.
# With all ranks on one machine it sends none.
on_loopback() {
	local interface=()
	[[ $(mpirun --version) != *') '[1-4].* ]] || interface=(--mca oob_tcp_if_include lo)
	mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca pml ob1 \
		"${interface[@]}" --mca mpi_yield_when_idle 1 "$@"
}

# library NAME: the path of an installed shared library.
library() {
	/sbin/ldconfig -p | awk -v name="$1" '$1 == name { print $NF; found = 1; exit } END { exit !found }'
}

# Makes `measure` run without privileges.
drop_privileges() {
	((EUID == 0)) || return 0
	PREFIX=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	# A checkout in root's home is out of that user's reach.
	local copy=$BATS_RUN_TMPDIR/product
	"${PREFIX[@]}" test -r "$BUILD/libshumai-preload.so" && return
	if [[ ! -d $copy ]]; then
		mkdir "$copy"
		cp -a "$SHUMAI" "$BUILD"/libshumai-preload*.so "$copy"
		[[ ! -d $BUILD/valgrind ]] || cp -a "$BUILD/valgrind" "$copy"
	fi
	SHUMAI=$copy/shumai-exec
}

# Makes `measure` run on one CPU.
use_one_cpu() {
	needs taskset
	PREFIX=(taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')")
}

# In jq, `null < 1` is true, `null + 1` is 1, and `all` holds for an empty list, so a check would
# pass on a missing figure. These definitions, put before a filter, make each of those an error.
# jq compiles its operators to calls of _less, _plus and so on.
# shellcheck disable=SC2016 # jq's variables
STRICT_JQ='
	def figure: if type == "number" then . else error("\(tojson) is no number") end;
	def present: if . == null or . == [] then error("a figure is missing") else . end;
	def below($a; $b): ($a | figure) < ($b | figure);
	def sum($a; $b): ($a | present) + ($b | present);
	def each(f): present | all(f);
	def _less($a; $b): below($a; $b);
	def _greater($a; $b): below($b; $a);
	def _lesseq($a; $b): below($b; $a) | not;
	def _greatereq($a; $b): below($a; $b) | not;
	def _plus($a; $b): sum($a; $b);
	def all(f): each(f);
	def all: each(.);'

# result FILTER, point FILTER: a jq filter on the first result in ./out, or on its first thread count.
result() {
	local files=(out/*.json)
	jq -r "$STRICT_JQ $1" "${files[0]}"
}

point() {
	result ".bench_results[0] | $1"
}

# printed NAME: the number that the target printed as NAME=NUMBER.
printed() {
	grep -oE "\b$1=[0-9.e+-]+" stdout | tail -n 1 | cut -d= -f2
}

# weight [PATTERN [FILE]]: the samples whose stack, without kernel frames, matches the pattern.
weight() {
	PATTERN=${1:-} awk '{
		count = $NF; sub(/ [^ ]*$/, ""); gsub(/(^|;)[^;]*_\[k\]/, "")
		if ($0 != "" && $0 ~ ENVIRON["PATTERN"]) sum += count
	} END { print sum + 0 }' "${2:-out/$(point .profile.folded)}"
}

# satisfies FILTER [JQ_ARGUMENT...]: fails unless the filter gives true, and nothing else. `jq -e`
# would pass on an empty input, and looks only at the last output.
satisfies() {
	[[ $(jq "$STRICT_JQ $1" "${@:2}" 2>&1) == true ]] || { echo "does not hold: $1" >&2 && return 1; }
}

# holds EXPRESSION: the same for an expression with the figures written into it. A missing one
# fails: it shows as null, or as nothing before a minus, which jq would take for a sign.
holds() {
	local missing='(^|[^[:alnum:]_"])null|(^|[(<>=*/+]|and|or) +- '
	[[ ! $1 =~ $missing ]] || { echo "a figure is missing: $1" >&2 && return 1; }
	satisfies "$1" -n
}

# near VALUE EXPECTED TOLERANCE: the tolerance is a share of the expected value.
near() {
	holds "(($1) - ($2) | fabs) <= $3 * ($2 | fabs)"
}

# deny_perf [ERRNO]: makes `measure` run where perf_event_open fails, as in a container.
deny_perf() {
	PREFIX+=("$(build refuse_call.c)" perf_event_open "${1:-1}")
}

# The same for ptrace, which LeakSanitizer needs too when the launcher is built with it.
deny_ptrace() {
	PREFIX+=(env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0" "$(build refuse_call.c)" ptrace 1)
}

# Skips the test unless this user may sample with perf_event.
needs_perf() {
	${PREFIX[@]+"${PREFIX[@]}"} "$(build allowed.c)" perf_event || skip "perf_event is denied to this user"
}

# scoped INSIDE OUTSIDE [LEAST]: enough samples match the one pattern, and next to none the other.
scoped() {
	holds "$(weight "$1") >= ${3:-30}"
	holds "$(weight "$2") <= 1 + 0.03 * $(weight)"
}
