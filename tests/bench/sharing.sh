#!/usr/bin/env bash
# What the search for contended cache lines adds to a profiled run. It runs in the launcher, so it
# slows a target that uses every CPU by its share of the time between two samples.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
verdict "decoding a new instruction and tracking its line, against the time between samples" \
	"$(least 5 "$BUILD/bench/sharing_cost")" "$(jq -n '1e6 / 997')" µs 0.02
