/* Prints the room that each usual way of setting a process title finds, and writes over all of it
 * as nginx does. Then runs its arguments, if it has any. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

__attribute__((noinline)) void work(void)
{
	__asm__ volatile("");
}

static char *end_of(char *text)
{
	return text + strlen(text) + 1;
}

static unsigned long page_size_behind(char **variables)
{
	while (*variables++)
		continue;
	for (const unsigned long *entry = (unsigned long *)variables; entry[0]; entry += 2)
		if (entry[0] == AT_PAGESZ)
			return entry[1];
	return 0;
}

int main(int argc, char **argv, char **variables)
{
	char *title = argv[0];
	char *chain_end = end_of(argv[argc - 1]);
	char *last_end = chain_end;

	for (char **slot = environ; *slot; slot++) {
		last_end = end_of(*slot);
		if (*slot == chain_end) {
			chain_end = last_end;
			*slot = strdup(*slot);
		}
	}
	printf("chain %td, last %td, page %lu\n", chain_end - title, last_end - title,
	       page_size_behind(variables));
	fflush(stdout);
	for (int at = 0; at < argc; at++)
		argv[at] = strdup(argv[at]);
	memset(title, 'x', (size_t)(chain_end - title - 1));
	work();
	if (argc == 1)
		return 0;
	if (!chdir("/"))
		execv(argv[1], argv + 1);
	return errno;
}
