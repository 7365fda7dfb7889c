#!/usr/bin/env bats
# Right names, from wherever a build keeps them, and none from another build.
load stack_helpers

INLINED='main;visible;folded_outer_\[i\];folded_inner_\[i\];private_loop;spin'
OUTER_ONLY='main;visible;private_loop;spin'

# compile OUTPUT [FLAG...]: builds inlined_calls.c here.
compile() {
	"${TARGET_CC:-gcc}" -O2 -g -I"$TARGETS" "$TARGETS/inlined_calls.c" -o "$1" "${@:2}"
}

# plugin OUTPUT NAME [FLAG...]: a library whose hot function has this name.
plugin() {
	compile "$1" -shared -fPIC -DENTRY=plugin "-DHOT=$2" "${@:3}"
}

# Moves a program's symbols and DWARF to PROGRAM.debug.
split_off() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
}

build_id_path() {
	readelf -n "$1" | awk '/Build ID/ { print ".build-id/" substr($3, 1, 2) "/" substr($3, 3) ".debug" }'
}

needs_mount_namespace() {
	unshare --mount true 2>/dev/null || skip "mount namespaces are not allowed"
}

clean_up() {
	[[ -z ${SERVER:-} ]] || kill "$SERVER" 2>/dev/null || true
	[[ -z ${PERF_MAP:-} ]] || rm -f "$PERF_MAP" "$PERF_MAP.link"
}

@test "inlined frames have their names, files and lines, in DWARF 4 and 5, with LTO and compressed" {
	local line
	line=$(grep -n 'state = state \*' "$TARGETS/work.h" | cut -d: -f1)
	for flag in -gdwarf-4 -gdwarf-5 -flto -gz -gz=zlib-gnu; do
		compile program "$flag"
		measure ./program
		mostly "$INLINED"
		[[ $(point '.profile.hottest[0].file') == "$TARGETS/work.h" ]]
		holds "($(point '.profile.hottest[0].line') - $line | fabs) <= 1"
	done
}

@test "debug sections that are compressed with zstd are read" {
	compile program -g
	objcopy --compress-debug-sections=zstd program || skip "this objcopy has no zstd"
	measure ./program
	mostly "$INLINED"
}

@test "stripped code is grouped by function and takes no neighbour's name" {
	plugin plugin.so private_loop -fno-toplevel-reorder
	local loop steps
	loop=$(nm plugin.so | awk '$3 == "private_loop" { sub(/^0*/, "", $1); print $1 }')
	steps=$(nm plugin.so | awk '$3 == "spin_steps" { sub(/^0*/, "", $1); print $1 }')
	strip plugin.so
	measure "$(build plugin_host.c)" ./plugin.so
	mostly "main;plugin;plugin\.so\+0x$loop;plugin\.so\+0x[0-9a-f]+;plugin\.so\+0x$steps$" 0.8
}

@test "a debug link is followed, by build ID or by checksum, and a stale one is rejected" {
	for id in sha1 none; do
		compile program "-Wl,--build-id=$id"
		split_off program
		objcopy --add-gnu-debuglink=program.debug program
		measure ./program
		mostly "$INLINED"

		compile other "-Wl,--build-id=$id" -DHOT=other_loop
		objcopy --only-keep-debug other program.debug
		measure ./program
		never 'other_loop|visible'
		warned 'program\.debug.*stale'
	done
}

# distrusted FILE PATTERN: the frames that it alone names vanish once another user could have made it.
distrusted() {
	chmod o+w "$1"
	measure ./program
	never "$2"
	warned "ignored .*$1.*another user"
	chmod o-w "$1"
	((EUID == 0)) || return 0
	chown 12345 "$1"
	measure ./program
	never "$2"
	warned "ignored .*$1.*another user"
}

@test "a debug file that another user could have written is not believed" {
	compile program
	split_off program
	objcopy --add-gnu-debuglink=program.debug program
	distrusted program.debug visible
}

