# What every benchmark script shares. The script runs in an empty folder and fails if a target is missed.
set -u
export LC_ALL=C
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export BUILD=${BUILD:-$ROOT/build}
export SHUMAI=$BUILD/shumai-exec
SCRATCH=$(mktemp -d)
finish_benchmark() {
	local status=$?
	[[ ! -e $SCRATCH/missed ]] || status=1
	rm -rf "$SCRATCH"
	exit "$status"
}
trap finish_benchmark EXIT
cd "$SCRATCH" || exit

# needs PROGRAM...: ends the script, with the reason, unless all are installed.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null && continue
		echo "skip  $(basename "$0" .sh): $program is not installed"
		exit 0
	done
}

# build SOURCE OUTPUT [FLAG...]: compiles tests/targets/SOURCE.
build() {
	local compiler=gcc
	[[ $1 == *.cpp ]] && compiler=g++
	"$compiler" -O2 -pthread -D_GNU_SOURCE -I"$ROOT/preload" "$ROOT/tests/targets/$1" -o "$2" "${@:3}"
}

# seconds COMMAND...: its wall time; its output is thrown away, and so is ./out beforehand.
seconds() {
	rm -rf out
	local start=$EPOCHREALTIME
	"$@" >/dev/null 2>&1 || { echo "MISS  failed: $*" >&2 && touch "$SCRATCH/missed"; }
	jq -n "$EPOCHREALTIME - $start"
}

# least N COMMAND...: the smallest of the numbers that N runs of the command print. Both sides of a
# verdict take the same N.
least() {
	local round
	for ((round = 0; round < $1; round++)); do "${@:2}"; done | sort -g | head -n 1
}

# verdict WHAT OURS PEER UNIT AT_MOST: our figure must be at most AT_MOST times the peer's.
verdict() {
	awk -v what="$1" -v ours="$2" -v peer="$3" -v unit="$4" -v due="$5" 'BEGIN {
		holds = ours ~ /^-?[0-9.]/ && peer ~ /^[0-9.]/ && peer > 0 && ours <= due * peer
		printf "%s  %s: %.4g against %.4g %s, ratio %.3g (at most %g)\n", holds ? "ok  " : "MISS",
			what, ours, peer, unit, (peer > 0 ? ours / peer : 0), due
		exit !holds
	}' || touch "$SCRATCH/missed"
}
