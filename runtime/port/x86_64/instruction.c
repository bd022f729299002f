#include "runtime/port/instruction.h"

#include <string.h>

enum { MOST_PREFIXES = 8, LONGEST_VALID = 15 };

/* What follows each opcode, sixteen to a row:
 *
 *   -  refused    .  nothing          m  a ModRM operand
 *   b  a byte     z  2 or 4 bytes     B, Z  a ModRM operand, and then those
 *   v  2, 4 or 8 bytes                r  nothing, and it returns
 *   j, J  a branch of 1 or 4 bytes    u, U  the same, always taken */
static const char one_byte_forms[] = "mmmmbz--mmmmbz--"
				     "mmmmbz--mmmmbz--"
				     "mmmmbz--mmmmbz--"
				     "mmmmbz--mmmmbz--"
				     "----------------"
				     "................"
				     "---m----zZbB----"
				     "jjjjjjjjjjjjjjjj"
				     "BZ-Bmmmmmmmm-m--"
				     "..........------"
				     "--------bz------"
				     "bbbbbbbbvvvvvvvv"
				     "BB-r--BZ-.------"
				     "mmmm------------"
				     "---------U-u----"
				     "------mm------mm";

/* After 0f: nop, rdtsc, cmov, jcc, setcc, bt, imul, cmpxchg, movzx, movsx, xadd and bswap. */
static const char two_byte_forms[] = "----------------"
				     "---------------m"
				     "----------------"
				     "-.--------------"
				     "mmmmmmmmmmmmmmmm"
				     "----------------"
				     "----------------"
				     "----------------"
				     "JJJJJJJJJJJJJJJJ"
				     "mmmmmmmmmmmmmmmm"
				     "---m-----------m"
				     "mm----mm------mm"
				     "mm------........"
				     "----------------"
				     "----------------"
				     "----------------";

/* Segments, the operand size and lock. */
static bool is_prefix(uint8_t byte)
{
	return byte == 0x2e || byte == 0x3e || byte == 0x64 || byte == 0x65 || byte == 0x66 ||
	       byte == 0xf0;
}

/* For some opcodes, the middle bits of the ModRM byte choose the operation. */
static int one_byte_form(const uint8_t *opcode)
{
	const unsigned operation = opcode[1] >> 3 & 7;

	switch (*opcode) {
	case 0xc6: /* mov, but not xabort */
	case 0xc7: /* or xbegin */
		return operation ? '-' : one_byte_forms[*opcode];
	case 0xf6: /* test takes a constant; not, neg, mul and div do not */
		return operation == 1 ? '-' : "Bm"[operation > 0];
	case 0xf7:
		return operation == 1 ? '-' : "Zm"[operation > 0];
	case 0xfe: /* inc and dec, but no call or jmp */
	case 0xff:
		return operation < 2 ? 'm' : '-';
	default:
		return one_byte_forms[*opcode];
	}
}

/* The ModRM byte, with its index byte and displacement. */
static unsigned operand_size(const uint8_t *operand)
{
	const unsigned mode = *operand >> 6;
	const bool has_index = mode != 3 && (*operand & 7) == 4;
	const unsigned base = operand[has_index] & 7;

	return 1 + has_index + (mode == 1) + (mode == 2 || (!mode && base == 5) ? 4 : 0);
}

static unsigned constant_size(int form, bool is_16_bit, bool is_64_bit)
{
	if (strchr("bBju", form))
		return 1;
	if (form == 'v' && is_64_bit)
		return 8;
	if (strchr("zZvJU", form))
		return is_16_bit && !is_64_bit ? 2 : 4;
	return 0;
}

bool luge_decode_integer_instruction(const uint8_t *code, struct luge_instruction *instruction)
{
	const uint8_t *at = code;
	bool is_16_bit = false;
	int32_t far = 0;

	*instruction = (struct luge_instruction){ .size = 4, .goes_on = true };
	if (!memcmp(code, "\xf3\x0f\x1e\xfa", 4)) /* endbr64 */
		return true;
	for (; at < code + MOST_PREFIXES && is_prefix(*at); at++)
		is_16_bit |= *at == 0x66;

	const bool is_64_bit = (*at & 0xf8) == 0x48;

	at += (*at & 0xf0) == 0x40; /* REX */

	const int form = *at == 0x0f ? two_byte_forms[*++at] : one_byte_form(at);
	const unsigned constant = constant_size(form, is_16_bit, is_64_bit);

	at++;
	at += strchr("mBZ", form) ? operand_size(at) : 0;
	instruction->size = (uint8_t)(at - code + constant);
	instruction->goes_on = !strchr("ruU", form);
	instruction->branches = strchr("jJuU", form);
	memcpy(&far, at, sizeof far);
	instruction->distance = instruction->size + (int64_t)(constant == 1 ? (int8_t)*at : far);
	/* CPUs differ on what the operand size does to a branch. */
	return form != '-' && instruction->size <= LONGEST_VALID &&
	       !(is_16_bit && (instruction->branches || !instruction->goes_on));
}
