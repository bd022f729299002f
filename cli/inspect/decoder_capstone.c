#include "cli/inspect/decoder_module.h"

#include "cli/inspect/operation_capstone.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The module is one decoder, for as long as it is loaded. */
static struct {
	csh handle;
	cs_insn *decoded;
} capstone;

static const char *start(enum luge_cpu cpu)
{
	if (capstone.decoded) {
		cs_free(capstone.decoded, 1);
		cs_close(&capstone.handle);
		capstone.decoded = NULL;
	}

	const cs_err error = cpu == LUGE_CPU_ARM64
				     ? cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone.handle)
				     : cs_open(CS_ARCH_X86, CS_MODE_64, &capstone.handle);

	if (error)
		return cs_strerror(error);
	cs_option(capstone.handle, CS_OPT_DETAIL, CS_OPT_ON);
	capstone.decoded = cs_malloc(capstone.handle);
	return capstone.decoded ? NULL : cs_strerror(cs_errno(capstone.handle));
}

/* On both CPUs a direct branch has its target as its only operand, or its last. */
static uint64_t branch_target(void)
{
	const char *space = strrchr(capstone.decoded->op_str, ' ');
	const char *operand = space ? space + 1 : capstone.decoded->op_str;
	char *end;

	if (!cs_insn_group(capstone.handle, capstone.decoded, CS_GRP_JUMP) &&
	    !cs_insn_group(capstone.handle, capstone.decoded, CS_GRP_CALL))
		return 0;

	const uint64_t target = strtoull(operand + (*operand == '#'), &end, 16);

	return *end ? 0 : target;
}

static bool read_one(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	if (!cs_disasm_iter(capstone.handle, &code.bytes, &code.size, &address, capstone.decoded))
		return false;
	instruction->size = capstone.decoded->size;
	instruction->target = branch_target();
	snprintf(instruction->text, sizeof instruction->text, "%s%s%s", capstone.decoded->mnemonic,
		 *capstone.decoded->op_str ? " " : "", capstone.decoded->op_str);
	return true;
}

static bool read_operation(struct luge_span code, uint64_t address, struct operation *operation)
{
	if (!cs_disasm_iter(capstone.handle, &code.bytes, &code.size, &address, capstone.decoded))
		return false;
	*operation = operation_from_capstone(capstone.decoded);
	return true;
}

const struct decoder_module luge_decoder = { start, read_one, read_operation };
