/* The trampolines that patched sleds call. Implemented for each CPU. */
#ifndef LUGE_RUNTIME_PROCESS_TRAMPOLINES_H
#define LUGE_RUNTIME_PROCESS_TRAMPOLINES_H

#include "runtime/record/switching.h"

/* Once, with the distance of struct luge_local from the thread pointer. */
const struct luge_trampolines *luge_trampolines_init(intptr_t local_offset);

#endif
