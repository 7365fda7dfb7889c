// A Google Benchmark program that knows nothing of shumai-exec; see google-benchmark.toml.
#include <benchmark/benchmark.h>
#include <map>

static const unsigned KEYS = 200000;

static __attribute__((noinline)) std::map<unsigned, unsigned> build_map()
{
	std::map<unsigned, unsigned> map;
	for (unsigned key = 0; key < KEYS; key++)
		map[key * 7919 % KEYS] = key;
	return map;
}

static void lookups(benchmark::State &state)
{
	const auto map = build_map();
	unsigned key = 1;
	for (auto _ : state) {
		key = (key * 31 + 7) % KEYS;
		benchmark::DoNotOptimize(map.find(key));
	}
	state.SetItemsProcessed(state.iterations());
}

BENCHMARK(lookups)->Threads(1)->Threads(2)->UseRealTime();
BENCHMARK_MAIN();
