/* A program for every mode. One request is slow. */
#include "safety/check.h"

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

int main(void)
{
	for (int size = 0; size < 10; size++) {
		const struct request request = { size == 7 ? "slow" : "quick", size };

		CHECK(lookup(&request, size * 2.0) == 3 * size + 1);
	}
	return 0;
}
