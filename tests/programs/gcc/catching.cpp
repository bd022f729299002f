/* With throwing.cpp: exceptions, inline functions in two objects, and a thunk. */
#include "shared.h"

#include <cstdio>

int destroyed;

/* The handler, and its return, are in the cold part. */
TRACED int attempt(int number)
{
	try {
		return relay(number) + checked(number);
	} catch (const std::runtime_error &) {
		return -1;
	}
}

int main()
{
	second *volatile object = make_second();
	int sum = 0;

	for (int number = 0; number < 8; number++) {
		sum += attempt(number);
		sum += object->other(number);
	}
	std::printf("%d %d\n", sum, destroyed);
	return 0;
}
