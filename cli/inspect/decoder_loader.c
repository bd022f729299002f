#include "cli/core/locate.h"
#include "cli/inspect/decoder_module.h"

#include <dlfcn.h>

static const struct decoder_module *module;

const char *decoder_start(enum luge_cpu cpu)
{
	module = load_module("luge-decoder.so", "luge_decoder");
	return module ? module->start(cpu) : dlerror();
}

bool decoder_read_operation(struct luge_span code, uint64_t address, struct operation *operation)
{
	return module->read_operation(code, address, operation);
}

bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	return module->read(code, address, instruction);
}
