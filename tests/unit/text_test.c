#include "cli/core/text.h"
#include "reader/base/quantity.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>

static void expect(char *got, const char *wanted)
{
	ck_assert_str_eq(got, wanted);
	free(got);
}

static void expect_shown(struct shown got, const char *wanted)
{
	ck_assert_str_eq(got.text, wanted);
}

START_TEST(controls_and_invalid_bytes_are_spelt_out)
{
	static const char *const cases[][2] = {
		{ "a\033[2J\n", "a\\x1b[2J\\n" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xc0\xaf\xff", "\\xc0\\xaf\\xff" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xe2\x82", "\\xe2\\x82" },
		{ "\xe2\x82\xac \xf0\x9f\x9b\xb7", "\xe2\x82\xac \xf0\x9f\x9b\xb7" },
	};

	for (size_t at = 0; at < sizeof cases / sizeof *cases; at++)
		expect(text_visible(cases[at][0], strlen(cases[at][0])), cases[at][1]);
}
END_TEST

START_TEST(a_long_name_gives_up_parameters_then_templates_then_its_scopes)
{
	const char *name = "space::box<int, long>::operator()(char const*) const";

	expect(text_fit_name(name, 52), name);
	expect(text_fit_name(name, 51), "space::box<int, long>::operator()(..) const");
	expect(text_fit_name(name, 40), "space::box<..>::operator()(..) const");
	expect(text_fit_name(name, 33), "..::box<..>::operator()(..) const");
	expect(text_fit_name("long::type<int> space::make<int>(int)", 24), "space::make<..>(..)");
	for (size_t width = 4; width < 40; width++) {
		char *fitted = text_fit_name(name, width);

		ck_assert_uint_le(text_width(fitted), width);
		free(fitted);
	}
}
END_TEST

START_TEST(quantities_have_three_digits)
{
	expect_shown(show_duration(999), "999 ns");
	expect_shown(show_duration(1000), "1.00 us");
	expect_shown(show_duration(999600), "1.00 ms");
	expect_shown(show_duration(45600000000), "45.6 s");
	expect_shown(show_size(1536), "1.50 KiB");
	expect_shown(show_count(UINT64_MAX), "18,446,744,073,709,551,615");
	expect_shown(show_rough_count(86400000), "86.4 million");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("text");

	tcase_add_test(tests, controls_and_invalid_bytes_are_spelt_out);
	tcase_add_test(tests, a_long_name_gives_up_parameters_then_templates_then_its_scopes);
	tcase_add_test(tests, quantities_have_three_digits);
	return run_suite("text", tests);
}
