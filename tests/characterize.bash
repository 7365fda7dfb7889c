# What the tests of the Valgrind tool share.

setup() {
	enter_scratch
	needs valgrind
	[[ -d $BUILD/valgrind ]] || skip "the Valgrind tool was not built"
	export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
}

# characterize ARGUMENT...: as `measure`.
characterize() {
	rm -rf out
	local status=0
	${PREFIX[@]+"${PREFIX[@]}"} "$SHUMAI" characterize -o out "$@" >stdout 2>stderr || status=$?
	cat stderr >&2
	return "$status"
}

# found FILTER: a jq filter on the first thread count's characterization.
found() {
	point ".characterization | $1"
}

# finds FILTER: fails, showing the figures, unless that filter gives true.
finds() {
	[[ $(found "$1") == true ]] && return
	echo "does not hold: $1" >&2
	found 'del(.miss_ratio_curve, .reuse_distance, .threads, .processes) | tojson' >&2
	return 1
}
