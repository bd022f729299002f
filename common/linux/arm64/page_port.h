#ifndef LUGE_COMMON_LINUX_ARM64_PAGE_PORT_H
#define LUGE_COMMON_LINUX_ARM64_PAGE_PORT_H

/* Of any kernel that we run on. */
#define LUGE_LARGEST_PAGE 65536

#endif
