#!/usr/bin/env bash
# Usage: debian-root.sh possible                 says why not, and fails, if no root can be made here
#        debian-root.sh create ROOT SUITE        makes a minimal Debian system in the folder ROOT
#        debian-root.sh run ROOT [-b FOLDER[:PLACE]]... SCRIPT
# `run` gives SCRIPT to bash inside ROOT. -b shows a folder of this machine there, at PLACE or under
# its own path. The mounts, and any process that SCRIPT leaves, end with it.
# It needs root and debootstrap. MIRROR names another Debian mirror than debootstrap's.
set -euo pipefail

fail() {
	echo "debian-root.sh: $*" >&2
	exit 1
}

isolated=(unshare --mount --pid --fork --kill-child)

possible() {
	((EUID == 0)) || fail "only root can make a Debian root"
	command -v debootstrap >/dev/null || fail "debootstrap is not installed"
	"${isolated[@]}" mount -t proc proc /proc 2>/dev/null ||
		fail "this machine allows no new mount and PID namespaces"
}

create() {
	local root=$1 suite=$2 log
	possible
	# A root is thrown away after a crash, so dpkg need not wait for the disk.
	mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
	log=$("${isolated[@]}" --mount-proc debootstrap --variant=minbase "$suite" "$root" ${MIRROR:+"$MIRROR"} 2>&1) ||
		fail "debootstrap failed: $(tail <<<"$log")"
	cp /etc/hosts "$root/etc/"
	# Packages must not start their servers: the root shares this machine's network.
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
}

# The part of `run` that is inside the new namespaces.
enter() {
	local root=$1
	shift
	mount --bind "$root" "$root"
	mount -t proc proc "$root/proc"
	mount --rbind /sys "$root/sys"
	mount --rbind /dev "$root/dev"
	while [[ $1 == -b ]]; do
		mkdir -p "$root/${2#*:}"
		mount --bind "${2%%:*}" "$root/${2#*:}"
		shift 2
	done
	# Not chroot: the kernel refuses user namespaces inside one, and some tests need them.
	cd "$root"
	pivot_root . .
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
		DEBIAN_FRONTEND=noninteractive bash -ec "umount --lazy .; cd /; $1"
}

case ${1-}:$# in
possible:1) possible ;;
create:3) create "$2" "$3" ;;
run:[3-9] | run:??) exec "${isolated[@]}" bash -ec "$(declare -f enter); enter \"\$@\"" - "${@:2}" </dev/null ;;
*) fail "usage: possible | create ROOT SUITE | run ROOT [-b FOLDER[:PLACE]]... SCRIPT" ;;
esac
