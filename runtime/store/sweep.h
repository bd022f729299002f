/* Frees the segments that nothing needs any more, after a process or an incident has been let go.
 */
#ifndef LUGE_RUNTIME_STORE_SWEEP_H
#define LUGE_RUNTIME_STORE_SWEEP_H

#include "runtime/store/directory.h"

/* Returns how many it freed. */
uint32_t luge_sweep(struct luge_directory *directory);

#endif
