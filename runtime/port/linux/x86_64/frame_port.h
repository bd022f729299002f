/* How to unwind from a trampoline's first instruction, in DWARF with a data unit of -8. */
#ifndef LUGE_RUNTIME_PORT_LINUX_X86_64_FRAME_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_X86_64_FRAME_PORT_H

/* The frame is at rsp + 8, and the return address one word below it. */
#define LUGE_TRAMPOLINE_ENTRY_RULES 0x0c, 7, 8, 0x80 | 16, 1

#endif
