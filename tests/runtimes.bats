#!/usr/bin/env bats
# Python, Java, Node and Go: their own functions and their own locks.
load helpers
load stack_helpers

TARGETS=$BATS_TEST_DIRNAME/targets
SCRIPT='function scramble(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return x }
	function drive() { while (process.cpuUsage().user < 5e5) scramble(1) }
	drive(); console.log("pid=" + process.pid)'

RECURSION='import sys, threading, time
def down(n): return n and 1 + down(n - 1)
def afterwards(end):
    while time.process_time() < end: pass
sys.setrecursionlimit(200000)
print(down(100000))
threading.stack_size(128 << 10)
thread = threading.Thread(target=lambda: print(down(5000)))
thread.start()
thread.join()
afterwards(time.process_time() + 0.1)'

needs_modern_python() {
	PYTHON=$("$ROOT/tests/modern-python.sh") || skip "there is no Python of 3.12.3 or later"
}

needs_modern_java() {
	needs java javac
	javac --release 17 -d . "$TARGETS/Runtimes.java" || skip "Java is older than 17"
}

# The target's output must be its line "pid=NUMBER", and nothing else.
only_printed_pid() {
	[[ $(<stdout) == "pid=$(printed pid)" ]]
}

its_map() {
	echo "/tmp/perf-$(printed pid).map"
}

@test "Python's functions lie under their callers, behind a wrapper too" {
	needs_modern_python
	measure sh -c '"$@"; true' - env -i "$PYTHON" -I "$TARGETS/runtimes.py" 1
	holds "$(weight 'start_thread;.*;middle \(runtimes.py\)_.j.;callback [^;]*;leaf ') > 0.6 * $(weight start_thread)"
	holds "$(weight ';leaf [^;]*;builtin_sum|;leaf [^;]*;[^;]*python') > 0"
	holds "$(weight 'leaf .*_PyEval_EvalFrameDefault') == 0"
	only_printed_pid
	[[ ! -e $(its_map) ]]
}

@test "--all-frames keeps the interpreter's frames, and the user's own map stays" {
	needs_modern_python
	measure --all-frames "$PYTHON" -X perf "$TARGETS/runtimes.py" 1 100
	holds "$(weight ';leaf [^;]*;_PyEval_EvalFrameDefault') > 0"
	rm "$(its_map)"
}

@test "a Python that is told to write no map gets advice" {
	needs_modern_python
	PYTHONPERFSUPPORT=0 measure "$PYTHON" "$TARGETS/runtimes.py" 1
	warned 'start it with -X perf'
}

@test "timed runs, and --no-runtime-names, leave the runtime as it is" {
	needs_modern_python
	local tell='import os
files = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
print(any("/tmp/perf-" in file for file in files), file=open("told", "a"))'
	measure -r 2 "$PYTHON" -c "$tell"
	[[ $(grep -c False told) == 2 ]]
	grep -q True told
	rm -r told out
	measure --no-runtime-names "$PYTHON" -c "$tell"
	[[ $(<told) == False ]]
}

@test "a result that includes the cost of Python's names says so" {
	needs_modern_python
	measure "$PYTHON" -c 'import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
while time.process_time() < 0.4: fib(15)'
	warned 'the result includes that.*--no-runtime-names'
}

@test "Python recurses as deeply as it does alone, on a small stack too, and has names afterwards" {
	needs_modern_python
	measure "$PYTHON" -X dev -c "$RECURSION"
	[[ $(xargs <stdout) == '100000 5000' ]]
	holds "$(weight ';afterwards ') >= 20"
}

