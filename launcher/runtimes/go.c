/* Go. Its files name their functions, but the kernel cannot see a parked goroutine. */
#include "runtimes/runtimes.h"

const struct runtime go_runtime = {
	.locks = RUNTIME_LOCKS(
		{ "Go mutex",
		  PATTERNS("sync.(*Mutex).*ockSlow", "internal/sync.(*Mutex).*ockSlow",
			   "sync.runtime_Semacquire*Mutex*", "sync.(*RWMutex).rUnlockSlow"),
		  .is_named_by_caller = true },
		{ "Go channel",
		  PATTERNS("runtime.chansend", "runtime.chanrecv", "runtime.selectgo"),
		  .is_named_by_caller = true },
		{ "the garbage collector", PATTERNS("runtime.gcAssistAlloc*"),
		  .role = RUNTIME_COLLECTOR },
		{ "Go's marker", PATTERNS("runtime.gcBgMarkWorker*"), .role = RUNTIME_BACKGROUND },
		{ "Go's scheduler", PATTERNS("runtime.schedule", "runtime.park_m", "runtime.stopm"),
		  .role = RUNTIME_SCHEDULER }),
};
