#!/usr/bin/env bash
# Usage: run-sanitized.sh COMMAND...
# Fails if any process made a sanitizer's report, even one that a test expected to fail.
set -uo pipefail
reports=$(mktemp -d) || exit
trap 'rm -rf "$reports"' EXIT
chmod 1733 "$reports" # some tests run as another user

export G_SLICE=always-malloc LSAN_OPTIONS=print_suppressions=0
export ASAN_OPTIONS=log_path=$reports/asan UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1
"$@"
status=$?

# A switch of stacks draws notices, which are no reports.
notices="ASan doesn't fully support makecontext|ASan is ignoring requested __asan_handle_no_return"
notices+="|^False positive error reports may follow|^For details see "
mapfile -t found < <(grep -rlvE "$notices" "$reports")
if ((${#found[@]})); then
	head -n 60 "${found[@]:0:10}"
	echo "${#found[@]} sanitizer reports"
	exit 1
fi
exit "$status"
