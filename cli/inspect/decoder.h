/* Machine code as text, for either CPU, and as operations, for x86_64. */
#ifndef LUGE_CLI_INSPECT_DECODER_H
#define LUGE_CLI_INSPECT_DECODER_H

#include "cli/inspect/operation.h"
#include "patcher/binary/binary.h"

struct instruction {
	size_t size;
	char text[200];
	uint64_t target; /* of a direct call or jump, else 0 */
};

/* Returns NULL, or why there is no decoder. */
const char *decoder_start(enum luge_cpu cpu);

/* Decodes the start of `code`, which stands at `address`. Returns false if it is no instruction. */
bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction);

bool decoder_read_operation(struct luge_span code, uint64_t address, struct operation *operation);

#endif
