/* Left out of every build but that with -Dcontracts=true. */
#include "runtime/base/contract.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void luge_contract_broken(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "luge: %s:%d: broken contract: %s\n", file, line, condition);
	abort();
}
