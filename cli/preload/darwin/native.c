/* The part of the inserted library for luge's own architecture, which only links the runtime. */
#include <luge.h>

/* A linker may leave out a library that nothing refers to. */
__attribute__((used)) static int (*const runtime)(const char *options) = luge_start;
