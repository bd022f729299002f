#include "cli/inspect/decoder_module.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static csh handle;
static cs_insn *decoded;

static const char *start(enum luge_cpu cpu)
{
	const cs_err error = cpu == LUGE_CPU_ARM64 ? cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle)
						   : cs_open(CS_ARCH_X86, CS_MODE_64, &handle);

	if (error)
		return cs_strerror(error);
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoded = cs_malloc(handle);
	return decoded ? NULL : cs_strerror(cs_errno(handle));
}

/* On both CPUs a direct branch has its target as its only operand, or its last. */
static uint64_t branch_target(void)
{
	const char *space = strrchr(decoded->op_str, ' ');
	const char *operand = space ? space + 1 : decoded->op_str;
	char *end;

	if (!cs_insn_group(handle, decoded, CS_GRP_JUMP) &&
	    !cs_insn_group(handle, decoded, CS_GRP_CALL))
		return 0;

	const uint64_t target = strtoull(operand + (*operand == '#'), &end, 16);

	return *end ? 0 : target;
}

static bool read_one(struct luge_span code, uint64_t address, struct instruction *instruction)
{
	if (!cs_disasm_iter(handle, &code.bytes, &code.size, &address, decoded))
		return false;
	instruction->size = decoded->size;
	instruction->target = branch_target();
	snprintf(instruction->text, sizeof instruction->text, "%s%s%s", decoded->mnemonic,
		 *decoded->op_str ? " " : "", decoded->op_str);
	return true;
}

const struct decoder_module luge_decoder = { start, read_one };
