/* Finds an allocator inside the program, whose calls to it pass through no address table. */
#ifndef LUGE_RUNTIME_FEATURES_ALLOC_LINKED_IN_H
#define LUGE_RUNTIME_FEATURES_ALLOC_LINKED_IN_H

/* What to call it, by the symbols in the program's file. NULL if there is none, or if the program
 * is static, so that no allocation at all can be seen. Needs the runtime lock. */
const char *luge_linked_in_allocator(void);

#endif
