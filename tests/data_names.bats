#!/usr/bin/env bats
# The names of variables and fields. Each library that is built here checks its own cases.
load helpers

# build_cases COMPILER SOURCE [FLAG...]
build_cases() {
	"$1" -O2 -g -shared -fPIC "$TARGETS/$2" -o cases.so "${@:3}"
}

names_are_right() {
	"$BUILD/unit/data_names" "$PWD/cases.so"
}

@test "C's variables, fields and elements are named, in each form of DWARF" {
	for flags in -O0 -gdwarf-4 '-gdwarf-5 -gz' -flto '-gsplit-dwarf -DSPLIT_DWARF' '-g0 -DNO_DWARF'; do
		# shellcheck disable=SC2086
		build_cases gcc named_data.c $flags
		names_are_right
	done
}

@test "data is named from a separate debug file" {
	build_cases gcc named_data.c
	objcopy --only-keep-debug cases.so cases.debug
	objcopy --strip-all --add-gnu-debuglink=cases.debug cases.so
	names_are_right
}

@test "a C++ lock is named without its insides, on the heap too" {
	build_cases g++ named_data.cpp
	names_are_right
}

@test "clang's data is named" {
	needs clang clang++
	build_cases clang named_data.c
	names_are_right
	build_cases clang++ named_data.cpp
	names_are_right
}

@test "Rust's statics, and the fields behind an Arc, are named" {
	needs rustc
	rustc -O -g --crate-type cdylib "$TARGETS/named_data.rs" -o cases.so
	names_are_right
}
