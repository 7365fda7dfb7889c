#!/usr/bin/env bats
# What the build does on a system that lacks something.
# shellcheck disable=SC2016 # backquotes in messages
load helpers

# make_here ARGUMENT...: builds into ./build, as a user's plain make would.
make_here() {
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$PWD/build" WERROR= "$@"
}

# Makes `all`, but for the program and its preloaded library, which take long.
make_optional_parts() {
	make_here --assume-old="$PWD/build/"{shumai-exec,libshumai-preload{,-origins,-heap}.so,requirements-met} all "$@"
}

# header NAME LINE...: hides the system's header of that name.
header() {
	mkdir -p "include/$(dirname "$1")"
	printf '%s\n' "${@:2}" >"include/$1"
}

# other_valgrind SED-SCRIPT: makes pkg-config describe the installed Valgrind, with that change.
other_valgrind() {
	[[ -d $BUILD/valgrind ]] || skip "the Valgrind tool was not built"
	installed=${installed:-$(pkg-config --variable=pcfiledir valgrind)}
	sed "$1" "$installed/valgrind.pc" >valgrind.pc
	export PKG_CONFIG_PATH=$PWD
}

# leaves_tool_out REASON [ARGUMENT...]: make succeeds with one line, and an earlier tool is gone.
leaves_tool_out() {
	mkdir -p build/valgrind
	run -0 make_optional_parts "${@:2}"
	[[ ${#lines[@]} == 1 && $output == 'Leaving out `characterize`: '*"$1"* && ! -e build/valgrind ]]
}

@test "each library that is too old is named before anything compiles, with the way out" {
	header toml++/impl/version.hpp '#define TOML_LIB_MAJOR 3' '#define TOML_LIB_MINOR 1'
	header Zydis/Zydis.h '#define ZYDIS_MAX_OPERAND_COUNT 10'
	header glib.h '#define GLIB_CHECK_VERSION(major, minor, micro) (minor <= 56)'
	run -2 make_here CPPFLAGS="-I$PWD/include"
	[[ $output == *'GLib is too old: it must be 2.68'*'toml++ is too old'*'make dist'* ]]
	[[ $(uname -m) != x86_64 || $output == *'Zydis is too old'* ]]
	[[ $output != *cJSON* && $output != *error:* && ! -e build/obj ]]
}

@test "a missing library or compiler is named" {
	run -2 make_here PKG_CONFIG=false
	[[ $output == *'GLib 2.68 or later is missing'* && $output != *toml++* ]]
	run -2 make_here CXX=absent++
	[[ $output == *'absent++ is missing'* && $output != *GLib* ]]
}

@test "a release that lacks a package is pointed to the archive" {
	needs dpkg-query apt-cache
	mkdir bin
	cp "$ROOT/scripts/install-packages.sh" .
	echo 'build bash libabsent-dev' >packages.txt
	printf '#!/bin/sh\nexit 100\n' | tee bin/sudo >bin/apt-get
	chmod +x bin/*
	PATH=$PWD/bin:$PATH run -1 ./install-packages.sh build
	[[ $output == *'apt knows no libabsent-dev.'*'make dist'* ]]
}

@test "the Valgrind tool is left out where its headers are missing" {
	other_valgrind "s|^includedir=.*|includedir=$PWD|"
	leaves_tool_out valgrind-tools-devel
}

@test "the Valgrind tool is left out where Valgrind is too old" {
	other_valgrind 's/^Version:.*/Version: 3.18.1/'
	leaves_tool_out '3.19 or later, and this is 3.18.1'
}

@test "the Valgrind tool is left out where it does not compile, and its own target says why" {
	header pub_tool_basics.h '#error changed interface'
	other_valgrind "s|^includedir=.*|includedir=$PWD/include|"
	leaves_tool_out '`make characterizer` shows why'
	run -2 make_here characterizer
	[[ $output == *'changed interface'* ]]
	run -2 make_optional_parts WERROR=-Werror
}

@test "the Valgrind tool is left out where it does not link" {
	other_valgrind 's/-lcoregrind[^ ]*//'
	leaves_tool_out 'does not build' TOOL_SOURCES=characterizer/base/table.c
}

@test "the Valgrind tool is compiled anew for another Valgrind, and only then" {
	other_valgrind ''
	object=$PWD/build/obj/characterizer/base/table.c.o
	make_here "$object"
	make_here --question "$object"
	other_valgrind 's/^Version:.*/Version: 9.0.0/'
	run -1 make_here --question "$object"
}
