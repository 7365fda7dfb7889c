#!/usr/bin/env bash
# Usage: try-clean-install.sh [SUITE [MIRROR]]
# Proves that no package is missing from packages.txt or from the .deb: in fresh Debian roots it
# runs the README's two commands, `make install` and the package on the committed tree.
# It needs root, debootstrap and about 5 GB in TMPDIR.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
suite=${1:-trixie}
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"

step() {
	echo "==== $*"
}

# inside ROOT SCRIPT
inside() {
	"$checkout/scripts/debian-root.sh" run "$work/$1" "$2"
}

# The main job, away from any checkout.
# shellcheck disable=SC2016
main_job='cd /tmp
	shumai-exec -o "$out" -t 1,2 -r 1 /root/hash_table sharded {threads} 0.2
	shumai-exec export "$out" -t 2 | grep -c count_key
	shumai-exec characterize -o "$out-characterized" true'

step "bootstrap $suite"
MIRROR=${2-} "$checkout/scripts/debian-root.sh" create "$work/source" "$suite"
cp -a "$work/source" "$work/package"
git clone --quiet --no-hardlinks "$checkout" "$work/source/root/shumai-exec"

step "make example"
inside source 'apt-get -qq update && apt-get -qq install --no-install-recommends make'
inside source 'cd ~/shumai-exec && make example'

step "make install"
inside source 'cd ~/shumai-exec && make -s install && cp build/examples/hash_table ~'
inside source "mv ~/shumai-exec ~/away; out=installed; $main_job; mv ~/away ~/shumai-exec"

step "the package"
inside source 'cd ~/shumai-exec && make uninstall && scripts/install-packages.sh deb && make -s deb'
cp "$work"/source/root/{hash_table,shumai-exec/build/shumai-exec_*.deb} "$work/package/root/"
inside package "apt-get -qq update && apt-get -qq install ~/shumai-exec_*.deb; out=packaged; $main_job"

step "make check"
inside source 'cd ~/shumai-exec && make check'
step "all of it worked"
