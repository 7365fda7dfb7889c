#!/usr/bin/env bash
# Usage: pack.sh TREE PROGRAMS ARCHIVE
# Makes the tree that `make install` wrote independent of this machine, and packs it. PROGRAMS is
# the folder of what link.sh linked.
set -euo pipefail
umask 022
here=$(dirname "$0")
# shellcheck source=packaging/dist/glibc.sh
source "$here/glibc.sh"
read -ra compiler <<<"${CC:-cc}"
tree=$1 programs=$2 archive=$3
private=$tree/lib/shumai-exec doc=$tree/share/doc/shumai-exec
# The files of other packages that went into the archive. toml++ is compiled from its headers.
mapfile -t borrowed < <(grep '^/.*/lib[^/]*\.a$' "$programs/shumai-exec.inputs" | grep -v libshumai | sort -u)
borrowed+=(/usr/include/toml++/toml.h)

fail() {
	echo "make dist: $*" >&2
	exit 1
}

add_library() {
	local file
	file=$("${compiler[@]}" -print-file-name="$1")
	install -D -m 644 "$file" "$private/libraries/$1"
	borrowed+=("$file")
}

# libpfm is loaded when an event's name needs it. libcurl and libdebuginfod stay the system's, for
# its certificates and its security updates.
add_libraries() {
	local name pfm
	for name in $(objdump -p "$programs/shumai-exec" | awk '$1 == "NEEDED" { print $2 }'); do
		[[ $name =~ ^(lib(c|m|dl|rt|util|pthread)|ld-linux.*)\.so ]] || add_library "$name"
	done
	pfm=$("${compiler[@]}" -print-file-name=libpfm.so.4)
	if [[ -e $pfm && -z $(too_new "$pfm") ]]; then
		add_library libpfm.so.4
	else
		echo "Leaving out libpfm: this machine has none that loads into glibc 2.28."
	fi
}

add_valgrind() {
	local link file
	install -m 755 "$programs/valgrind" "$private/valgrind/valgrind"
	for link in "$private"/valgrind/vgpreload_core-*; do
		file=$(realpath "$link")
		cp --remove-destination "$file" "$link"
		borrowed+=("$file")
	done
	strip --strip-debug "$private"/valgrind/shumai-*
}

check_versions() {
	local file missing
	while IFS= read -r file; do
		missing=$(too_new "$file")
		[[ -z $missing ]] || fail "$file needs what glibc 2.28 lacks: $missing"
	done < <(find "$tree/bin" "$private" -type f)
}

# dpkg knows some files by their path from before /lib became a link to /usr/lib.
package_of() {
	local file
	file=$(realpath "$1")
	{ dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}" 2>/dev/null; } |
		sed -n '1s/: .*//p'
}

add_notices() {
	local file package
	install -D -m 644 -t "$doc/licenses" /usr/share/common-licenses/{GPL-[23],LGPL-{2,2.1,3},Apache-2.0}
	cp "$here/NOTICE" "$doc/NOTICE"
	for file in "${borrowed[@]}"; do
		if package=$(package_of "$file"); then
			install -m 644 "/usr/share/doc/${package%:*}/copyright" "$doc/licenses/${package%:*}"
			dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "$package"
		else
			echo "$(basename "$file"), from no package"
		fi
	done | sort -u >>"$doc/NOTICE"
	sed -n 's/^PRETTY_NAME="\(.*\)"/\nBuilt on \1./p' /etc/os-release >>"$doc/NOTICE"
}

pack() {
	tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
		${SOURCE_DATE_EPOCH:+"--mtime=@$SOURCE_DATE_EPOCH"} --file "$@"
}

command -v dpkg-query >/dev/null || fail "it needs Debian or Ubuntu, to find the libraries' licences"
install -m 755 "$programs/shumai-exec" "$tree/bin/shumai-exec"
add_libraries
[[ ! -d $private/valgrind ]] || add_valgrind
check_versions
add_notices
pack "$doc/source.tar.gz" --transform 's,^,source/,S' Makefile LICENSE README.md CHANGELOG.md \
	characterizer docs examples flamegraph launcher mk packaging preload scripts symbolizer tests
pack "$archive" --directory "$(dirname "$tree")" "$(basename "$tree")"
echo "Wrote $archive"
