/* A program for every mode. Given an argument, it goes on until its input ends. */
#include "safety/check.h"

#include <poll.h>

struct request {
	const char *key;
	int size;
};

LEAF(hash)

TRACED long lookup(const struct request *request, double weight)
{
	free(strdup(request->key));
	if (request->size == 7)
		usleep(30000);
	KEEP();
	return hash(request->size) + (long)weight;
}

int main(int argc, char **argv)
{
	struct pollfd input = { .events = POLLIN };

	(void)argv;
	if (argc > 1)
		dprintf(1, "ready %d\n", getpid());
	do {
		for (int size = 0; size < 10; size++)
			CHECK(lookup(&(struct request){ size == 7 ? "slow" : "quick", size }, size * 2.0) ==
			      3 * size + 1);
	} while (argc > 1 && !poll(&input, 1, 0));
	return 0;
}
