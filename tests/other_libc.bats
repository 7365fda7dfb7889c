#!/usr/bin/env bats
# Targets on another C library than ours, as in a chroot or a container's image.
load helpers

# loads_into_glibc_2_17 LIBRARY
loads_into_glibc_2_17() {
	[[ $(readelf -d "$1" | grep NEEDED | grep -o '\[.*') == '[libc.so.6]' ]]
	run ! grep RELR <(readelf -d "$1")
	[[ $( (readelf -V "$1" | grep -o 'GLIBC_[^ )]*' && echo GLIBC_2.17) | sort -V | tail -n 1) == GLIBC_2.17 ]]
	# An import without a version is one that libc.so.6 did not have.
	run ! grep -E ' U [^@]*$' <(nm -D --with-symbol-versions "$1")
}

# make_root PROGRAM: ./root holds it, as /program, and only the libraries that it needs.
make_root() {
	chroot / true || skip "this user may not chroot"
	install -D "$1" root/program
	ldd "$1" | grep -o '/[^ ]*' | xargs cp --parents -L -t root
}

needs_sysroots() {
	SYSROOTS=("$ROOT"/build/glibc-*/*/sysroot)
	[[ -d ${SYSROOTS[0]} ]] || skip "no old glibc is in build/: that takes micromamba, on x86-64"
}

# build_for SYSROOT OUTPUT SOURCE [FLAG...]: the program runs on that glibc, from where it is.
build_for() {
	gcc -O2 -D_GNU_SOURCE -I"$ROOT/preload" --sysroot="$1" -B"$1/usr/lib64" -L"$1/usr/lib64" -L"$1/lib64" \
		"-Wl,--dynamic-linker=$(echo "$1"/lib64/ld-linux*),--disable-new-dtags,-rpath,$1/lib64" \
		-o "$2" "$TARGETS/$3" "${@:4}"
}

@test "the preloaded library asks for nothing that glibc 2.17 lacks" {
	for library in "$BUILD"/libshumai-preload*.so; do
		loads_into_glibc_2_17 "$library"
	done
}

@test "nor does it when the user's flags ask for packed relocations" {
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$BUILD" PRELOAD="$PWD/library.so" \
		LDFLAGS=-Wl,-O1,-z,pack-relative-relocs "$PWD/library.so"
	loads_into_glibc_2_17 library.so
}

@test "nor does it on arm64" {
	needs aarch64-linux-gnu-gcc
	MAKEFLAGS='' make -s -C "$ROOT" CC=aarch64-linux-gnu-gcc CFLAGS=-O2 LDFLAGS= BUILD="$PWD" \
		"$PWD/libshumai-preload.so"
	loads_into_glibc_2_17 libshumai-preload.so
}

@test "a root with nothing but libc is measured, whether or not the library is visible there" {
	make_root "$(build marked.c)"
	measure chroot root /program followers
	scoped ';wanted;' unwanted
	run ! grep 'ld\.so' stderr
	cp --parents "$(realpath "$BUILD")"/libshumai-preload*.so root
	measure chroot root /program followers
	scoped ';wanted;' unwanted
	run ! grep 'ld\.so' stderr
}

@test "where our library is not visible, LD_PRELOAD keeps only the target's own" {
	make_root "$(type -P env)"
	measure chroot root /program
	run ! grep LD_PRELOAD stdout stderr
	measure env LD_PRELOAD=libc.so.6 chroot root /program
	grep -qx LD_PRELOAD=libc.so.6 stdout
}

@test "a musl root is measured, whether or not the library is visible there" {
	needs musl-gcc
	chroot / true || skip "this user may not chroot"
	install -D "$(TARGET_CC=musl-gcc build marked.c)" root/program
	cp --parents -L /lib/ld-musl-*.so.1 root
	measure chroot root /program followers
	scoped ';wanted;' unwanted
	cp --parents "$(realpath "$BUILD")"/libshumai-preload*.so root
	measure chroot root /program followers
	scoped ';wanted;' unwanted
}

@test "a replaced function calls the default version of the C library's" {
	echo 'exit 0' >script
	chmod +x script
	measure "$(build spawn_error.c)" ./script
	[[ $(printed error) == 8 ]]
}

@test "an old glibc: markers, threads and children are measured" {
	needs_sysroots
	for sysroot in "${SYSROOTS[@]}"; do
		build_for "$sysroot" marked marked.c -pthread '-Dgettid()=syscall(__NR_gettid)' -include sys/syscall.h
		measure ./marked followers
		scoped ';wanted;' unwanted
		near "$(point '.perf["page-faults"]')" 1500 0.05
	done
}

@test "an old glibc: libpthread may come late, with a library that is opened" {
	needs_sysroots
	for sysroot in "${SYSROOTS[@]}"; do
		build_for "$sysroot" late late_threads.c -ldl
		build_for "$sysroot" late.so late_threads.c -DLIBRARY -shared -fPIC -pthread
		measure ./late ./late.so
		grep -q 'from a thread' stdout
	done
}

@test "an old glibc: posix_spawn is the version that the program was linked with" {
	needs_sysroots
	echo 'exit 0' >script
	chmod +x script
	for sysroot in "${SYSROOTS[@]}"; do
		build_for "$sysroot" spawn spawn_error.c
		./spawn ./script >alone
		measure ./spawn ./script
		grep -qxFf alone stdout
	done
}
