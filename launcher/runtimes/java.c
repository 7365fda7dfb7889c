/* HotSpot. From 17 on, it can write the names of its compiled methods as it exits. */
#include "runtimes/runtimes.h"

/* A lambda's class has an address in its name, which differs between runs. */
static void drop_address(GString *method)
{
	const char *lambda = strstr(method->str, "$$Lambda");
	const char *address = lambda ? strstr(lambda, "0x") : NULL;
	if (address)
		g_string_erase(method, address - 1 - method->str,
			       (gssize)strspn(address, "x0123456789abcdef") + 1);
}

/* "long pkg.Class.method(long, int)" */
static bool read_name(const char *text, struct jit_name *name)
{
	if (g_str_equal(text, "Interpreter")) {
		*name = (struct jit_name){ g_strdup("[interpreted Java]") };
		return true;
	}
	const char *method = text + strcspn(text, " :("), *end = strchr(method, '(');
	if (*method++ != ' ' || !end || !g_str_has_suffix(end, ")") ||
	    memchr(method, ' ', end - method) || !memchr(method, '.', end - method))
		return false;
	GString *shown = g_string_new(method);
	drop_address(shown);
	*name = (struct jit_name){ g_string_free(shown, false) };
	return true;
}

const struct runtime java_runtime = {
	.modules = PATTERNS("libjvm.so"),
	.read_name = read_name,
	.unnamed = PATTERNS("[anon]"),
	.advice = "Java's methods have no names: use Java 17 or later, and let it exit instead of "
		  "killing it. For an attach, start it with -XX:+PreserveFramePointer, and run "
		  "`jcmd PID Compiler.perfmap` first",
	.locks = RUNTIME_LOCKS(
		{ "Java monitor",
		  PATTERNS("_ZN13ObjectMonitor5enter*", "_ZN13ObjectMonitor6EnterI*",
			   "_ZN13ObjectMonitor14enter_internal*", "_ZN13ObjectMonitor7TrySpin*",
			   "_ZN13ObjectMonitor10ExitEpilog*"),
		  .is_named_by_caller = true },
		{ "the garbage collector or another safepoint",
		  PATTERNS("_ZN20SafepointSynchronize5block*", "_ZN8VMThread7execute*",
			   "_ZN15G1CollectedHeap23attempt_allocation_slow*",
			   "_ZN16GenCollectedHeap17mem_allocate_work*",
			   "_ZN20ParallelScavengeHeap12mem_allocate*",
			   "_ZN14ZPageAllocator16alloc_page_stall*",
			   "_ZN15ShenandoahPacer14pace_for_alloc*",
			   "_ZN23ShenandoahControlThread20handle_alloc_failure*"),
		  .role = RUNTIME_COLLECTOR }),
	.parking = { { "Java lock",
		       PATTERNS("java.util.concurrent.locks.Reentrant*",
				"java.util.concurrent.locks.AbstractQueued*Synchronizer.acquire(*"),
		       .is_named_by_caller = true },
		     .unless = PATTERNS(
			     "java.util.concurrent.CountDownLatch*",
			     "java.util.concurrent.Semaphore*",
			     "java.util.concurrent.locks.*.acquireSharedInterruptibly(*") },
	.helper_threads = PATTERNS("GC Thread#*", "G1 *", "ZWorker*", "ZDriver*", "XWorker*",
				   "XDriver", "Shenandoah *", "VM Thread", "C1 Compiler*",
				   "C2 Compiler*", "Sweeper thread"),
};
