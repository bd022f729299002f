/* Part of the decoder's module. */
#ifndef LUGE_CLI_INSPECT_OPERATION_CAPSTONE_H
#define LUGE_CLI_INSPECT_OPERATION_CAPSTONE_H

#include "cli/inspect/operation.h"

#include <capstone/capstone.h>

/* `decoded` is of x86_64, and has its details. */
struct operation operation_from_capstone(const cs_insn *decoded);

#endif
