/* Proof that tracing works on this machine: a child process loads the real runtime, which patches
 * the probe's sleds, and the trace is read back. */
#ifndef LUGE_CLI_INSPECT_SELF_TEST_H
#define LUGE_CLI_INSPECT_SELF_TEST_H

#include "common/format.h"

enum { SELF_TEST_CALLS = 1000, SELF_TEST_SWITCHES = 20 };

/* Returns NULL and the clock that the runtime chose, or what went wrong, allocated. */
char *self_test_run(const char *runtime, enum luge_clock_source *clock);

#endif
