/* Where the trampolines must stand. Assembly includes this too.
 *
 * A sled's head holds only the low byte of its call's distance, and changing the route must be one
 * store. Adding to that byte moves the target up by as much, or, where it wraps round, down by 256
 * less. So each other route has two places, 256 bytes apart, around each fast trampoline. */
#ifndef LUGE_PATCHER_ENCODE_X86_64_LAYOUT_H
#define LUGE_PATCHER_ENCODE_X86_64_LAYOUT_H

/* Above the fast trampoline. The first three have room only for a jump. */
#define LUGE_X86_64_GENERAL_AT 113
#define LUGE_X86_64_TREE_AT 118
#define LUGE_X86_64_COARSE_TREE_AT 123
#define LUGE_X86_64_COARSE_AT 128

/* The fast trampolines, from the start of all. */
#define LUGE_X86_64_ENTRY_AT 192
#define LUGE_X86_64_EXIT_AT 640
#define LUGE_X86_64_TRAMPOLINES_SIZE 896

#endif
