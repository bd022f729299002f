/* Names that are long, that double in length at each level, or that nest 300 deep. */
#include <pthread.h>
#include <unistd.h>
#include <utility>

#include <luge.h>

/* Tests ask for more, which clang-tidy would never finish. */
#ifndef DOUBLINGS
#define DOUBLINGS 2
#endif

#define KEEP __asm__ volatile("")

template <class A, class B> struct pair {
};
template <int N> struct doubled {
	using type = pair<typename doubled<N - 1>::type, typename doubled<N - 1>::type>;
};
template <> struct doubled<0> {
	using type = int;
};
template <int N> struct nested {
	using type = pair<typename nested<N - 1>::type, int>;
};
template <> struct nested<0> {
	using type = int;
};

namespace app
{
template <class T> struct box {
	static void open()
	{
		KEEP;
	}
	static void close()
	{
		KEEP;
	}
};
template <class T> void deep()
{
	KEEP;
}
} // namespace app

static void *count_matches(void * /*unused*/)
{
	return reinterpret_cast<void *>(static_cast<long>(luge_patch("app::*")));
}

/* With an argument, matches the names on a small stack, and exits with how many matched. */
int main(int argc, char ** /*unused*/)
{
	if (argc > 1) {
		const long least = sysconf(_SC_THREAD_STACK_MIN);
		pthread_attr_t small;
		pthread_t thread;
		void *count;

		pthread_attr_init(&small);
		pthread_attr_setstacksize(&small, least > 64 << 10 ? least : 64 << 10);
		pthread_create(&thread, &small, count_matches, nullptr);
		pthread_join(thread, &count);
		return static_cast<int>(reinterpret_cast<long>(count));
	}
	app::box<std::make_integer_sequence<int, 3000>>::open();
	app::box<std::make_integer_sequence<int, 3000>>::close();
	app::box<doubled<DOUBLINGS>::type>::open();
	app::box<doubled<DOUBLINGS>::type>::close();
	app::box<nested<100>::type>::close();
	app::deep<nested<300>::type>();
}
