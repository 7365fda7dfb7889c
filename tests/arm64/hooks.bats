#!/usr/bin/env bats
# Hooks on arm64. One guest runs every case, since starting it takes longer than they do.
load ../helpers

cross_build() {
	local compiler=aarch64-linux-gnu-gcc
	[[ $2 == *.cpp ]] && compiler=aarch64-linux-gnu-g++
	cp "$(TARGET_CC=$compiler build "${@:2}")" "$1"
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cross_build calls hook_calls.cpp -mbranch-protection=standard
	cross_build static_calls hook_calls.cpp -static
	cross_build shapes hook_shapes.c "$TARGETS/hook_shapes_arch_aarch64.S"
	cross_build names hook_names.c
	cross_build markers hook_markers.c -DDEFINED -mbranch-protection=standard
	aarch64-linux-gnu-nm shapes | awk '$3 ~ /^hook_/ { print $3 }' >shape_names
	cat >cases.sh <<-'END'
		hooked() {
			name=$1 function=$2
			shift 2
			"$@" >"$name.alone"
			shumai-exec -o "$name" --function "$function" "$@" >"$name.hooked"
		}
		for way in arguments distant_catch longjmp jump_inside cancel coroutine hot; do
			hooked "$way" app::job ./calls "$way"
		done
		hooked static app::job ./static_calls exception
		hooked strlen strlen ./names
		for shape in $(cat shape_names); do hooked "$shape" "$shape" ./shapes; done
		shumai-exec -o marked ./markers
	END
	GUEST_TIMEOUT=600 "$ROOT/tests/arm64/guest.sh" --fast --no-pmu --share . \
		--add /usr/lib/aarch64-linux-gnu/libstdc++.so.6 sh cases.sh
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# gave NAME COUNT: that case printed what it does alone, and had so many windows.
gave() {
	cmp "$1.alone" "$1.hooked"
	ln -sfn "$1" out
	[[ $(point '.runs[0].window | "\(.count) \(.mismatches)"') == "$2 0" ]]
}

@test "every way out of a call closes its window on time, under whole stacks" {
	local way
	for way in distant_catch longjmp jump_inside cancel coroutine static; do
		gave "$way" 4
		(($(weight 'app::job.*;inside;') > 0 && $(weight ';outside;') == 0))
	done
	gave longjmp 4
	(($(weight '^_start;.*;inside;') > 0))
}

@test "arguments and results pass, and no call is lost" {
	gave arguments 20
	gave hot 40000
}

@test "every kind of first instruction is moved" {
	local shape
	while read -r shape; do gave "$shape" 10; done <shape_names
}

@test "the implementation that the C library chose is hooked" {
	gave strlen 1000
}

@test "markers that start with a landing pad are hooked" {
	ln -sfn marked out
	[[ $(point '.runs[0].operations') == 77 && $(result .load_results.rows) == 2.5 ]]
}