@test "so does a Python that another program embeds" {
	needs_modern_python
	local library
	library=$("$PYTHON" -c 'import sys; print("%s/lib/libpython%d.%d.so.1.0" % (sys.prefix, *sys.version_info[:2]))')
	[[ -e $library ]] || skip "that Python has no shared library"
	PYTHONHOME=${library%/lib/*} measure "$(build embeds_python.c -ldl -fexceptions)" "$library" "$RECURSION"
	[[ $(xargs <stdout) == '100000 5000' ]]
	holds "$(weight ';afterwards ') >= 20"
}

@test "a forked Python has names, and one that activates the trampoline itself keeps its map" {
	needs_modern_python
	measure "$PYTHON" -c 'import os, sys, time
def in_child():
    while time.process_time() < 0.1: pass
if not os.fork(): in_child(); os._exit(0)
print(f"child={os.wait()[0]} pid={os.getpid()}")
sys.activate_stack_trampoline("perf")
sys.deactivate_stack_trampoline()'
	holds "$(weight ';in_child ') >= 20"
	[[ ! -e /tmp/perf-$(printed child).map ]]
	grep -q 'py::<module>:<string>' "$(its_map)"
	rm "$(its_map)"
}

@test "more runtimes than there are descriptors all get their names" {
	needs_modern_python
	# shellcheck disable=SC2016,SC2034 # for that shell, and for measure
	PREFIX=(bash -c 'ulimit -n $((100 + 4 * $(nproc --all))) && exec "$@"' -)
	cat >turn.py <<-'END'
		import sys, time
		def work(end):
		    while time.process_time() < end: pass
		exec(f"def turn_{sys.argv[1]}(): work(time.process_time() + 0.02)\nturn_{sys.argv[1]}()")
	END
	# shellcheck disable=SC2016 # the target's shell
	measure sh -c 'for i in $(seq 110); do "$0" -S turn.py $i; done' "$PYTHON"
	holds "$(weight ';turn_[0-9] ') > 0 and $(weight ';turn_10[0-9] ') > 0"
}

@test "a runtime that outlives a killed launcher leaves no map" {
	needs node
	# shellcheck disable=SC2016 # JavaScript's template
	run measure node -e 'require("fs").writeFileSync("pid", `${process.pid}`)
		process.on("SIGTERM", () => {})
		process.kill(process.ppid, "SIGKILL"); setTimeout(() => {}, 100)'
	[[ $status == 137 ]]
	for _ in {1..300}; do [[ ! -e /tmp/perf-$(<pid).map ]] || sleep 0.1; done
	[[ ! -e /tmp/perf-$(<pid).map ]]
}

@test "the GIL is named, with the function that holds it" {
	needs_modern_python
	measure "$PYTHON" "$TARGETS/runtimes.py" 2
	[[ $(point '[.locks[] | select(.name == "the GIL")][0].holders[0].name') == *'leaf (runtimes.py)'* ]]
}

@test "the GIL is held by Python code, though only the native code that it calls waits for it" {
	needs_modern_python
	cat >mixed.py <<-'END'
		import os, threading, zlib
		data = os.urandom(100000)
		def job():
		    for _ in range(60):
		        sum(range(300000)), zlib.compress(data)
		for _ in range(2):
		    threading.Thread(target=job).start()
	END
	measure "$PYTHON" mixed.py
	point '[.locks[] | select(.name == "the GIL")][0].holders' |
		satisfies 'any(.name == "job (mixed.py)" and .seconds > 0)'
}

@test "Java's methods and monitors are named, and the JVM announces nothing" {
	needs_modern_java
	measure sh -c 'java -cp . Runtimes monitor 2 2>errors'
	# The JIT may inline the work into the lambda's class, Runtimes$$Lambda.
	holds "$(weight 'start_thread;.*;Runtimes[.$]') > 0.3 * $(weight)"
	[[ $(point '[.locks[].name]') == *'Java monitor in '* ]]
	only_printed_pid
	[[ ! -s errors && ! -e $(its_map) ]]
}

@test "Java's waits for a ReentrantLock and for the collector are named" {
	needs_modern_java
	# Only compiled methods have names, and how soon they are compiled depends on the contention.
	measure java -Xcomp -XX:TieredStopAtLevel=1 '-XX:CompileCommand=compileonly,Runtimes::*' \
		'-XX:CompileCommand=compileonly,java.util.concurrent.locks.*::*' -cp . Runtimes lock 3
	[[ $(point '[.locks[].name]') == *'Java lock in Runtimes'* ]]
	measure java -XX:+UseSerialGC -Xmn16m -cp . Runtimes collector 2 6000
	point '[.locks[] | select(.name | test("garbage collector"))]' |
		satisfies 'all((.holders | length) == 0)'
}

@test "a JVM that is told to write no map writes none, and gets advice" {
	needs_modern_java
	measure java -XX:+UnlockDiagnosticVMOptions -XX:-DumpPerfMapAtExit -cp . Runtimes monitor 1
	warned "Java's methods have no names"
}

@test "a JavaScript function has one name, and Node prints no log and leaves no file" {
	needs node
	echo "$SCRIPT" >hot.js
	measure node hot.js
	holds "$(weight ';drive \(hot.js\)_.j.') > 0.4 * $(weight)"
	holds "$(weight 'JS:|LazyCompile:') == 0"
	only_printed_pid
	[[ -z $(find . -name '*v8.log') && ! -e $(its_map) ]]
}

@test "V8's helper threads are named as such" {
	needs node
	measure node --expose-gc "$TARGETS/runtimes.js" collector 1
	[[ $(point '[.runs[0].threads[].name]') == *'V8 GC/compiler'* ]]
}

@test "Python's names never reach a file that takes the number of their map" {
	needs_modern_python
	cat >daemon.py <<-'END'
		import os
		def write(name):
		    first = os.open(os.devnull, os.O_RDONLY)
		    os.closerange(3, 1000)
		    file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
		    for number in range(file + 1, 300): os.dup2(file, number)
		    exec("def new(): pass\nnew()")
		    if os.fork() == 0:
		        for number in range(file, 300): os.fstat(number)
		        os._exit(0)
		    os.write(file, b"%d %d" % (first, os.wait()[1]))
		if os.fork(): os.wait(); write("parent")
		else: write("child")
	END
	"$PYTHON" daemon.py 3>&- 4>&-
	local alone
	alone=$(cat parent child)
	rm parent child
	measure "$PYTHON" daemon.py 3>&- 4>&-
	[[ $(cat parent child) == "$alone" ]]
}

@test "the faults of Python's trampoline do not reach the program" {
	local pythons=("$ROOT"/build/python*/bin/python3) python way
	[[ -x ${pythons[0]} ]] || skip "scripts/install-packages.sh has installed no Python"
	for python in "${pythons[@]}"; do
		for way in leave_daemons fork_and_collect run_from_latin_1_path; do
			measure "$python" "$TARGETS/trampoline_faults.py" "$way"
		done
	done
}

@test "a function whose return address V8 reads is not hooked" {
	needs node
	run -125 measure -f v8::internal::Builtin_JsonParse node -e 'JSON.parse("1")'
	[[ $output == *"cannot hook"* ]] || skip "this Node has no symbol for the function"
	[[ $output == *"garbage collector"* ]]
}

@test "Node loads a startup snapshot, whether it was built under us or alone" {
	needs node
	echo 'require("v8").startupSnapshot.setDeserializeMainFunction(() => console.log("up"))' >app.js
	node --snapshot-blob alone.blob --build-snapshot app.js || skip "this Node builds no snapshot"
	measure node --snapshot-blob alone.blob
	[[ $(<stdout) == up ]]
	measure node --build-snapshot app.js
	[[ $(node --snapshot-blob snapshot.blob) == up ]]
}

@test "Node's own flags win" {
	needs node
	measure node --jitless -e 'console.log("pid=" + process.pid)'
	[[ $(printed pid) ]]
	measure node --prof -e 'console.log("pid=" + process.pid)'
	[[ $(find . -name 'isolate-*v8.log') ]]
}