@test "nor is such a .dwo file, package or dwz file" {
	needs llvm-dwp dwz
	compile program.o -c -gsplit-dwarf -gdwarf-4
	gcc program.o -o program
	llvm-dwp program.dwo -o package
	distrusted program.dwo folded_inner
	mv package program.dwp
	rm program.dwo
	distrusted program.dwp folded_inner

	compile program
	compile twin -DHOT=twin_loop
	dwz -m shared.debug program twin
	distrusted shared.debug folded_inner
}

@test "a debug file is found by build ID, in the target's own root" {
	needs_mount_namespace
	[[ -d /usr/lib/debug ]] || skip "there is no /usr/lib/debug"
	compile program -Wl,--build-id
	split_off program
	install -D program.debug "debug/$(build_id_path program)"
	measure unshare --mount sh -c 'mount --bind debug /usr/lib/debug && exec ./program'
	mostly "$INLINED" 0.8
}

@test "MiniDebugInfo names functions" {
	needs xz
	compile program
	split_off program
	objcopy --strip-debug program.debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz program
	measure ./program
	mostly "$OUTER_ONLY"
}

@test "dwz's shared file gives inlined names; a stale or missing one gives none" {
	needs dwz
	compile program
	compile twin -DHOT=twin_loop
	dwz -m shared.debug program twin
	measure ./program
	mostly "$INLINED"

	compile third -Dfolded_outer=wrong_outer_
	compile fourth -Dfolded_outer=wrong_outer_ -DHOT=twin_loop
	dwz -m shared.debug third fourth
	measure ./program
	mostly "$OUTER_ONLY"
	rm shared.debug
	measure ./program
	mostly "$OUTER_ONLY"
	warned 'shared\.debug'
}

@test "split DWARF gives inlined names from .dwo files, and a note without them" {
	for compiler in gcc clang; do
		command -v "$compiler" >/dev/null || continue
		TARGET_CC=$compiler compile program.o -c -gsplit-dwarf
		gcc program.o -o program
		measure ./program
		mostly "$INLINED"
		rm program.dwo
		measure ./program
		mostly "$OUTER_ONLY"
		warned '\.dwo'
	done
}

