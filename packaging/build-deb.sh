#!/usr/bin/env bash
# Usage: build-deb.sh VERSION WORK OUTPUT
# Packs the tree that `make deb` installed in WORK/debian/shumai-exec into the folder OUTPUT.
set -euo pipefail
umask 022
packaging=$(cd "$(dirname "$0")" && pwd)
version=$1 output=$(cd "$3" && pwd) tree=debian/shumai-exec
doc=$tree/usr/share/doc/shumai-exec
cd "$2"

# The launcher finds the parts that run inside targets by their symbols, so those keep them.
strip --remove-section=.comment $tree/usr/bin/shumai-exec
gzip -9n $tree/usr/share/man/man1/shumai-exec.1
cat "$packaging/copyright" $doc/LICENSE >$doc/copyright
rm $doc/LICENSE

cp "$packaging/control" debian/control
cat >debian/changelog <<END
shumai-exec ($version) unstable; urgency=medium

  * Built with \`make deb\`.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
gzip -9nc debian/changelog >$doc/changelog.gz

# The tool holds the core of the Valgrind that it was built with, and loads that version's files.
valgrind=''
if [[ -d $tree/usr/lib/shumai-exec/valgrind ]]; then
	valgrind="valgrind (>= $(dpkg-query --show --showformat '${Version}' valgrind | sed 's/-[^-]*$//'))"
fi

mkdir $tree/DEBIAN
dpkg-shlibdeps $tree/usr/bin/shumai-exec $tree/usr/lib/shumai-exec/*.so
dpkg-gencontrol -P$tree -V"shumai:Valgrind=$valgrind"
(cd $tree && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
find $tree -type d -exec chmod 0755 {} +
dpkg-deb --root-owner-group --build $tree "$output"
