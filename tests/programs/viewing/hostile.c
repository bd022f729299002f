/* Names that would break a format or run as code, were they not taken as data. They are given to
 * the functions by objcopy, since an assembler does not take them. */
#include <luge.h>
#include <pthread.h>

#define NAMED(name)                                                 \
	__attribute__((noinline, used)) static void name(void)      \
	{                                                           \
		for (volatile int step = 0; step < 1000000; step++) \
			continue;                                   \
	}

NAMED(hostile0)
NAMED(hostile1)
NAMED(hostile2)
NAMED(hostile3)
NAMED(hostile4)

int main(int argc, char **argv)
{
	pthread_setname_np(pthread_self(), "</script>\"\n\xff");
	hostile0();
	hostile1();
	for (int at = 1; at < argc; at++)
		luge_mark(argv[at]);
	hostile2();
	hostile3();
	hostile4();
	return 0;
}