@test "split DWARF gives inlined names from a package" {
	needs llvm-dwp clang
	local compiler version
	for build in gcc:4 clang:4 clang:5; do
		compiler=${build%:*} version=-gdwarf-${build#*:}
		TARGET_CC=$compiler compile first.o -c -gsplit-dwarf "$version" -DENTRY=unused -DHOT=unused_loop
		TARGET_CC=$compiler compile program.o -c -gsplit-dwarf "$version"
		gcc first.o program.o -o program
		llvm-dwp first.dwo program.dwo -o program.dwp
		rm ./*.dwo
		measure ./program
		mostly "$INLINED"
	done
}

@test "objects from clang and gcc in one program both have inlined names" {
	needs clang
	TARGET_CC=clang compile clang.o -c -DENTRY=by_clang
	compile gcc.o -c -DENTRY=by_gcc
	echo 'void by_clang(double), by_gcc(double); int main(void) { by_clang(0.1); by_gcc(0.1); }' |
		gcc clang.o gcc.o -x c - -o program
	measure ./program
	mostly 'by_clang;folded_outer_\[i\];folded_inner_\[i\];private_loop' 0.3
	mostly 'by_gcc;folded_outer_\[i\];folded_inner_\[i\];private_loop' 0.3
}

@test "C++ names are whole and distinct" {
	measure "$(build cpp_names.cpp -g)"
	local hidden=';\(anonymous namespace\)::hidden\(double\);'
	mostly "main;shop::price\(int\)$hidden" 0.1
	mostly "main;shop::price\(std::string const&\)$hidden" 0.1
	mostly "main;shop::visit<void \(int, char \(\*\)\(long\)\)>\(\)$hidden" 0.1
	(($(grep -oE 'shop::with_lambdas::\{lambda[^;]*operator\(\)' "$(folded)" |
		sort -u | wc -l) == 2))
}

@test "Rust's names are readable in both schemes, and its stacks are rooted" {
	needs rustc
	for scheme in -Copt-level=3 -Csymbol-mangling-version=v0; do
		rustc -Copt-level=3 -g "$scheme" "$TARGETS/word_counts.rs" -o program
		measure ./program 30
		mostly 'word_counts::main;word_counts::counting::count' 0.9
		mostly 'count;word_counts::counting::word_\[i\]' 0.02
		never '(^|;)_(ZN|R)|::h[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]|[$]LT'
		rooted
	done
}

@test "a program that is replaced while it runs keeps its names" {
	compile program
	compile other -DHOT=other_loop
	measure ./program other program
	never other_loop
	mostly "$INLINED|;program\+0x"
}

@test "a library loaded at another's address has its own names" {
	plugin first.so first_loop
	plugin second.so second_loop
	measure "$(build plugin_host.c)" ./first.so ./second.so
	(($(grep '^0x' stderr | sort -u | wc -l) == 1)) || skip "the loader chose another address"
	mostly ';first_loop;' 0.4
	mostly ';second_loop;' 0.4
}

@test "a library that is overwritten in place never shares names with its successor" {
	plugin first.so first_loop
	plugin second.so second_loop
	measure "$(build plugin_host.c)" ./first.so ./first.so=second.so
	holds "$(weight first_loop) <= 0.6 * $(weight) and $(weight second_loop) <= 0.6 * $(weight)"
	mostly ';second_loop;' 0.4
	rooted
}

@test "a target in another mount namespace has the inner file's names" {
	needs_mount_namespace
	mkdir inner outer
	compile inner/program
	compile outer/program -DHOT=outer_loop
	measure unshare --mount sh -c 'mount --bind inner outer && exec outer/program'
	mostly "$INLINED" 0.8
	never outer_loop
}

@test "a perf map names generated code" {
	measure "$(build stack_kinds.c)" generated map
	PERF_MAP=/tmp/perf-$(printed pid).map
	mostly 'generated;repeat;framed loop_\[j\]$' 0.4
	mostly 'generated;repeat;frameless loop_\[j\]$' 0.4
}

# shellcheck disable=SC2016 # for the target's shell
@test "a perf map that another user could have planted, or an earlier process left, is not believed" {
	local changes=('chmod o+w "$map"' 'touch -d yesterday "$map"' 'ln "$map" "$map.link"'
		'mv "$map" "$map.link" && ln -s "$map.link" "$map"' 'rm "$map" && mkfifo "$map"')
	((EUID != 0)) || changes+=('chown 12345 "$map"')
	for change in "${changes[@]}"; do
		measure "$(build stack_kinds.c)" generated map "$change"
		PERF_MAP=/tmp/perf-$(printed pid).map
		rm -f "$PERF_MAP" "$PERF_MAP.link"
		never 'loop_\[j\]'
		mostly 'generated;repeat;\[anon\]_\[j\]$' 0.5
	done
}

@test "node's compiled functions are named and rooted" {
	needs node
	measure node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null -e '
		function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
		while (process.cpuUsage().user < 6e5) fibonacci(27);
		console.log("pid=" + process.pid);'
	PERF_MAP=/tmp/perf-$(printed pid).map
	mostly '^_start;.*fibonacci[^;]*_\[j\]' 0.6
}

# Serves FILE for every request, on a port of the loopback interface, and logs each to ./requests.
serve() {
	needs python3
	python3 -c '
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open(sys.argv[1], "rb") as file:
            body = file.read()
        self.send_response(200 if sys.argv[2] in self.path else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()' "$@" >port 2>requests 3>&- &
	SERVER=$!
	until [[ -s port ]]; do sleep 0.05; done
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

@test "debuginfod is asked on request, and only then" {
	compile program -Wl,--build-id
	split_off program
	serve program.debug "$(readelf -n program | awk '/Build ID/ { print $3 }')"
	measure ./program
	never visible
	[[ ! -s requests ]]

	measure --debuginfod ./program
	! warned 'client is missing' || skip "libdebuginfod is not installed"
	mostly "$INLINED"
}
