// Spends equal time under C++ names that are easily cut short or merged.
#include <string>

#include "work.h"

namespace
{
REAL_FRAME void hidden(double seconds)
{
	spin(seconds);
	NO_TAIL_CALL();
}
} // namespace

namespace shop
{
REAL_FRAME void price(int /*unused*/)
{
	hidden(0.05);
	NO_TAIL_CALL();
}

REAL_FRAME void price(const std::string & /*unused*/)
{
	hidden(0.05);
	NO_TAIL_CALL();
}

template <typename Signature> REAL_FRAME int visit()
{
	hidden(0.05);
	return 1;
}

static void with_lambdas()
{
	auto first = [](double seconds) __attribute__((always_inline))
	{
		hidden(seconds);
	};
	auto second = [](double seconds) __attribute__((always_inline))
	{
		hidden(seconds);
	};
	first(0.05);
	second(0.05);
	NO_TAIL_CALL();
}
} // namespace shop

int main()
{
	shop::price(1);
	shop::price("pear");
	shop::with_lambdas();
	return shop::visit<void(int, char (*)(long))>() - 1;
}
