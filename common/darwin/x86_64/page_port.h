#ifndef LUGE_COMMON_DARWIN_X86_64_PAGE_PORT_H
#define LUGE_COMMON_DARWIN_X86_64_PAGE_PORT_H

/* The only size there is, and the most that a section may be aligned to. */
#define LUGE_LARGEST_PAGE 4096

#endif
