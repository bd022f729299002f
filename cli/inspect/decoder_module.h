/* The decoder is a module of its own, loaded only when it is needed: relocating capstone's tables
 * takes longer than the rest of the command's start. */
#ifndef LUGE_CLI_INSPECT_DECODER_MODULE_H
#define LUGE_CLI_INSPECT_DECODER_MODULE_H

#include "cli/inspect/decoder.h"

/* As in decoder.h. */
struct decoder_module {
	const char *(*start)(enum luge_cpu cpu);
	bool (*read)(struct luge_span code, uint64_t address, struct instruction *instruction);
	bool (*read_operation)(struct luge_span code, uint64_t address,
			       struct operation *operation);
};

extern const struct decoder_module luge_decoder __attribute__((visibility("default")));

#endif
