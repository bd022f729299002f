#include "cli/inspect/operation_capstone.h"

#include <string.h>

enum { DISTANCE_SIZE = 4 };

/* The number that instructions give a general register, by its name for 64 or 32 bits. */
static uint8_t register_number(x86_reg name)
{
	static const x86_reg names[][2] = {
		{ X86_REG_RAX, X86_REG_EAX }, { X86_REG_RCX, X86_REG_ECX },
		{ X86_REG_RDX, X86_REG_EDX }, { X86_REG_RBX, X86_REG_EBX },
		{ X86_REG_RSP, X86_REG_ESP }, { X86_REG_RBP, X86_REG_EBP },
		{ X86_REG_RSI, X86_REG_ESI }, { X86_REG_RDI, X86_REG_EDI },
	};

	if (name >= X86_REG_R8 && name <= X86_REG_R15)
		return (uint8_t)(8 + name - X86_REG_R8);
	if (name >= X86_REG_R8D && name <= X86_REG_R15D)
		return (uint8_t)(8 + name - X86_REG_R8D);
	for (uint8_t number = 0; number < 8; number++)
		if (names[number][0] == name || names[number][1] == name)
			return number;
	return NO_REGISTER;
}

/* Where the instruction holds `distance`, or 0 unless that is in just one place. capstone's own
 * offsets are wrong for some prefixes. The place follows a ModRM byte that asks for rip. */
static uint8_t find_distance(const cs_insn *decoded, int32_t distance)
{
	uint8_t found = 0;

	for (uint8_t at = 2; at + DISTANCE_SIZE <= decoded->size; at++) {
		if ((decoded->bytes[at - 1] & 0xc7) != 0x05 ||
		    memcmp(decoded->bytes + at, &distance, DISTANCE_SIZE) != 0)
			continue;
		if (found)
			return 0;
		found = at;
	}
	return found;
}

/* Returns the origin of what is loaded from there. */
static enum origin read_memory(const cs_insn *decoded, const x86_op_mem *memory,
			       struct operation *operation)
{
	if (memory->base == X86_REG_RIP || memory->base == X86_REG_EIP) {
		operation->target =
			operation_address(decoded->address + decoded->size + memory->disp);
		operation->is_relative = true;
		operation->distance_at = find_distance(decoded, (int32_t)memory->disp);
		operation->is_pinned |= !operation->distance_at || !operation->target ||
					memory->base == X86_REG_EIP;
		return ORIGIN_VARIABLE;
	}
	if (memory->base == X86_REG_RSP) {
		operation->uses_red_zone = memory->disp < 0;
		return ORIGIN_STACK;
	}
	if (memory->base != X86_REG_INVALID || memory->segment == X86_REG_FS ||
	    memory->segment == X86_REG_GS)
		return ORIGIN_MEMORY;
	operation->target = operation_address((uint64_t)memory->disp);
	return memory->index == X86_REG_INVALID ? ORIGIN_VARIABLE : ORIGIN_TABLE;
}

/* Returns the origin of the last operand. */
static enum origin read_operands(const cs_insn *decoded, struct operation *operation)
{
	const cs_x86 *details = &decoded->detail->x86;
	enum origin origin = ORIGIN_UNKNOWN;

	for (const cs_x86_op *operand = details->operands;
	     operand < details->operands + details->op_count; operand++) {
		origin = operand->type == X86_OP_REG ? ORIGIN_REGISTER : ORIGIN_UNKNOWN;
		if (operand->type == X86_OP_MEM)
			origin = read_memory(decoded, &operand->mem, operation);
		else if (operand->type == X86_OP_IMM)
			operation->immediate = operation_address((uint64_t)operand->imm);
	}
	if (details->op_count && details->operands[0].type == X86_OP_REG)
		operation->subject = register_number(details->operands[0].reg);
	return origin;
}

