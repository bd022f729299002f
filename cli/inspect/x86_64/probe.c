#include "cli/inspect/probe.h"

/* jmp +9 and a 9-byte nop; ret and a 10-byte nop. With 4 bytes before the first and 3 between them,
 * both start at even addresses, as a compiler's do. */
#define ENTRY_SLED ".byte 0xeb, 0x09, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 2, 0, 0"
#define EXIT_SLED ".byte 0xc3, 0x2e, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 2, 0, 0"

PROBE_DEFINE("endbr64", ENTRY_SLED, "leal 1(%rdi), %eax", EXIT_SLED, "");
