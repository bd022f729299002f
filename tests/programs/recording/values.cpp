// The same for what C++ adds: methods, overloads, references, bases and strings.
#include <cstdint>
#include <string>
#include <string_view>

#define TRACED __attribute__((noinline))

namespace store
{
const void *volatile sink;
volatile long number;

enum class Kind : std::uint8_t { get = 0, put = 200 };

struct Base {
	long hits = 3;
};

class Table : public Base
{
	static int shared;
	std::string name = "a name that is too long for the string's own room";

      public:
	TRACED bool find(const std::string &key, std::string_view part, Kind kind,
			 const int &limit);
};

bool Table::find(const std::string &key, std::string_view part, Kind kind, const int &limit)
{
	sink = this;
	sink = &key;
	sink = part.data();
	number = limit;
	number = static_cast<long>(kind) + static_cast<long>(part.size());
	return number;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): how that is passed is the point
TRACED void put(std::string key, long size)
{
	sink = key.data();
	number = size;
}

TRACED void put(double ratio, long size)
{
	number = size + static_cast<long>(ratio);
}
} // namespace store

int main(int argc, char ** /* argv */)
{
	store::Table table;
	const std::string whole = "one two three";

	table.find("user:42", std::string_view(whole).substr(4, 3), store::Kind::put, argc + 8);
	store::put(std::string("copy"), argc + 1);
	store::put(argc / 2.0, argc + 2);
}
