// Cases for tests/unit/data_names.c. A size of 0 stands for a lock.
#include <array>
#include <atomic>
#include <mutex>

using expectation = void(const void *address, size_t size, const char *text);

namespace core
{
class Mutex
{
	std::mutex mu_;

      public:
	void Lock(expectation *expect, const char *text)
	{
		expect(&mu_, 0, text);
	}
};

struct Counted {
	std::atomic<long> uses;
};

struct Shard : Counted {
	Mutex mutex;
};

struct Cache {
	static std::array<Shard, 4> shards;
};
std::array<Shard, 4> Cache::shards;

template <typename Key> struct Database {
	Key last;
	Mutex mutex_;

	__attribute__((noinline)) void Write(expectation *expect)
	{
		mutex_.Lock(expect, "core::Database::mutex_");
		last++;
	}
};
} // namespace core

extern "C" void cases(expectation *expect)
{
	core::Cache::shards[3].mutex.Lock(expect, "core::Cache::shards[3].mutex");
	expect(&core::Cache::shards[1].uses, 8, "core::Cache::shards[1].uses");
	auto *database = new core::Database<int>();
	database->Write(expect);
	delete database;
}
