// usage: server REQUESTS. Three threads answer that many requests each, a few of which are slow.
#include <luge.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <thread>
#include <vector>

#define CALLED [[gnu::noinline, clang::disable_tail_calls]]

// NOLINTBEGIN(misc-use-internal-linkage): the names are to read as a real program's would
namespace store
{
CALLED void compute(unsigned steps)
{
	for (volatile unsigned step = 0; step < steps * 8000; step = step + 1)
		continue;
}

template <typename Key> struct Index {
	CALLED static void search(Key key, unsigned levels)
	{
		compute(2 + key % 3);
		if (levels)
			search(key / 3, levels - 1);
	}
};

CALLED void read_from_disk()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

CALLED void fetch(unsigned key)
{
	Index<unsigned>::search(key, key % 4);
	if (key % 13 == 5) {
		luge_mark("cache miss");
		read_from_disk();
	}
}
} // namespace store

namespace http
{
CALLED void parse(unsigned request)
{
	store::compute(6 + request % 9);
}

CALLED void render(unsigned request)
{
	std::vector<unsigned> rows(2000 + request % 7 * 900);

	for (unsigned &row : rows)
		row = request = request * 1664525 + 1013904223;
	std::sort(rows.begin(), rows.end());
	store::compute(rows[0] % 2 + 4);
}

CALLED void handle(unsigned request)
{
	parse(request);
	store::fetch(request);
	render(request);
}

CALLED void serve(const char *name, unsigned first, unsigned count)
{
	pthread_setname_np(pthread_self(), name);
	for (unsigned request = first; request < first + count; request++)
		handle(request);
}
} // namespace http
// NOLINTEND(misc-use-internal-linkage)

int main(int argc, char **argv)
{
	const unsigned count = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
	std::thread first(http::serve, "worker-1", 0, count);
	std::thread second(http::serve, "worker-2", 100, count);

	http::serve("server", 200, count);
	first.join();
	second.join();
}
