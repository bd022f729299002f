/* Every patched form on both CPUs, with capstone as the judge. */
#include "patcher/encode/arm64/encoder.h"
#include "patcher/encode/x86_64/encoder.h"
#include "tests/unit/suite.h"

#include <capstone/capstone.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PC 0x10000000ULL
#define TAG 0x00123455U

/* Each is another address, and arm64 has one general trampoline. */
static const struct luge_targets targets = {
	.entry = { 0, 0x10100080, 0x10100000, 0x10100200, 0x10100300, 0x10100400 },
	.exit = { 0, 0x10100180, 0x10100000, 0x10100280, 0x10100380, 0x10100480 },
};

#define FAST LUGE_ROUTE_FAST

/* Whether it is one of the two places of the route, around the fast trampoline. */
static bool is_place_of(uint64_t target, uint64_t fast, enum luge_route route)
{
	const uint64_t above = fast + luge_x86_64_place(route);

	return target == above || (route != FAST && target == above - 256);
}

/* The first `count` instructions, separated by "; ". */
static const char *decode(cs_arch cpu, const uint8_t *code, size_t size, uint64_t pc, size_t count)
{
	static char text[512];
	cs_insn *decoded;
	size_t used = 0;
	csh judge;

	ck_assert_int_eq(cs_open(cpu, cpu == CS_ARCH_X86 ? CS_MODE_64 : CS_MODE_ARM, &judge), 0);
	ck_assert_uint_eq(cs_disasm(judge, code, size, pc, count, &decoded), count);
	for (size_t i = 0; i < count; i++) {
		used += (size_t)sprintf(text + used, "%s%s%s", i ? "; " : "", decoded[i].mnemonic,
					*decoded[i].op_str ? " " : "");
		for (const char *c = decoded[i].op_str; *c; c++)
			if (*c != '#')
				text[used++] = *c;
		text[used] = '\0';
	}
	cs_free(decoded, count);
	cs_close(&judge);
	return text;
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

struct x86_64_sled {
	_Alignas(2) uint8_t code[16];
};

static struct x86_64_sled compiled(enum luge_sled_kind kind)
{
	static const struct x86_64_sled jump = { "\xeb\x09\x66\x0f\x1f\x84\0\0\x02\0\0\xff\xe0" };
	static const struct x86_64_sled ret = { "\xc3\x2e\x66\x0f\x1f\x84\0\0\x02\0\0" };

	return kind == LUGE_SLED_EXIT ? ret : jump;
}

static const char *x86_64(const struct x86_64_sled *sled, size_t count)
{
	return decode(CS_ARCH_X86, sled->code, sizeof sled->code, PC, count);
}

static uint64_t x86_64_call_target(const struct x86_64_sled *sled, uint64_t pc)
{
	const char *text = decode(CS_ARCH_X86, sled->code, sizeof sled->code, pc, 1);

	ck_assert_mem_eq(text, "call ", 5);
	return strtoull(text + 5, NULL, 16);
}

START_TEST(x86_64_sleds_call_and_go_on)
{
	static const char *const jump = "jmp 0x1000000b";
	const enum luge_sled_kind kind = _i;
	struct x86_64_sled sled = compiled(kind);

	ck_assert(luge_x86_64_is_pristine(sled.code, PC, kind));
	luge_x86_64_write_body(sled.code, PC, kind, &targets, TAG);
	ck_assert_str_eq(x86_64(&sled, 1), kind == LUGE_SLED_EXIT ? "ret" : jump);
	ck_assert(!luge_x86_64_is_pristine(sled.code, PC, kind));

	const struct x86_64_sled prepared = sled;

	luge_x86_64_set_route(sled.code, PC, kind, &targets, LUGE_ROUTE_FAST);
	ck_assert_uint_eq(x86_64_call_target(&sled, PC),
			  kind == LUGE_SLED_ENTRY ? targets.entry[FAST] : targets.exit[FAST]);
	ck_assert_str_eq(strchr(x86_64(&sled, 2), ';') + 2, kind == LUGE_SLED_EXIT ? "ret" : jump);
	ck_assert_uint_eq(number_at(sled.code + 7, 4), TAG);
	ck_assert_mem_eq(sled.code + 2, prepared.code + 2, sizeof sled.code - 2);
	luge_x86_64_set_route(sled.code, PC, kind, &targets, LUGE_ROUTE_OFF);
	ck_assert_mem_eq(sled.code, prepared.code, sizeof sled.code);
	ck_assert_uint_eq(number_at(sled.code, 2), number_at(compiled(kind).code, 2));
}
END_TEST

START_TEST(x86_64_every_route_lands_in_its_place_from_anywhere)
{
	for (uint64_t pc = PC; pc < PC + 512; pc += 2) {
		struct x86_64_sled sled = compiled(LUGE_SLED_ENTRY);

		luge_x86_64_write_body(sled.code, pc, LUGE_SLED_ENTRY, &targets, TAG);
		for (enum luge_route route = FAST; route < LUGE_ROUTES; route++) {
			luge_x86_64_set_route(sled.code, pc, LUGE_SLED_ENTRY, &targets, route);
			ck_assert(is_place_of(x86_64_call_target(&sled, pc), targets.entry[FAST],
					      route));
		}
	}
}
END_TEST

START_TEST(x86_64_arguments_and_conditional_tails_never_take_the_fast_route)
{
	struct x86_64_sled entry = compiled(LUGE_SLED_ENTRY);
	struct x86_64_sled tail = compiled(LUGE_SLED_TAIL);

	luge_x86_64_write_body(entry.code, PC, LUGE_SLED_ENTRY_ARGUMENT, &targets,
			       TAG | LUGE_TAG_ARGUMENT);
	luge_x86_64_set_route(entry.code, PC, LUGE_SLED_ENTRY_ARGUMENT, &targets, LUGE_ROUTE_FAST);
	ck_assert(is_place_of(x86_64_call_target(&entry, PC), targets.entry[FAST],
			      LUGE_ROUTE_GENERAL));
	memcpy(tail.code + 11, _i ? "\x0f\x85" : "\x75\x10", 2);
	luge_x86_64_write_body(tail.code, PC, LUGE_SLED_TAIL, &targets, TAG);
	luge_x86_64_set_route(tail.code, PC, LUGE_SLED_TAIL, &targets, LUGE_ROUTE_COARSE);
	ck_assert(
		is_place_of(x86_64_call_target(&tail, PC), targets.exit[FAST], LUGE_ROUTE_GENERAL));
	ck_assert_uint_eq(number_at(tail.code + 7, 4), TAG | LUGE_TAG_CONDITIONAL);
}
END_TEST

START_TEST(x86_64_event_sleds_lose_only_their_jump)
{
	const enum luge_sled_kind kind = _i;
	struct x86_64_sled sled = { { 0xeb, kind == LUGE_SLED_CUSTOM_EVENT ? 0x0f : 0x14, 0x57 } };

	ck_assert(luge_x86_64_is_pristine(sled.code, PC, kind));
	luge_x86_64_set_route(sled.code, PC, kind, &targets, LUGE_ROUTE_GENERAL);
	ck_assert_str_eq(x86_64(&sled, 2), "nop; push rdi");
	luge_x86_64_set_route(sled.code, PC, kind, &targets, LUGE_ROUTE_OFF);
	ck_assert_str_eq(x86_64(&sled, 1),
			 kind == LUGE_SLED_CUSTOM_EVENT ? "jmp 0x10000011" : "jmp 0x10000016");
}
END_TEST

START_TEST(x86_64_call_reaches_exactly_as_far_as_rel32)
{
	const uint64_t pc = 1ULL << 40;
	const uint64_t limit = _i ? pc + 5 + INT32_MAX : pc + 5 - (1ULL << 31);
	const struct luge_targets far = { .entry = { [FAST] = limit } };
	struct x86_64_sled sled = compiled(LUGE_SLED_ENTRY);

	ck_assert(luge_x86_64_reaches(pc, limit));
	ck_assert(!luge_x86_64_reaches(pc, _i ? limit + 1 : limit - 1));
	luge_x86_64_write_body(sled.code, pc, LUGE_SLED_ENTRY, &far, TAG);
	luge_x86_64_set_route(sled.code, pc, LUGE_SLED_ENTRY, &far, LUGE_ROUTE_FAST);
	ck_assert_uint_eq(x86_64_call_target(&sled, pc), limit);
}
END_TEST

START_TEST(x86_64_refuses_a_breakpoint_anywhere_and_an_odd_address)
{
	for (int i = 0; i < LUGE_X86_64_SLED_SIZE; i++) {
		struct x86_64_sled sled = compiled(LUGE_SLED_ENTRY);

		sled.code[i] = 0xcc;
		ck_assert_msg(!luge_x86_64_is_pristine(sled.code, PC, LUGE_SLED_ENTRY), "byte %d",
			      i);
	}
	ck_assert(
		!luge_x86_64_is_pristine(compiled(LUGE_SLED_ENTRY).code, PC + 1, LUGE_SLED_ENTRY));
	ck_assert(!luge_x86_64_is_pristine(compiled(LUGE_SLED_ENTRY).code, PC, LUGE_SLED_EXIT));
}
END_TEST

static uint64_t through_x86_64_island(const uint8_t *code, uint64_t place)
{
	const char *near_jump = decode(CS_ARCH_X86, code + (place - PC), 5, place, 1);

	ck_assert_mem_eq(near_jump, "jmp ", 4);

	const uint8_t *jump = code + (strtoull(near_jump + 4, NULL, 16) - PC);

	ck_assert_ptr_nonnull(strstr(decode(CS_ARCH_X86, jump, 7, PC, 1), "[rip + 1]"));
	return number_at(jump + 7 + 1, 8);
}

START_TEST(x86_64_island_jumps_through_the_address_beside_it)
{
	uint8_t code[LUGE_X86_64_ISLAND_SIZE];
	const struct luge_targets near = luge_x86_64_write_island(code, PC, &targets);

	for (enum luge_route route = FAST; route < LUGE_ROUTES; route++) {
		for (uint64_t below = 0; below <= (route == FAST ? 0 : 256); below += 256) {
			ck_assert_uint_eq(through_x86_64_island(code, near.entry[route] - below),
					  targets.entry[route]);
			ck_assert_uint_eq(through_x86_64_island(code, near.exit[route] - below),
					  targets.exit[route]);
		}
	}
}
END_TEST

struct arm64_sled {
	uint32_t words[8];
};

static struct arm64_sled arm64_compiled(void)
{
	struct arm64_sled sled = { { 0x14000008 } };

	for (int i = 1; i < 8; i++)
		sled.words[i] = 0xd503201f;
	return sled;
}

static const char *arm64(const struct arm64_sled *sled, size_t count)
{
	return decode(CS_ARCH_ARM64, (const uint8_t *)sled, sizeof *sled, PC, count);
}

static void expect_arm64_call(const struct arm64_sled *sled, uint64_t target)
{
	char wanted[128];

	snprintf(wanted, sizeof wanted,
		 "nop; stp x16, x30, [sp, -0x10]!; bl 0x%" PRIx64
		 "; ldp x16, x30, [sp], 0x10; b 0x10000020",
		 target);
	ck_assert_str_eq(arm64(sled, 5), wanted);
}

START_TEST(arm64_sleds_call_and_jump_to_what_follows)
{
	const enum luge_sled_kind kind = _i & 3;
	const uint32_t tag = kind == LUGE_SLED_ENTRY_ARGUMENT ? TAG | LUGE_TAG_ARGUMENT : TAG;
	const uint64_t *by_route = kind == LUGE_SLED_ENTRY ? targets.entry : targets.exit;
	const uint64_t general = luge_general_target(&targets);
	struct arm64_sled sled = arm64_compiled();
	uint8_t *code = (uint8_t *)&sled;

	ck_assert(luge_arm64_is_pristine(code, PC, kind));
	luge_arm64_write_body(code, PC, kind, &targets, tag);
	ck_assert_str_eq(arm64(&sled, 1), "b 0x10000020");
	ck_assert(!luge_arm64_is_pristine(code, PC, kind));
	for (enum luge_route route = FAST; route < LUGE_ROUTES; route++) {
		luge_arm64_set_route(code, PC, kind, &targets, route);
		expect_arm64_call(&sled,
				  kind == LUGE_SLED_ENTRY_ARGUMENT ? general : by_route[route]);
	}
	ck_assert_uint_eq(sled.words[5], tag);

	const struct arm64_sled patched = sled;

	luge_arm64_set_route(code, PC, kind, &targets, LUGE_ROUTE_OFF);
	ck_assert_str_eq(arm64(&sled, 1), "b 0x10000020");
	ck_assert_mem_eq(sled.words + 1, patched.words + 1, sizeof sled - 4);
}
END_TEST

START_TEST(arm64_event_sleds_lose_only_their_branch)
{
	const enum luge_sled_kind kind = _i;
	struct arm64_sled sled = { { kind == LUGE_SLED_CUSTOM_EVENT ? 0x14000006 : 0x14000009, 7,
				     7 } };

	ck_assert(luge_arm64_is_pristine((uint8_t *)&sled, PC, kind));
	luge_arm64_set_route((uint8_t *)&sled, PC, kind, &targets, LUGE_ROUTE_FAST);
	ck_assert_str_eq(arm64(&sled, 1), "nop");
	ck_assert_uint_eq(sled.words[2], 7);
	luge_arm64_set_route((uint8_t *)&sled, PC, kind, &targets, LUGE_ROUTE_OFF);
	ck_assert_str_eq(arm64(&sled, 1),
			 kind == LUGE_SLED_CUSTOM_EVENT ? "b 0x10000018" : "b 0x10000024");
}
END_TEST

START_TEST(arm64_call_reaches_exactly_128_mib)
{
	const uint64_t limit = _i ? PC + 8 + (1 << 27) - 4 : PC + 8 - (1 << 27);
	const struct luge_targets far = { .entry = { [FAST] = limit } };
	struct arm64_sled sled = arm64_compiled();

	ck_assert(luge_arm64_reaches(PC, limit));
	ck_assert(!luge_arm64_reaches(PC, _i ? limit + 4 : limit - 4));
	luge_arm64_write_body((uint8_t *)&sled, PC, LUGE_SLED_ENTRY, &far, TAG);
	luge_arm64_set_route((uint8_t *)&sled, PC, LUGE_SLED_ENTRY, &far, LUGE_ROUTE_FAST);
	expect_arm64_call(&sled, limit);
}
END_TEST

START_TEST(arm64_refuses_a_breakpoint_anywhere)
{
	for (int i = 0; i < 8; i++) {
		struct arm64_sled sled = arm64_compiled();

		sled.words[i] = 0xd4200000;
		ck_assert_msg(!luge_arm64_is_pristine((uint8_t *)&sled, PC, LUGE_SLED_EXIT),
			      "word %d", i);
	}
}
END_TEST

START_TEST(arm64_island_jumps_through_the_address_beside_it)
{
	uint8_t code[LUGE_ARM64_ISLAND_SIZE];
	const struct luge_targets near = luge_arm64_write_island(code, PC, &targets);

	for (size_t i = 2 * (size_t)FAST; i < 2 * (size_t)LUGE_ROUTES; i++) {
		const uint8_t *jump = code + ((i % 2 ? near.exit : near.entry)[i / 2] - PC);

		ck_assert_str_eq(decode(CS_ARCH_ARM64, jump, 8, PC, 2),
				 "ldr x16, 0x10000008; br x16");
		ck_assert_uint_eq(number_at(jump + 8, 8),
				  (i % 2 ? targets.exit : targets.entry)[i / 2]);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, x86_64_sleds_call_and_go_on, LUGE_SLED_ENTRY,
			    LUGE_SLED_TAIL + 1);
	tcase_add_test(tests, x86_64_every_route_lands_in_its_place_from_anywhere);
	tcase_add_loop_test(tests, x86_64_arguments_and_conditional_tails_never_take_the_fast_route,
			    0, 2);
	tcase_add_loop_test(tests, x86_64_event_sleds_lose_only_their_jump, LUGE_SLED_CUSTOM_EVENT,
			    LUGE_SLED_KINDS);
	tcase_add_loop_test(tests, x86_64_call_reaches_exactly_as_far_as_rel32, 0, 2);
	tcase_add_test(tests, x86_64_refuses_a_breakpoint_anywhere_and_an_odd_address);
	tcase_add_test(tests, x86_64_island_jumps_through_the_address_beside_it);
	tcase_add_loop_test(tests, arm64_sleds_call_and_jump_to_what_follows, LUGE_SLED_ENTRY,
			    LUGE_SLED_CUSTOM_EVENT);
	tcase_add_loop_test(tests, arm64_event_sleds_lose_only_their_branch, LUGE_SLED_CUSTOM_EVENT,
			    LUGE_SLED_KINDS);
	tcase_add_loop_test(tests, arm64_call_reaches_exactly_128_mib, 0, 2);
	tcase_add_test(tests, arm64_refuses_a_breakpoint_anywhere);
	tcase_add_test(tests, arm64_island_jumps_through_the_address_beside_it);
	return run_suite("encoder", tests);
}
