/* Traced code before main and after it. With -DLIBRARY, the same in a shared library. */
#include "check.h"

#ifdef LIBRARY
#define NAMED(name) library_##name
#else
#define NAMED(name) name
#endif

extern "C" {
LEAF(NAMED(in_constructor))
LEAF(NAMED(in_destructor))
LEAF(NAMED(in_exit_handler))
LEAF(NAMED(in_thread_destructor))
}

namespace
{
struct Global {
	UNTRACED Global() noexcept
	{
		call(NAMED(in_constructor), 1);
	}
	UNTRACED ~Global()
	{
		call(NAMED(in_destructor), 1);
	}
} global;

struct PerThread {
	UNTRACED ~PerThread()
	{
		call(NAMED(in_thread_destructor), 1);
	}
};

UNTRACED void *touch_thread_local(void * /*unused*/)
{
	thread_local PerThread value;

	return &value;
}

UNTRACED void on_exit_call()
{
	call(NAMED(in_exit_handler), 1);
}

UNTRACED __attribute__((constructor(101))) void earliest()
{
	call(NAMED(in_constructor), 10);
	CHECK(!atexit(on_exit_call));
	join(spawn(touch_thread_local, nullptr));
	touch_thread_local(nullptr);
}

UNTRACED __attribute__((destructor(101))) void latest()
{
	call(NAMED(in_destructor), MANY);
}
} // namespace

#ifndef LIBRARY
UNTRACED int main()
{
	EXPECT(in_constructor, 11);
	EXPECT(in_destructor, MANY + 1);
	EXPECT(in_exit_handler, 1);
	EXPECT(in_thread_destructor, 2);
}
#endif
