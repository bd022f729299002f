#ifndef LUGE_RUNTIME_PAGE_PORT_H
#define LUGE_RUNTIME_PAGE_PORT_H

/* The only size there is, and the most that a section may be aligned to. */
#define LUGE_LARGEST_PAGE 4096

#endif
