/* What both throwing.cpp and catching.cpp have a copy of. */
#ifndef GCC_SHARED_H
#define GCC_SHARED_H

#include <stdexcept>

#define TRACED __attribute__((noinline))

extern int destroyed;

struct guard {
	TRACED ~guard()
	{
		destroyed++;
	}
};

TRACED inline int checked(int number)
{
	const guard kept;

	if (number % 4 == 3)
		throw std::runtime_error("three");
	return number;
}

struct first {
	virtual int one() = 0;
};

struct second {
	virtual int other(int number) = 0;
};

int relay(int number);
second *make_second();

#endif
