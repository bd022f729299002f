/* The patcher takes its sites from any provider, and XRay's map is one. */
#include "tests/unit/runtime/fixture.h"

#include "encoder_port.h"
#include "patcher/sites/providers.h"
#include "patcher/write/code.h"
#include "patcher/write/patch.h"

/* More sites than the patcher reads at once, with a function that straddles two reads. */
enum { FUNCTIONS = 50, EACH = 3, SITES = FUNCTIONS * EACH, STRIDE = 64, SIZE = 1 << 16 };

/* This provider has no table of sites: they lie STRIDE apart from the address in `table`. */
static bool read_evenly_spaced(const struct luge_sites *sites, size_t first, size_t count,
			       struct luge_site *decoded,
			       char problem[LUGE_SITES_PROBLEM_SIZE]) /* NOLINT(*non-const*) */
{
	const uintptr_t start = (uintptr_t)sites->table;

	(void)problem;
	for (size_t i = first; i < first + count; i++)
		*decoded++ =
			(struct luge_site){ start + i * STRIDE, start + i / EACH * EACH * STRIDE,
					    i % EACH ? LUGE_SLED_TAIL : LUGE_SLED_ENTRY };
	return true;
}

/* A jump over nops, as a compiler leaves it at an entry or a tail call. */
static void write_sled(uint8_t *code)
{
	const uint32_t nop = 0xd503201f;
	const uint32_t arm64[] = { 0x14000008, nop, nop, nop, nop, nop, nop, nop };
	const uint8_t x86_64[] = { 0xeb, 9, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 2, 0, 0 };

	if (LUGE_HOST_CPU == LUGE_CPU_ARM64)
		memcpy(code, arm64, sizeof arm64);
	else
		memcpy(code, x86_64, sizeof x86_64);
}

START_TEST(sites_of_another_provider_are_numbered_and_patched)
{
	static const struct luge_site_provider provider = { .read = read_evenly_spaced };
	uint8_t *code = luge_os_allocate(SIZE);
	const struct luge_range range = { (uintptr_t)code, (uintptr_t)code + SIZE };
	const struct luge_image image = { .span = range, .code = { range } };
	const struct luge_targets targets = { .entry = { 0, range.end - 512, range.end - 640 },
					      .exit = { 0, range.end - 256, range.end - 640 } };
	struct luge_patch_function functions[SITES + 1];
	int32_t packed[SITES + 1];
	struct luge_patch_unit unit = {
		.image = &image,
		.sites = { .provider = &provider, .table = code, .count = SITES },
		.functions = functions,
		.packed = packed
	};
	char problem[LUGE_SITES_PROBLEM_SIZE];

	for (size_t i = 0; i < SITES; i++)
		write_sled(code + i * STRIDE);
	ck_assert_int_eq(luge_code_seal(code, SIZE), 0);
	ck_assert(luge_patch_unit_init(&unit, problem));
	ck_assert_uint_eq(unit.count, FUNCTIONS);
	ck_assert_uint_eq(luge_patch_function_address(&unit, 21),
			  range.start + 21UL * EACH * STRIDE);
	for (size_t i = 1; i < FUNCTIONS; i += 2)
		functions[i].wanted = LUGE_ROUTE_FAST;
	ck_assert_int_eq(luge_patch_apply(&unit, 0, FUNCTIONS, &targets), 0);
	for (uint32_t i = 0; i < SITES; i++) {
		const struct luge_site site = luge_site_at(&unit.sites, i);

		ck_assert_int_eq(
			luge_encoder_is_pristine((uint8_t *)site.address, site.address, site.kind),
			i / EACH % 2 == 0);
	}
}
END_TEST

/* A row of XRay's map, whose addresses are distances from their own fields. */
struct row {
	int64_t sled;
	int64_t function;
	uint8_t kind, always_instrument, version, unused[13];
};

static struct row rows[] = { { 1000, 992, LUGE_SLED_ENTRY, 0, 2, { 0 } },
			     { 1000, 960, LUGE_SLED_EXIT, 0, 2, { 0 } } };

/* An image that is no more than those rows, and whose file says that it has `count` of them. */
static struct luge_sites find_rows(size_t count)
{
	const struct luge_image image = { .name = "",
					  .bias = (uintptr_t)rows - 64,
					  .span = { (uintptr_t)rows,
						    (uintptr_t)rows + sizeof rows } };
	const struct luge_binary file = { .sleds = { .address = 64, .count = count } };

	return luge_sites_find(&image, &file);
}

START_TEST(xray_map_is_found_where_the_file_says_and_only_inside_the_image)
{
	const struct luge_sites sites = find_rows(2);

	ck_assert_uint_eq(sites.count, 2);

	const struct luge_site site = luge_site_at(&sites, 1);

	ck_assert_uint_eq(site.address, (uintptr_t)rows + 1032);
	ck_assert_uint_eq(site.function, (uintptr_t)rows + 1000);
	ck_assert_uint_eq(site.kind, LUGE_SLED_EXIT);
	ck_assert_uint_eq(find_rows(3).count, 0);
}
END_TEST

START_TEST(xray_map_with_a_row_of_another_version_is_refused_by_name)
{
	struct luge_patch_function functions[3];
	int32_t packed[3];
	struct luge_patch_unit unit = { .sites = find_rows(2),
					.functions = functions,
					.packed = packed };
	char problem[LUGE_SITES_PROBLEM_SIZE];

	rows[1].version = 3;
	ck_assert(!luge_patch_unit_init(&unit, problem));
	ck_assert_str_eq(problem,
			 "its xray_instr_map has version 3, and luge knows only version 2");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("sites");

	tcase_add_test(tests, sites_of_another_provider_are_numbered_and_patched);
	tcase_add_test(tests, xray_map_is_found_where_the_file_says_and_only_inside_the_image);
	tcase_add_test(tests, xray_map_with_a_row_of_another_version_is_refused_by_name);
	return run_suite("sites", tests);
}
