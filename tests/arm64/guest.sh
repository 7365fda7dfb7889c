#!/usr/bin/env bash
# guest.sh [OPTION...] COMMAND [ARGUMENT...]: runs one command in a fresh arm64 guest, after
# `make arm64`, and passes on its two streams and its status. shumai-exec and BusyBox are on the PATH.
#   --share FOLDER     the command runs in a copy of it, which is copied back afterwards
#   --user             as an unprivileged user
#   --sysctl KEY=VALUE
#   --boot WORD        for the kernel's command line, such as maxcpus=2
#   --kernel KERNEL    "newest" of those that apt offers, or a file; else the release's default
#   --cpus N           more than one makes counts inexact
#   --memory MIB       1024 by default
#   --no-pmu
#   --fast             at full speed, without the instruction counter
#   --add PATH         another file or folder of the sysroot, with the libraries that it needs
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
product=${BUILD:-$here/../../build}/arm64
sysroot=$product/sysroot
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root

share='' user=root kernel=$sysroot/kernel cpus=1 memory=1024 pmu=on boot_words='' clock=(-icount shift=1)
added=(/bin/busybox /lib/aarch64-linux-gnu/{libpfm.so.4,libgcc_s.so.1})
while [[ ${1:-} == --* ]]; do
	case $1 in
	--share) share=$2 && shift ;;
	--user) user=nobody ;;
	--sysctl) boot_words+=" sysctl.$2" && shift ;;
	--boot) boot_words+=" $2" && shift ;;
	--kernel) kernel=${2/#newest/$sysroot/kernel-newest} && shift ;;
	--memory) memory=$2 && shift ;;
	--cpus) cpus=$2 && shift ;;
	--no-pmu) pmu=off ;;
	--fast) clock=() ;;
	--add) added+=("$2") && shift ;;
	*) echo "guest.sh: unknown option $1" >&2 && exit 125 ;;
	esac
	shift
done
# An idle guest with one CPU skips ahead to its next timer, so its clock never follows the host's.
((cpus > 1 || ! ${#clock[@]})) || clock[1]+=,sleep=off
if [[ $# == 0 || ! -x $product/shumai-exec ]]; then
	echo "guest.sh: needs a command, and \`make arm64\` first" >&2
	exit 125
fi

# add_libraries FILE...: copies what the files need, and what that needs, from the sysroot.
add_libraries() {
	local name
	for name in $(readelf -d "$@" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		[[ ! -e $root/lib/$name && -e $sysroot/lib/aarch64-linux-gnu/$name ]] || continue
		cp "$sysroot/lib/aarch64-linux-gnu/$name" "$root/lib"
		add_libraries "$root/lib/$name"
	done
}

assemble_root() {
	mkdir -p "$root"/{bin,dev,etc,lib,proc,product,share,sys,tmp}
	local path files
	for path in "${added[@]}"; do
		(cd "$sysroot" && cp -rL --parents "./$path" "$root")
	done
	find "$product" -mindepth 1 -maxdepth 1 ! -name 'sysroot*' ! -name '*obj' ! -name generated \
		! -name '*.a' ! -name unit -exec cp -r -t "$root/product" {} +
	[[ -z $share ]] || cp -a "$share/." "$root/share"
	mapfile -t files < <(find "$root" -type f)
	add_libraries "${files[@]}"
	cp "$here/init.sh" "$root/init"
	printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nobody:x:65534: >"$root/etc/group"
	echo "$user" >"$root/etc/user"
	echo "exec ${*@Q}" >"$root/etc/command"
	chmod -R a+rX "$root"
}

assemble_root "$@"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$scratch/initrd"
timeout --foreground "${GUEST_TIMEOUT:-150}" qemu-system-aarch64 -M virt,gic-version=$((cpus > 8 ? 3 : 2)) \
	-accel tcg -cpu "neoverse-n1,pmu=$pmu" \
	${clock[@]+"${clock[@]}"} -smp "$cpus" -m "$memory" -nic none -display none -monitor none -no-reboot \
	-serial "file:$scratch/console" -kernel "$kernel" -initrd "$scratch/initrd" \
	-append "console=ttyAMA0 quiet panic=-1 cryptomgr.notests$boot_words" </dev/null || true

mkdir "$scratch/back"
if ! tr -d '\r' <"$scratch/console" | sed -n '/^BEGIN$/,/^END$/{//!p}' | base64 -d |
	tar -x -C "$scratch/back" -m --no-same-owner 2>/dev/null || [[ ! -s $scratch/back/status ]]; then
	echo "guest.sh: the guest did not finish; its console ends with:" >&2
	tail -n 30 "$scratch/console" >&2
	exit 125
fi
[[ -z $share || ! -d $scratch/back/share ]] || cp -r "$scratch/back/share/." "$share"
cat "$scratch/back/stdout"
cat "$scratch/back/stderr" >&2
exit "$(<"$scratch/back/status")"
