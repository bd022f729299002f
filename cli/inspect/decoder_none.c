#include "cli/core/message.h"
#include "cli/inspect/decoder.h"

void decoder_start(enum luge_cpu cpu)
{
	(void)cpu;
	fail("this luge was built without capstone, which --disasm needs");
}

bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	(void)code;
	(void)address;
	(void)instruction;
	return false;
}
