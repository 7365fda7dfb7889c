#!/usr/bin/env bats
# Python, Java, Node and Go: their own functions and their own locks.
load helpers
load stack_helpers

TARGETS=$BATS_TEST_DIRNAME/targets
SCRIPT='function scramble(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return x }
	function drive() { while (process.cpuUsage().user < 5e5) scramble(1) }
	drive(); console.log("pid=" + process.pid)'

# Sets PYTHON to one that can name its functions.
needs_modern_python() {
	local candidate
	for candidate in $(type -ap python3.14 python3.13 python3.12 python3); do
		PYTHON=$("$candidate" -c 'import sys, sysconfig
assert sys.version_info >= (3, 12, 3) and sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")
print(sys.executable)' 2>/dev/null) && return
	done
	skip "no Python of 3.12.3 or later is on the PATH"
}

needs_modern_java() {
	needs java javac
	javac --release 17 -d . "$TARGETS/Runtimes.java" || skip "Java is older than 17"
}

its_map() {
	echo "/tmp/perf-$(printed pid).map"
}

@test "Python's functions lie under their callers, behind a wrapper too" {
	needs_modern_python
	measure sh -c '"$@"; true' - env -i "$PYTHON" "$TARGETS/runtimes.py" 1
	holds "$(weight 'start_thread;.*;middle \(runtimes.py\)_.j.;callback [^;]*;leaf ') > 0.6 * $(weight)"
	holds "$(weight ';leaf [^;]*;builtin_sum|;leaf [^;]*;[^;]*python') > 0"
	holds "$(weight 'leaf .*_PyEval_EvalFrameDefault') == 0"
	[[ ! -e $(its_map) ]]
}

@test "--all-frames keeps the interpreter's frames, and the user's own map stays" {
	needs_modern_python
	measure --all-frames "$PYTHON" -X perf "$TARGETS/runtimes.py" 1 100
	holds "$(weight ';leaf [^;]*;_PyEval_EvalFrameDefault') > 0"
	rm "$(its_map)"
}

@test "a Python that cannot be asked gets advice" {
	needs_modern_python
	measure "$PYTHON" -I "$TARGETS/runtimes.py" 1
	warned 'give it -X perf'
}

@test "timed runs, and --no-runtime-names, leave the runtime as it is" {
	needs_modern_python
	local tell='import sys; print(sys.is_stack_trampoline_active(), file=open("told", "a"))'
	measure -r 2 "$PYTHON" -c "$tell"
	[[ $(grep -c False told) == 2 ]]
	grep -q True told
	rm -r told out
	measure --no-runtime-names "$PYTHON" -c "$tell"
	[[ $(<told) == False ]]
}

@test "Python recurses as deeply as it does alone, and its debug allocator is left in peace" {
	needs_modern_python
	local options script='from sys import setrecursionlimit
def down(n): return n and 1 + down(n - 1)
print(down(900))
setrecursionlimit(200000)
print(down(100000))'
	for options in -B -Xdev; do
		measure "$PYTHON" "$options" -c "$script"
		[[ $(xargs <stdout) == '900 100000' ]]
	done
}

@test "a Python that fails is told of the limit on recursion" {
	needs_modern_python
	run measure "$PYTHON" -c 'raise RecursionError'
	[[ $status == 1 && $(result '.bench_results[0].runs[0].failure') == *--no-runtime-names* ]]
}

@test "the GIL is named, with the function that holds it" {
	needs_modern_python
	measure "$PYTHON" "$TARGETS/runtimes.py" 2
	[[ $(point '[.locks[] | select(.name == "the GIL")][0].holders[0].name') == *'leaf (runtimes.py)'* ]]
}

@test "Java's methods and monitors are named, and the JVM announces nothing" {
	needs_modern_java
	measure sh -c 'java -cp . Runtimes 2 2>errors'
	holds "$(weight 'start_thread;.*;Runtimes\.') > 0.3 * $(weight)"
	[[ $(point '[.locks[].name]') == *'Java monitor in '* ]]
	[[ ! -s errors && ! -e $(its_map) ]]
}

@test "a JVM that is told to write no map writes none, and gets advice" {
	needs_modern_java
	measure java -XX:+UnlockDiagnosticVMOptions -XX:-DumpPerfMapAtExit -cp . Runtimes 1
	warned "Java's methods have no names"
}

@test "a JavaScript function has one name, and Node leaves no file" {
	needs node
	echo "$SCRIPT" >hot.js
	measure node hot.js
	holds "$(weight ';drive \(hot.js\)_.j.') > 0.4 * $(weight)"
	holds "$(weight 'JS:|LazyCompile:') == 0"
	[[ -z $(find . -name '*v8.log') && ! -e $(its_map) ]]
}

@test "Node's own flags win" {
	needs node
	measure node --jitless -e 'console.log("pid=" + process.pid)'
	[[ $(printed pid) ]]
	measure node --prof -e 'console.log("pid=" + process.pid)'
	[[ $(find . -name 'isolate-*v8.log') ]]
}
