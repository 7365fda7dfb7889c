#!/usr/bin/env bats
# The installed tree, the Debian package and the scripts for a fresh machine.
load helpers

# Uses the suite's build as it is, whatever compiler and flags made it.
make_in_root() {
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$BUILD" --assume-old=all "$@"
}

# Installs under a staging folder, and moves the tree to ./moved, where nothing expects it.
install_and_move() {
	(umask 077 && make_in_root install DESTDIR="$PWD/staging area" PREFIX=/opt/tools)
	mv 'staging area/opt/tools' moved
}

# measures_example PROGRAM [OPTION...]: the markers work, so the preload library was found.
measures_example() {
	measure "${@:2}" "$1" sharded 1 0.05
	[[ $(point '.runs[0].window.kind') == markers ]]
}

@test "a moved tree runs through a link, and serves pkg-config" {
	install_and_move
	[[ -z $(find moved ! -type l ! -perm -004) ]]
	read -ra flags < <(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags shumai)
	gcc -O2 -pthread "${flags[@]}" moved/share/doc/shumai-exec/examples/hash_table.c -o example
	ln -s moved/bin/shumai-exec link
	SHUMAI=./link measures_example ./example
	SHUMAI=./link measures_example ./example --heap
	holds "$(point .heap.bytes) >= 0"
	for file in man/man1/shumai-exec.1 bash-completion/completions/shumai-exec \
		zsh/site-functions/_shumai-exec fish/vendor_completions.d/shumai-exec.fish; do
		grep -q duration "moved/share/$file"
	done

	rm moved/lib/shumai-exec/libshumai-preload*.so
	run -125 ./link -o other ./example sharded 1 0.05
	[[ $output == *'cannot find'*libshumai-preload*.so* ]]
}

@test "a moved tree finds its Valgrind tool, also with Valgrind itself in its bin folder" {
	[[ -d $BUILD/valgrind ]] || skip "it was built without Valgrind"
	install_and_move
	ln -s "$(command -v valgrind)" moved/bin
	moved/bin/shumai-exec characterize -o out true
	holds "$(point .characterization.instructions) > 1000"
}

@test "CMake finds the package, in a version that fits" {
	needs cmake
	install_and_move
	cat >CMakeLists.txt <<-END
		cmake_minimum_required(VERSION 3.13)
		project(user C)
		find_package(shumai 99 QUIET)
		if(shumai_FOUND)
		  message(FATAL_ERROR "a version that does not exist was found")
		endif()
		find_package(shumai 0.1 REQUIRED)
		add_executable(example $ROOT/examples/hash_table.c)
		target_link_libraries(example PRIVATE shumai::shumai pthread)
		add_custom_target(profile COMMAND shumai::exec -o $PWD/out \$<TARGET_FILE:example> locked 1 0.05)
	END
	unset MAKEFLAGS CC CFLAGS
	cmake -B built -DCMAKE_PREFIX_PATH="$PWD/moved"
	cmake --build built --target profile
	[[ $(point '.runs[0].window.kind') == markers ]]
}

@test "uninstall removes what install wrote, and nothing else" {
	mkdir -p prefix/bin
	touch prefix/bin/other
	make_in_root install PREFIX="$PWD/prefix"
	make_in_root install PREFIX="$PWD/prefix"
	make_in_root uninstall PREFIX="$PWD/prefix"
	[[ $(find prefix ! -type d) == prefix/bin/other ]]
}

@test "the Debian package names its libraries, and its program works" {
	needs dpkg-shlibdeps
	make_in_root deb DEB_FOLDER="$PWD"
	depends=$(dpkg-deb --field shumai-exec_*.deb Depends)
	[[ $depends == *libc6* && $depends == *libglib2.0* && $depends == *libdw1* ]]
	[[ $(dpkg-deb --contents shumai-exec_*.deb | cut -d' ' -f2 | sort -u) == root/root ]]
	dpkg-deb --extract shumai-exec_*.deb tree
	# dpkg-shlibdeps cannot see those that are loaded on demand.
	optional=$(dpkg-deb --field shumai-exec_*.deb Recommends Suggests)
	loaded=$(grep -rhoP 'dlopen\("\Klib[^"]+' "$ROOT/launcher" "$ROOT/symbolizer")
	for library in $loaded; do
		[[ $optional == *" ${library/.so./}"* ]]
	done
	gcc -O2 -pthread -Itree/usr/include "$ROOT/examples/hash_table.c" -o example
	SHUMAI=tree/usr/bin/shumai-exec measures_example ./example
}

@test "the example sweep gives a rate and a profile of the lookups alone" {
	mkdir -p build/examples
	gcc -O2 -g -pthread -I"$ROOT/preload" "$ROOT/examples/hash_table.c" -o build/examples/hash_table
	SHUMAI_THREAD=2 measure -c "$ROOT/examples/hash-table.toml" -r 1
	[[ $(jq -r '.config.name + " " + .unit' out/*.json | xargs) == 'hash-table-locked ops/s hash-table-sharded ops/s' ]]
	holds "$(weight count_key) > 0 and $(weight fill_table) == 0"
}

@test "install-packages.sh asks apt for what is missing on this architecture, and no more" {
	needs dpkg-query
	mkdir bin
	cp "$ROOT/scripts/install-packages.sh" .
	printf '%s\n' '# comment' "one  dpkg awk absent-a absent-b:$(dpkg --print-architecture)" \
		'one  absent-c:other' 'two  absent-a absent-d' 'three  bash' >packages.txt
	printf '#!/bin/sh\necho "$*" >>asked\n' >bin/apt-get
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
	chmod +x bin/*
	PATH=$PWD/bin:$PATH

	./install-packages.sh three
	[[ ! -e asked ]]
	./install-packages.sh one two
	[[ $(tail -n 1 asked) == *'--no-install-recommends absent-a absent-b absent-d' ]]
	run -1 ./install-packages.sh four
}

@test "install-packages.sh takes what the tests want from conda-forge once if it can, and goes on if it cannot" {
	needs dpkg-query apt-get
	mkdir bin scripts
	cp "$ROOT/scripts/install-packages.sh" scripts
	echo 'test  bash' >scripts/packages.txt
	cat >bin/micromamba <<-'END'
		#!/bin/sh
		echo "$*" >>asked
		mkdir -p "$5"
		test -e online
	END
	chmod +x bin/micromamba
	local install=(env "PATH=$PWD/bin:/usr/bin:/bin" scripts/install-packages.sh test)

	"${install[@]}"
	[[ $(<asked) == *"--prefix $(pwd -P)/build/python "*conda-forge* && ! -e build/python ]]
	touch online
	"${install[@]}"
	rm asked
	"${install[@]}"
	[[ -d build/python && ! -e asked ]]
}
