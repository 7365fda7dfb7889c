# What the tests of stacks and of names share.
load helpers

# The CPU profile of the last `measure`.
folded() {
	echo out/*.files/cpu.folded
}

# mostly PATTERN [SHARE]: at least this share of the samples, 95% by default, matches the pattern.
mostly() {
	local all matching folded
	folded=$(folded)
	all=$(weight '' "$folded") matching=$(weight "$1" "$folded")
	holds "$all >= 50 and $matching >= ${2:-0.95} * $all" || {
		awk '{ print $NF, substr($0, 1, 500) }' "$folded" | sort -rn | head -n 5
		return 1
	}
}

# never PATTERN: no sample matches.
never() {
	holds "$(weight '' "$(folded)") >= 50 and $(weight "$1" "$(folded)") == 0"
}

# rooted: at least 99% of the samples reach the root of their stack.
rooted() {
	local all
	all=$(weight '' "$(folded)")
	holds "$all >= 100 and $(weight '^\[truncated\]' "$(folded)") <= 0.01 * $all"
}

# warned PATTERN: a warning of the result matches.
warned() {
	result '.warnings[]' | grep -E "$1"
}
