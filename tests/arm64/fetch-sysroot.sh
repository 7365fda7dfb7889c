#!/usr/bin/env bash
# fetch-sysroot.sh FOLDER: unpacks the arm64 builds of our libraries, BusyBox and two kernels there,
# unless it holds them already.
# apt works on a state of its own: it needs no privileges and leaves the system's untouched.
set -euo pipefail
sysroot=$(realpath -m "$1")
state=$sysroot.apt

apt() {
	"apt-$1" -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDebug::NoLocking=1 \
		-oAPT::Sandbox::User="$(id -un)" -oDir::State::Lists="$state/lists" \
		-oDir::State::status="$state/status" -oDir::Cache="$state/cache" "${@:2}"
}

# What the build needs on arm64, less the tools that run on the host.
libraries() {
	awk '$1 == "build" { for (i = 2; i <= NF; i++) print $i }' "$(dirname "$0")/../../scripts/packages.txt" |
		sed -n 's/:arm64$//; /:/d; /-dev$/p; /^valgrind$/p'
}

# Debian's small kernel, or Ubuntu's.
default_kernel() {
	apt cache depends linux-image-cloud-arm64 linux-image-virtual 2>/dev/null |
		awk '$1 == "Depends:" && $2 ~ /^linux-image-[0-9]/ && !found++ { print $2 }'
}

newest_kernel() {
	apt cache pkgnames linux-image- | grep -E '^linux-image-[0-9]+\.[0-9]+\.[0-9].*-(cloud-arm64|generic)$' |
		sort -V | tail -n 1
}

# fetch_kernel PACKAGE FILE
fetch_kernel() {
	(cd "$state" && apt get -qq download "$1")
	dpkg-deb --fsys-tarfile "$state/$1"_*.deb | tar -xO --wildcards '*/vmlinuz*' >"$2"
}

mapfile -t packages < <(libraries)
[[ -f $sysroot/kernel-newest && -f $sysroot/packages && $(<"$sysroot/packages") == "${packages[*]}" ]] && exit

mkdir -p "$state"/{lists,cache/archives}/partial
: >"$state/status"
apt get -qq update
if ! apt cache show busybox >/dev/null 2>&1; then
	echo "apt's sources offer no arm64 packages" >&2
	exit 1
fi
apt get -qq autoclean
apt get -qq install --download-only --no-install-recommends "${packages[@]}" libstdc++6 busybox
rm -rf "$sysroot" "$state"/*.deb

# Packages put libraries in either place.
mkdir -p "$sysroot"/usr/{bin,lib,sbin}
ln -s usr/bin usr/lib usr/sbin "$sysroot"
for package in "$state"/cache/archives/*.deb; do
	# The cross compiler brings its own C library, and two sets of headers do not mix.
	[[ ${package##*/} == libc6-dev_* || ${package##*/} == linux-libc-dev_* ]] && continue
	dpkg-deb --fsys-tarfile "$package" |
		tar -x -C "$sysroot" --keep-directory-symlink --exclude=./usr/share/{doc,locale,man}
done
fetch_kernel "$(default_kernel)" "$sysroot/kernel"
fetch_kernel "$(newest_kernel)" "$sysroot/kernel-newest"
find "$sysroot" -type l -lname '/*' | while read -r link; do
	ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
echo "${packages[*]}" >"$sysroot/packages"
