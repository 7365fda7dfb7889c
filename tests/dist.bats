#!/usr/bin/env bats
# The archive of `make dist`.
load helpers

obstacle() {
	command -v dpkg-query >/dev/null || echo "\`make dist\` needs Debian or Ubuntu"
	[[ -e $(cc -print-file-name=libbz2.a) ]] || echo "libbz2-dev is not installed"
	! is_sanitized || echo "a sanitized build is not packed"
}

# Bats 1.8 takes a skip in here for a failure.
setup_file() {
	OBSTACLE=$(obstacle | head -n 1)
	export OBSTACLE
	[[ -z $OBSTACLE ]] || return 0
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$BUILD" --assume-old=all DIST_FOLDER="$BATS_FILE_TMPDIR" dist
	mkdir "$BATS_FILE_TMPDIR/any where"
	tar -xf "$BATS_FILE_TMPDIR"/shumai-exec-*-"$(uname -m)".tar.gz -C "$BATS_FILE_TMPDIR/any where"
	TREE=$(echo "$BATS_FILE_TMPDIR/any where"/shumai-exec-*)
	export TREE
}

setup() {
	[[ -z $OBSTACLE ]] || skip "$OBSTACLE"
	enter_scratch
	SHUMAI=$TREE/bin/shumai-exec
}

@test "no file of the archive needs more than glibc 2.28, or a library from outside" {
	find "$TREE/bin" "$TREE/lib/shumai-exec" -type f -exec readelf --wide -d -V {} + >headers
	[[ $( (grep -oE 'GLIBC_[^ )]+' headers && echo GLIBC_2.28) | sort -V | tail -n 1) == GLIBC_2.28 ]]
	run ! grep -E 'RELR|GLIBCXX' headers
	while read -r name; do
		[[ $name =~ ^(lib(c|m|dl|rt|util|pthread)|ld-linux.*)\.so || -f $TREE/lib/shumai-exec/libraries/$name ]]
	done < <(sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' headers)
	[[ -z $(find "$TREE" -type l -lname '/*') ]]
}

@test "glibc 2.28 itself resolves every symbol, and runs the constructors and exceptions" {
	local old
	old=$(echo "$ROOT"/build/glibc-2.28/*/sysroot/lib64)
	[[ -d $old ]] || skip "no glibc 2.28 is in build/: that takes micromamba, on x86-64"
	on_old=(env LD_BIND_NOW=1 "$old/ld-2.28.so" --library-path "$old")
	"${on_old[@]}" "$SHUMAI" completions bash | grep -q duration
	echo 'threads = [' >bad.toml
	run -125 "${on_old[@]}" "$SHUMAI" -c bad.toml true
	[[ $output == *bad.toml* ]]
}

@test "the archive measures, and gives a target the environment that the built program gives" {
	cp -a "$TREE" tree
	ln -s tree/bin/shumai-exec link
	SHUMAI=./link measure "$(build marked.c)" followers
	scoped ';wanted;' unwanted
	for program in ./link "$BUILD/shumai-exec"; do
		SHUMAI=$program measure env
		grep -E '^\w+=' stdout | grep -vE '^(_|SHUMAI\w*|LD_PRELOAD)=' >"from-${program##*/}"
	done
	diff from-link from-shumai-exec
}

@test "a module's LD_LIBRARY_PATH does not replace the archive's libraries" {
	mkdir module
	echo 'no library' >module/libcjson.so.1
	LD_LIBRARY_PATH=$PWD/module measure true
}

@test "the archive characterizes a program's child with no Valgrind on the PATH" {
	[[ -d $BUILD/valgrind ]] || skip "it was built without Valgrind"
	PATH=/nowhere "$SHUMAI" characterize -o out /bin/sh -c '/bin/true; /bin/true'
	holds "$(point .characterization.instructions) > 1000"
}

@test "the archive names its libraries' sources, and holds their licences and our source" {
	cd "$TREE/share/doc/shumai-exec"
	for source in glib2.0 elfutils nettle libiberty cjson tomlplusplus; do
		grep -q "^$source=[0-9]" NOTICE
	done
	[[ -s licenses/LGPL-2.1 && -s licenses/GPL-2 && -s licenses/libelf-dev ]]
	tar -xf source.tar.gz -C "$BATS_TEST_TMPDIR"
	MAKEFLAGS='' make -n -C "$BATS_TEST_TMPDIR/source" BUILD=build all >/dev/null
}

@test "an ordinary user runs a sweep from the archive in a minimal old Debian" {
	local bullseye=$ROOT/build/bullseye reason
	reason=$("$ROOT/scripts/debian-root.sh" possible 2>&1) || skip "${reason#*: }"
	[[ -d $bullseye ]] || skip "\`make check\` could not make a root of Debian 11"
	cp "$BATS_FILE_TMPDIR"/*.tar.gz archive.tar.gz
	cat >as-user <<-'END'
		cd /mnt && tar -xf archive.tar.gz && PATH=$(echo "$PWD"/shumai-exec-*/bin):$PATH
		shumai-exec -o out -t 1,2 -r 2 sh -c 'head -c 30000000 /dev/zero | sha256sum'
		[ ! -d shumai-exec-*/lib/shumai-exec/valgrind ] || shumai-exec characterize -o counted sh -c 'ls; ls'
	END
	"$ROOT/scripts/debian-root.sh" run "$bullseye" -b "$PWD:/mnt" \
		'setpriv --reuid 65534 --regid 65534 --clear-groups bash -e /mnt/as-user'
	[[ $(result '[.bench_results[] | .summary.count] | @csv') == 2,2 ]]
	holds "$(weight sha256sum) > 10"
	[[ -s out/report.html ]]
}