/* Only the plain forms can be moved: 70+cc, eb, 0f 80+cc and e9, after any bnd or hint prefix. */
static void read_direct_branch(const cs_insn *decoded, struct operation *operation)
{
	const uint8_t *opcode = decoded->bytes;

	while (*opcode == 0xf2 || *opcode == 0x2e || *opcode == 0x3e)
		opcode++;
	operation->target = operation->immediate;
	operation->immediate = 0;
	if (*opcode == 0xe9 || (*opcode == 0x0f && (opcode[1] & 0xf0) == 0x80))
		operation->distance_at = (uint8_t)(decoded->size - DISTANCE_SIZE);
	else if (*opcode != 0xeb && (*opcode & 0xf0) != 0x70)
		operation->is_pinned = true;
}

static bool is_in_group(const cs_insn *decoded, unsigned group)
{
	return memchr(decoded->detail->groups, (int)group, decoded->detail->groups_count);
}

static enum flow flow_of(const cs_insn *decoded, bool has_immediate)
{
	switch (decoded->id) {
	case X86_INS_NOP:
		return FLOW_NOP;
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		return has_immediate ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case X86_INS_RET:
		return has_immediate ? FLOW_UNKNOWN : FLOW_RETURN;
	case X86_INS_UD2:
	case X86_INS_UD0:
	case X86_INS_UD2B:
	case X86_INS_HLT:
		return FLOW_TRAP;
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
	case X86_INS_XBEGIN:
		return FLOW_BRANCH;
	case X86_INS_LJMP:
	case X86_INS_LCALL:
		return FLOW_UNKNOWN;
	default:
		if (is_in_group(decoded, CS_GRP_RET) || is_in_group(decoded, CS_GRP_IRET))
			return FLOW_UNKNOWN;
		return is_in_group(decoded, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static void read_result(const cs_insn *decoded, enum origin operand, struct operation *operation)
{
	enum { STACK_POINTER = 4, FRAME_POINTER = 5 };
	const cs_x86_op *source = &decoded->detail->x86.operands[1];
	const uint8_t from =
		source->type == X86_OP_REG ? register_number(source->reg) : NO_REGISTER;

	if (decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST ||
	    decoded->id == X86_INS_PUSH)
		operation->subject = NO_REGISTER;
	else if (decoded->id == X86_INS_ADD || decoded->id == X86_INS_LEA)
		operation->origin = operand == ORIGIN_VARIABLE ? ORIGIN_UNKNOWN : ORIGIN_SUM;
	else if (decoded->id == X86_INS_MOV && operand != ORIGIN_REGISTER)
		operation->origin = operand;
	else if (decoded->id == X86_INS_MOV && from == STACK_POINTER)
		operation->origin = ORIGIN_STACK_POINTER;
	if (operation->subject == STACK_POINTER && from != FRAME_POINTER &&
	    (decoded->id == X86_INS_MOV || decoded->id == X86_INS_XCHG)) {
		operation->replaces_stack = true;
		operation->subject = from;
	}
}

struct operation operation_from_capstone(const cs_insn *decoded)
{
	const cs_x86 *details = &decoded->detail->x86;
	const bool has_immediate = details->op_count && details->operands[0].type == X86_OP_IMM;
	struct operation operation = { .size = (uint8_t)decoded->size,
				       .subject = NO_REGISTER,
				       .flow = flow_of(decoded, has_immediate) };

	operation.is_filler = operation.flow == FLOW_NOP || decoded->id == X86_INS_INT3;
	operation.is_landing = decoded->id == X86_INS_ENDBR64;
	/* The kernel goes back to a system call by its address, and a debugger to its trap. */
	operation.is_pinned = operation.is_landing || operation.flow == FLOW_CALL ||
			      operation.flow == FLOW_TRAP || operation.flow == FLOW_UNKNOWN ||
			      is_in_group(decoded, CS_GRP_INT);
	if (operation.flow == FLOW_NOP && !strstr(decoded->op_str, "rip"))
		return operation;

	const enum origin operand = read_operands(decoded, &operation);

	if (operation_is_direct_branch(&operation) ||
	    (operation.flow == FLOW_CALL && has_immediate))
		read_direct_branch(decoded, &operation);
	else if (operation.flow == FLOW_INDIRECT_JUMP || operation.flow == FLOW_CALL)
		operation.origin = operand;
	else
		read_result(decoded, operand, &operation);
	return operation;
}
