#ifndef LUGE_COMMON_LINUX_X86_64_PAGE_PORT_H
#define LUGE_COMMON_LINUX_X86_64_PAGE_PORT_H

/* Data that is aligned to more gets a segment of its own, and valgrind then reads none of the
 * program's symbols. */
#define LUGE_LARGEST_PAGE 4096

#endif
