#!/usr/bin/env bash
# Runs the README's example on the committed tree in a fresh root of the newest Debian, and those
# tests that depend most on the releases of the compiler, the C library and Valgrind.
# Where no root can be made, it says why and succeeds.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
debian_root=$checkout/scripts/debian-root.sh
suite=trixie

if ! reason=$("$debian_root" possible 2>&1); then
	echo "skipped: the build on Debian $suite: ${reason#*: }"
	exit
fi
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

"$debian_root" create "$root" "$suite"
mkdir "$root/src"
git -C "$checkout" archive HEAD | tar -x -C "$root/src"
# The example comes before the tests' packages, which could hide one that the build forgot.
"$debian_root" run "$root" 'cd /src
	apt-get -qq update && apt-get -qq install --no-install-recommends make >/dev/null
	make example WERROR=-Werror
	test -d build/valgrind
	scripts/install-packages.sh smoke >/dev/null
	tests/run tests/{characterize_runs,windows,requirements}.bats'
