#include "cli/inspect/probe.h"

/* b +32, over seven nops. */
#define SLED ".long 0x14000008\n.rept 7\nnop\n.endr"

/* bti c, spelt so that any assembler takes it. */
PROBE_DEFINE("hint #34", SLED, "add w0, w0, #1", SLED, "ret");
