/* The numbers of call frame information, from DWARF 4 and the Linux Standard Base. */
#ifndef LUGE_CLI_DETOUR_DWARF_H
#define LUGE_CLI_DETOUR_DWARF_H

#include "patcher/sled.h"

enum {
	CFA_NOP = 0x00,
	CFA_ADVANCE_1 = 0x02,
	CFA_ADVANCE_2 = 0x03,
	CFA_ADVANCE_4 = 0x04,
	CFA_UNDEFINED = 0x07,
	CFA_REMEMBER = 0x0a,
	CFA_RECALL = 0x0b,
	CFA_DEFINE = 0x0c,
	CFA_DEFINE_REGISTER = 0x0d,
	CFA_DEFINE_OFFSET = 0x0e,
	CFA_DEFINE_EXPRESSION = 0x0f,
	CFA_DEFINE_SCALED = 0x12,
	CFA_DEFINE_SCALED_OFFSET = 0x13,
	CFA_VALUE_EXPRESSION = 0x16,
	/* These three hold an operand in their low six bits. */
	CFA_ADVANCE = 0x40,
	CFA_SAVED = 0x80,
	CFA_RESTORED = 0xc0,
	CFA_OPERAND_MASK = 0x3f,
};

/* How a pointer is stored: a form, plus what it counts from. */
enum {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORM_MASK = 0x0f,
	POINTER_FROM_ITSELF = 0x10,
	POINTER_FROM_TABLE = 0x30,
	POINTER_BASE_MASK = 0x70,
	POINTER_OMITTED = 0xff,
};

static inline unsigned dwarf_stack_pointer(enum luge_cpu cpu)
{
	return cpu == LUGE_CPU_ARM64 ? 31 : 7;
}

#endif
