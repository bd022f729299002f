/* How to unwind from a trampoline's first instruction, in DWARF with a data unit of -8. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ARM64_FRAME_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ARM64_FRAME_PORT_H

/* The frame is at sp + 16. The way back, in column 16, is in x30, and the function's own x30 is one
 * word below the frame. */
#define LUGE_TRAMPOLINE_ENTRY_RULES 0x0c, 31, 16, 0x09, 16, 30, 0x80 | 30, 1

#endif
