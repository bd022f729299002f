#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/inspect/decoder_module.h"

#include <dlfcn.h>

static const struct decoder_module *module;

void decoder_start(enum luge_cpu cpu)
{
	void *library = dlopen(locate_module("luge-decoder.so"), RTLD_NOW);

	module = library ? dlsym(library, "luge_decoder") : NULL;

	const char *problem = module ? module->start(cpu) : dlerror();

	if (problem)
		fail("cannot start capstone: %s", problem);
}

bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	return module->read(code, address, instruction);
}
