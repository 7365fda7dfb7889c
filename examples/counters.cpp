// Counts events in one shared atomic, or in one per thread. The table is made once; shumai_run then
// calls the worker for every thread count and repeat.
//
//   g++ -O2 -g -pthread -Ipreload examples/counters.cpp -o counters
//   shumai-exec -t 1,2,4 ./counters
//   SHUMAI_PARAM_LAYOUT=private shumai-exec -t 1,2,4 ./counters
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include <shumai.h>

namespace
{

struct alignas(128) Counter {
	std::atomic<uint64_t> value{ 0 };
};

uint64_t count_events(void *table, int thread_id, int /* thread_cnt */)
{
	auto &counters = *static_cast<std::vector<Counter> *>(table);
	Counter &counter = counters[thread_id % counters.size()];
	uint64_t events = 0;

	shumai_wait_for_start();
	for (; shumai_running(); events++)
		counter.value.fetch_add(1, std::memory_order_relaxed);
	return events;
}

} // namespace

int main()
{
	const bool shared = std::string(shumai_param("layout", "shared")) == "shared";
	std::vector<Counter> counters(shared ? 1 : 4096);
	shumai_note("counters", static_cast<double>(counters.size()));
	return shumai_run(count_events, &counters);
}
