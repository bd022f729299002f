#ifndef LUGE_COMMON_DARWIN_ARM64_PAGE_PORT_H
#define LUGE_COMMON_DARWIN_ARM64_PAGE_PORT_H

/* The only size there is, and the most that a section may be aligned to. */
#define LUGE_LARGEST_PAGE 16384

#endif
