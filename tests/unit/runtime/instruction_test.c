/* Whatever this CPU's decoder accepts, capstone must find to be as long, to lead to the same places
 * and to name only general registers. */
#include "patcher/binary/sled_map.h"
#include "runtime/port/instruction.h"
#include "tests/unit/suite.h"

#include <capstone/capstone.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#define PC 0x1000000000LL

static const bool is_x86_64 = LUGE_HOST_CPU == LUGE_CPU_X86_64;

static void fill(uint8_t code[LUGE_LONGEST_INSTRUCTION], unsigned *seed)
{
	static const uint8_t openings[] = { 0x0f, 0x0f, 0x48, 0x41, 0x66, 0x64, 0xf3 };

	for (int i = 0; i < LUGE_LONGEST_INSTRUCTION; i++)
		code[i] = (uint8_t)(rand_r(seed) >> 8);
	for (int i = is_x86_64 ? rand_r(seed) % 4 : 0; i--;)
		code[i] = openings[(size_t)rand_r(seed) % sizeof openings];
}

static bool matches(const regex_t *pattern, const char *text)
{
	return !regexec(pattern, text, 0, NULL, 0);
}

START_TEST(accepted_instructions_are_what_capstone_finds)
{
	regex_t forbidden, branch, stop;
	unsigned seed = 1, judged = 0;
	csh judge;

	regcomp(&forbidden,
		is_x86_64 ? "mm[0-9]|st\\(|^f|call|save|stor|mxcsr|emms|^x(begin|abort)"
			  : "[ {][bhsdqvz][0-9]+([,.]|$)|^(bl|blr|br|msr|svc) ",
		REG_EXTENDED);
	regcomp(&branch, "^(j[a-z]+|b|b\\...|[ct]bn?z) ", REG_EXTENDED);
	regcomp(&stop, "^(jmp|b|ret) ", REG_EXTENDED);
	ck_assert_int_eq(cs_open(is_x86_64 ? CS_ARCH_X86 : CS_ARCH_ARM64,
				 is_x86_64 ? CS_MODE_64 : CS_MODE_ARM, &judge),
			 0);
	for (int round = 0; round < 200000; round++) {
		uint8_t code[LUGE_LONGEST_INSTRUCTION];
		struct luge_instruction ours;
		cs_insn *theirs;
		char text[200];

		fill(code, &seed);
		/* One that is not valid would fault, whatever has been saved. */
		if (!luge_decode_integer_instruction(code, &ours) ||
		    !cs_disasm(judge, code, sizeof code, PC, 1, &theirs))
			continue;
		snprintf(text, sizeof text, "%s %s", theirs->mnemonic, theirs->op_str);
		if (ours.size != theirs->size || matches(&forbidden, text) ||
		    ours.branches != matches(&branch, text) ||
		    ours.goes_on == matches(&stop, text) ||
		    (ours.branches &&
		     strtoll(strrchr(text, 'x') + 1, NULL, 16) != PC + ours.distance))
			ck_abort_msg("wrong about %s, of %d bytes", text, ours.size);
		cs_free(theirs, 1);
		judged++;
	}
	ck_assert_uint_gt(judged, 20000);
	cs_close(&judge);
	regfree(&forbidden);
	regfree(&branch);
	regfree(&stop);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, accepted_instructions_are_what_capstone_finds);
	return run_suite("instruction", tests);
}
