// Everyday C++, much inlined, on two threads; the argument is the number of records.
#include <algorithm>
#include <cstdio>
#include <future>
#include <map>
#include <numeric>
#include <regex>
#include <sstream>
#include <unordered_map>

static std::string log_line(long number)
{
	std::ostringstream line;
	line << "GET /item/" << number * 2654435761L % 4001 << " " << 200 + number % 3 * 100;
	return line.str();
}

static long digest(long records)
{
	const std::regex request(R"((\w+) /item/(\d+) (\d+))");
	std::unordered_map<std::string, std::map<int, long>> hits;
	long checksum = 0;
	for (long number = 0; number < records; number++) {
		const std::string line = log_line(number);
		std::smatch fields;
		if (std::regex_match(line, fields, request))
			hits[fields[2]][std::stoi(fields[3])]++;
		if (number % 5000 != 0)
			continue;
		std::vector<std::string> items;
		std::transform(hits.begin(), hits.end(), std::back_inserter(items),
			       [](const auto &entry) { return entry.first; });
		std::stable_sort(items.begin(), items.end());
		checksum += static_cast<long>(items.size());
	}
	return checksum;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
	const long records = argc > 1 ? std::stol(argv[1]) : 1000;
	auto other = std::async(std::launch::async, digest, records);
	const long own = digest(records);
	std::printf("%ld\n", own + other.get());
}
