#include "cli/inspect/decoder.h"

const char *decoder_start(enum luge_cpu cpu)
{
	(void)cpu;
	return "this luge was built without capstone";
}

bool decoder_read_operation(struct luge_span code, uint64_t address, struct operation *operation)
{
	(void)code;
	(void)address;
	(void)operation;
	return false;
}

bool decoder_read(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	(void)code;
	(void)address;
	(void)instruction;
	return false;
}
