// Resumes a coroutine three times, after the call that creates it.
#if __cplusplus >= 202002L
#include <coroutine>

#include "work.h"

struct task {
	struct promise_type {
		task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<> handle;
};

REAL_FRAME task produce(int parts)
{
	for (int part = 1; part < parts; part++) {
		spin_steps(1000);
		co_await std::suspend_always{};
	}
}

REAL_FRAME void drive(std::coroutine_handle<> handle)
{
	while (!handle.done())
		handle.resume();
}

int main(int argc, char **)
{
	drive(produce(2 + argc).handle);
}
#endif
