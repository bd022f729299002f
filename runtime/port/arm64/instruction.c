#include "runtime/port/instruction.h"

#include <stddef.h>
#include <string.h>

struct form {
	uint32_t mask;
	uint32_t bits;
	bool goes_on;
	/* The field that holds a branch's distance, in words. */
	uint8_t lowest_bit;
	uint8_t width;
};

static const struct form forms[] = {
	{ 0x1c000000, 0x10000000, true, 0, 0 },   /* arithmetic with a constant */
	{ 0x0e000000, 0x0a000000, true, 0, 0 },   /* arithmetic on registers */
	{ 0x0e000000, 0x08000000, true, 0, 0 },   /* loads and stores of general registers */
	{ 0xfffff01f, 0xd503201f, true, 0, 0 },   /* hints: nop, bti, paciasp */
	{ 0xfffff0df, 0xd503309f, true, 0, 0 },   /* dsb and dmb */
	{ 0xfff00000, 0xd5300000, true, 0, 0 },   /* mrs */
	{ 0xff000010, 0x54000000, true, 5, 19 },  /* b.cond */
	{ 0x7e000000, 0x34000000, true, 5, 19 },  /* cbz and cbnz */
	{ 0x7e000000, 0x36000000, true, 5, 14 },  /* tbz and tbnz */
	{ 0xfc000000, 0x14000000, false, 0, 26 }, /* b */
	{ 0xffffffff, 0xd65f03c0, false, 0, 0 },  /* ret */
};

bool luge_decode_integer_instruction(const uint8_t *code, struct luge_instruction *instruction)
{
	uint32_t word;

	memcpy(&word, code, sizeof word);
	for (const struct form *form = forms; form < forms + sizeof forms / sizeof *forms; form++) {
		const int64_t range = (int64_t)1 << form->width;
		const int64_t field = word >> form->lowest_bit & (range - 1);

		if ((word & form->mask) != form->bits)
			continue;
		*instruction = (struct luge_instruction){
			sizeof word, form->goes_on, form->width != 0,
			4 * (field < range / 2 ? field : field - range)
		};
		return true;
	}
	return false;
}
