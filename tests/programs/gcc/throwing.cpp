#include "shared.h"

TRACED int relay(int number)
{
	const guard kept;

	return checked(number) + 1;
}

/* A call of other() through its second base goes by a thunk. */
struct both : first, second {
	int one() override;
	TRACED int other(int number) override;
};

int both::one()
{
	return 1;
}

int both::other(int number)
{
	return number + destroyed;
}

TRACED second *make_second()
{
	static both object;

	return &object;
}
