#!/usr/bin/env bash
# Runs the tests of this folder, after `make arm64`, and ends with the totals.
set -uo pipefail
bats --tap --timing --print-output-on-failure "$(dirname "$0")"/*.bats </dev/null | awk '
	/^ok /     { passed++ }
	/^not ok / { failed++ }
	{ print; fflush() }
	END { printf "%d passed, %d failed\n", passed, failed; exit failed || !passed }'
