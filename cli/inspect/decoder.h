/* Machine code as text, for either CPU. */
#ifndef LUGE_CLI_INSPECT_DECODER_H
#define LUGE_CLI_INSPECT_DECODER_H

#include "patcher/binary/binary.h"

struct instruction {
	size_t size;
	char text[200];
	uint64_t target; /* of a direct call or jump, else 0 */
};

/* Ends the program if it was built without capstone. */
void decoder_start(enum luge_cpu cpu);

/* Decodes the start of `code`, which stands at `address`. Returns false if it is no instruction. */
bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction);

#endif
