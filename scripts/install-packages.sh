#!/usr/bin/env bash
# Usage: install-packages.sh PURPOSE...
# Installs those packages of packages.txt that the purposes need and this machine lacks.
set -euo pipefail
list=$(dirname "$0")/packages.txt

fail() {
	echo "install-packages.sh: $*" >&2
	exit 1
}

# The packages of one purpose, for this architecture.
packages_for() {
	local purpose names name
	while read -r purpose names; do
		[[ $purpose == "$1" ]] || continue
		for name in $names; do
			[[ $name == *:* && ${name#*:} != "$architecture" ]] || echo "${name%:*}"
		done
	done <"$list"
}

# from_conda_forge FOLDER PACKAGE: installs it in build/FOLDER, if there is a micromamba.
from_conda_forge() {
	local prefix
	prefix=$(realpath -m "$(dirname "$0")/../build/$1")
	[[ ! -e $prefix/installed ]] && command -v micromamba >/dev/null || return 0
	echo "Installing $2 from conda-forge into $prefix" >&2
	rm -rf "$prefix"
	timeout 300 micromamba create --quiet --yes --prefix "$prefix" --override-channels \
		--channel conda-forge "$2" >&2 && touch "$prefix/installed" && return
	rm -rf "$prefix"
	echo "$2 is not to be had here, so the tests that need it will skip" >&2
}

# Debian 12's Python is too old to name its functions, and its glibc too new to show what old ones do.
install_other_releases() {
	from_conda_forge python python=3.13
	[[ $architecture == amd64 ]] || return 0
	# These two have faults that the agent must spare the program.
	from_conda_forge python-3.12.3 python=3.12.3
	from_conda_forge python-3.13.12 python=3.13.12
	from_conda_forge glibc-2.17 sysroot_linux-64=2.17
	from_conda_forge glibc-2.28 sysroot_linux-64=2.28
}

(($#)) || fail "name a purpose from $list, such as build"
command -v apt-get >/dev/null ||
	fail "this is not Debian or Ubuntu: install your system's equivalents of $list, then run make"
architecture=$(dpkg --print-architecture)

# With the names that they provide: releases rename packages, and keep the old name that way.
# shellcheck disable=SC2016 # dpkg's own variables
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides} \n' |
	sed -n 's/^installed / /p' | tr ',\n' '  ')

missing=()
for purpose; do
	grep -q "^${purpose}[[:space:]]" "$list" || fail "$list has no purpose \"$purpose\""
	[[ $purpose != test ]] || install_other_releases
	for name in $(packages_for "$purpose"); do
		[[ "$installed ${missing[*]} " == *" $name "* ]] || missing+=("$name")
	done
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
if ((EUID != 0)); then
	command -v sudo >/dev/null || fail "there is no sudo: run this as root"
	apt=(sudo "${apt[@]}")
fi
# One unreachable third-party source fails the update, although the others were read.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" && exit

unknown=()
for name in "${missing[@]}"; do
	[[ $(apt-cache showpkg "$name" 2>/dev/null) ]] || unknown+=("$name")
done
((${#unknown[@]})) || fail "apt could not install them"
fail "apt knows no ${unknown[*]}. The oldest releases that have every package are Debian 12 and" \
	"Ubuntu 24.04 (with universe). On an older one, use the archive of \`make dist\`; see docs/install.md"
