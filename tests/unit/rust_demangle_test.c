#include "common/rust/demangle.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <string.h>

/* The Rust suite compares thousands of real symbols with libiberty. These are the corners. */
static const struct {
	const char *symbol;
	const char *name;
} examples[] = {
	{ "_ZN3app5parse17h0123456789abcdefE", "app::parse" },
	{ "_ZN3app5parse17h0123456789abcdefE.llvm.42E", "app::parse" },
	{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
	  "app::main::{{closure}}" },
	{ "_ZN34_$LT$$RF$T$u20$as$u20$a..Debug$GT$3fmt17h0123456789abcdefE",
	  "<&T as a::Debug>::fmt" },
	{ "_ZN7a$ZZ$$C17h0123456789abcdefE", "a$ZZ$$C" },
	{ "_RNvCs1234_3app5parse", "app::parse" },
	{ "_RNvCs1234_3app5parse.llvm.42", "app::parse" },
	{ "_RNCNvC3app4mains_0", "app::main::{closure#1}" },
	{ "_RNSNvC1a1f6vtable", "a::f::{shim:vtable#0}" },
	{ "_RINvC1a1fRShQTlEAhj4_EC1b", "a::f::<&[u8], &mut (i32,), [u8; 4]>" },
	{ "_RINvC1a1fKb1_Kc61_Kca_Kan7f_KpE", "a::f::<true, 'a', '\\n', -127, _>" },
	{ "_RINvC1a1fKo10000000000000000_E", "a::f::<0x10000000000000000>" },
	{ "_RINvC1a1fFG_UK8C_unwindRL0_eEzE",
	  "a::f::<for<'a> unsafe extern \"C-unwind\" fn(&'a str) -> !>" },
	{ "_RINvC1a1fDINtB2_1ThEp4ItemmNtB2_4SendEL_E",
	  "a::f::<dyn a::T<u8, Item = u32> + a::Send>" },
	{ "_RNvXC1aNtB2_1SNtB2_1T1f", "<a::S as a::T>::f" },
	{ "_RNvC1au8gdel_5qa", "a::gödel" },
	{ "_RNvC1au10wgv71a119e", "a::日本語" },
};

static const char *const not_rust[] = {
	"",
	"main",
	"_R",
	"_ZN3app5parseEv",
	"_ZN3app17h0000000000000000E",
	"_ZN3app17h0123456789abcdefEv",
	"_ZN99999999999999999999999aE",
	"_RNvC3app9parse",
	"_RNvC1a1fC1bX",
	"_RNvB_1f",  /* refers to the path that holds the reference */
	"_RNvBz_1f", /* refers ahead */
	"_RINvC1a1fKb2_E",
	"_RNvC1au2a_",
};

START_TEST(names_read_as_rust_paths)
{
	char name[128];

	ck_assert_msg(luge_demangle_rust(examples[_i].symbol, name, sizeof name), "%s",
		      examples[_i].symbol);
	ck_assert_str_eq(name, examples[_i].name);
}
END_TEST

START_TEST(a_name_is_cut_to_any_size)
{
	const char *whole = examples[_i].name;

	for (size_t size = 1; size <= strlen(whole) + 1; size++) {
		char name[128];

		memset(name, '#', sizeof name);
		ck_assert(luge_demangle_rust(examples[_i].symbol, name, size));
		ck_assert_uint_eq(strlen(name), size - 1);
		ck_assert_mem_eq(name, whole, size - 1);
		ck_assert_int_eq(name[size], '#');
	}
}
END_TEST

START_TEST(other_symbols_are_refused)
{
	char name[1024];

	ck_assert_msg(!luge_demangle_rust(not_rust[_i], name, sizeof name), "%s", not_rust[_i]);
}
END_TEST

START_TEST(endless_nesting_is_cut_short)
{
	static char symbol[1 << 20] = "_RINvC1a1f";
	static char name[1 << 21];

	memset(symbol + 10, 'S', sizeof symbol - 11);
	ck_assert(luge_demangle_rust(symbol, name, sizeof name));
	ck_assert_mem_eq(name, "a::f::<[[", 9);
	ck_assert_str_eq(name + 7 + strspn(name + 7, "["), "...");
}
END_TEST

/* Each tuple holds the next and a reference to it, so the whole name has 2^50 parts. */
START_TEST(doubling_by_back_references_ends_with_the_buffer)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	enum { START = 8, LEVELS = 50 };
	char symbol[512] = "_RINvC1a1f";
	char name[4096];
	size_t size = 2 + START + LEVELS;

	memset(symbol + 2 + START, 'T', LEVELS);
	symbol[size++] = 'h';
	for (int inner = START + LEVELS; inner > START; inner--)
		size += snprintf(symbol + size, sizeof symbol - size, "B%c_E", digits[inner - 1]);
	symbol[size] = 'E';
	ck_assert(luge_demangle_rust(symbol, name, sizeof name));
	ck_assert_uint_eq(strlen(name), sizeof name - 1);
	ck_assert_ptr_nonnull(strstr(name, "(u8, u8), (u8, u8))"));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, names_read_as_rust_paths, 0, sizeof examples / sizeof *examples);
	tcase_add_loop_test(tests, a_name_is_cut_to_any_size, 0,
			    sizeof examples / sizeof *examples);
	tcase_add_loop_test(tests, other_symbols_are_refused, 0,
			    sizeof not_rust / sizeof *not_rust);
	tcase_add_test(tests, endless_nesting_is_cut_short);
	tcase_add_test(tests, doubling_by_back_references_ends_with_the_buffer);
	return run_suite("rust_demangle", tests);
}
