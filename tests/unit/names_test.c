#include "cli/core/text.h"
#include "common/demangle.h"
#include "common/glob.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>

static struct luge_demangler demangler;

/* An end-to-end test compares a whole library with c++filt. These are the corners, as c++filt -i
 * spells them where it can. */
static const char *const examples[][2] = {
	{ "_ZN3app4halfEDF16_", "app::half(_Float16)" },
	{ "_Z1fIiEDTcl1gfp_Li1EEET_", "decltype (g({parm#1}, 1)) f<int>(int)" },
	{ "_Z1fIiEDTplfp_Lm1EET_", "decltype ({parm#1}+(1ul)) f<int>(int)" },
	{ "_Z1fIiEvPAstT__i", "void f<int>(int (*) [sizeof (int)])" },
	{ "_Z1fPFPA3_ivE", "f(int (*(*)()) [3])" },
	{ "_Z1fIiEPFivEv", "int (*f<int>())()" },
	{ "_Z1fM1AKFivRE", "f(int (A::*)() const &)" },
	{ "_Z1fPDoFivE", "f(int (*)() noexcept)" },
	{ "_ZZ1fvENKUlTyT_E_clIiEEDaS_",
	  "auto f()::{lambda<typename $T0>($T0)#1}::operator()<int>(int) const" },
	{ "_ZZ1fvENKUlDpOT_E_clIJiiEEEDaS1_",
	  "auto f()::{lambda((auto:1&&)...)#1}::operator()<int, int>(int&&, int&&) const" },
	{ "_ZZ1fIiEvvE1x_0", "f<int>()::x" },
	{ "_Z1fv.part.0.cold.1", "f() [clone .part.0] [clone .cold.1]" },
	{ "_Z1fv.part.0.constprop.12.isra.0", "f()" },
	{ "_ZL1fv.lto_priv.1", "f()" },
	{ "f2.isra.0", "f2" },
	{ "f.localalias", "f" },
	{ "f.isra.", "f.isra." },
	{ "f._omp_fn.0", "f._omp_fn.0" },
	{ ".part.0", ".part.0" },
	{ "_Z1fv.llvm.123", "f() [clone .llvm.123]" },
	{ "_Z1fv.__uniq.123", "f() [clone .__uniq.123]" },
	{ "_Z1fIXadL_Z1gvEEEvv", "void f<&(g())>()" },
	{ "_Z1fIXadL_ZN1A1gEvEEEvv", "void f<&A::g>()" },
	{ "_Z1fIXtl1ALi1EEEEvv", "void f<A{1}>()" },
	{ "_Z1fILd4000000000000000ELc65ELb1ELDnELDn0ELin1EEvv",
	  "void f<(double)[4000000000000000], (char)65, true, decltype(nullptr), "
	  "(decltype(nullptr))0, -1>()" },
	{ "_ZW3foo1fv", "f@foo()" },
	{ "_ZNW3fooWP3bar1A1fEv", "A@foo:bar::f()" },
	{ "_Z1fDv4_f", "f(float __vector(4))" },
	{ "_Z1fIJiiEEDTflplfp_EDpT_", "decltype ((...+{parm#1})) f<int, int>(int, int)" },
	{ "_Z1fIJiiEEDTsZT_EDpT_", "decltype (2) f<int, int>(int, int)" },
	{ "_Z1fIiEDTnw_T_piEEv", "decltype (new int()) f<int>()" },
	{ "_Z1fIiEDTcvT__EEv", "decltype ((int)()) f<int>()" },
	{ "_Z1fIiEDTscT_fp_Ev", "decltype (static_cast<int>({parm#1})) f<int>()" },
	{ "_Z1fIiEDTqufp_fp_fp_Ev", "decltype ({parm#1}?{parm#1} : {parm#1}) f<int>()" },
	{ "_Z1fIiEDTdtfp_1xEv", "decltype ({parm#1}.x) f<int>()" },
	{ "_Z1fIiEDTclsr1AIT_E1xEEv", "decltype (A<int>::x()) f<int>()" },
	{ "_Z1fIiEDTszfp_Ev", "decltype (sizeof {parm#1}) f<int>()" },
	{ "_ZN1AcvT_IiEEv", "A::operator int<int>()" },
	{ "_ZN1AltIiEEvv", "void A::operator< <int>()" },
	{ "_Zli2_xPKc", "operator\"\" _x(char const*)" },
	{ "_ZN1BCI21AEi", "B::A(int)" },
	{ "_ZZ1fiEd_NKUlvE_clEv", "f(int)::{default arg#1}::{lambda()#1}::operator()() const" },
	{ "_ZN1AUt_C2Ev", "A::{unnamed type#1}::A()" },
	{ "_ZN1A1xMUlvE_clEv", "A::x::{lambda()#1}::operator()()" },
	{ "_ZThn8_N1A1fEv", "non-virtual thunk to A::f()" },
	{ "_ZTW1x", "TLS wrapper function for x" },
	{ "_ZDC1a1bE", "[a, b]" },
	{ "_Z1fU3AS1i", "f(int AS1)" },
	{ "_Z1fRA3_A4_Ki", "f(int const (&) [3][4])" },
	{ "_Z1fPM1Ai", "f(int A::**)" },
	{ "_Z1fIA3_cEvRKT_", "void f<char [3]>(char const (&) [3])" },
	{ "_Z1fIKiEvRKT_", "void f<int const>(int const&)" },
	{ "_Z1fIJEiEvv", "void f<, int>()" },
	{ "_ZNSsC1Ev", "std::basic_string<char, std::char_traits<char>, std::allocator<char> "
		       ">::basic_string()" },
	{ "_ZGVZ1fvE1x", "guard variable for f()::x" },
	{ "_ZTC1A0_1B", "construction vtable for B-in-A" },
	{ "_Z1fPVKrCi", "f(int _Complex restrict const volatile*)" },
	{ "_Z1fIFvvEEvPKT_", "void f<void ()>(void ( const*)())" },
	{ "_Z1fIiEDTixfp_Li0EEv", "decltype ({parm#1}[0]) f<int>()" },
	{ "_Z1fIiEDTppfp_Ev", "decltype ({parm#1}++) f<int>()" },
	{ "_Z1fIiEDTgsdlfp_Ev", "decltype (::delete {parm#1}) f<int>()" },
	{ "_Z1fPFPFivEvE", "f(int (*(*)())())" },
	{ "_Z1fPFRivE", "f(int& (*)())" },
	{ "_Z1fIiERA3_iv", "int (&f<int>()) [3]" },
	{ "_Z1fM1AFPFivEvE", "f(int (* (A::*)())())" },
	{ "_Z1fA3_PFvvE", "f(void (* [3])())" },
	/* The last parameter is of the constructor's own argument, where c++filt takes g's. */
	{ "_ZN1AC1IZ1gIiEvOT_EUlvE_EERS2_",
	  "A::A<g<int>(int&&)::{lambda()#1}>(g<int>(int&&)::{lambda()#1}&)" },
	/* A scope as clang writes it, and as gcc does. */
	{ "_Z1fIiEDTsr1AIT_EE1xES0_", "decltype (A<int>::x) f<int>(int)" },
	{ "_Z1fIiEDTsr1AIT_E1xES1_", "decltype (A<int>::x) f<int>(int)" },
	/* What cannot be read does not hide what can. */
	{ "_ZN3app1fED9", "app::f(...)" },
	{ "_ZN3app1fID9EEvv", "app::f<...>(...)" },
	{ "_ZZN3app1fED9EN1A1gEv", "app::f(...)::..." },
	{ "_Z", "_Z" },
	{ "_Z9short", "_Z9short" },
	{ "f", "f" },
};

START_TEST(symbols_are_spelt_out)
{
	ck_assert_str_eq(luge_demangle(&demangler, examples[_i][0]), examples[_i][1]);
}
END_TEST

START_TEST(endless_nesting_of_any_rule_ends)
{
	static const char *const rules[] = {
		"P", "1AI", "J", "Xng", "Z", "Ul", "Tp", "LZ1fI", "i"
	};
	static char symbol[1 << 20];

	for (size_t rule = 0; rule < sizeof rules / sizeof *rules; rule++) {
		char *end = stpcpy(symbol, "_Z1fI");

		while (end < symbol + sizeof symbol - 8)
			end = stpcpy(end, rules[rule]);
		ck_assert_str_eq(luge_demangle(&demangler, symbol), "f<...>(...)");
	}
}
END_TEST

/* A name, a glob that is its bare form, and the name in 24 columns. */
static const char *const shapes[][3] = {
	{ "app::run::<alloc::vec::Vec<u8>, fn() -> u8>", "app::run", "app::run::<..>" },
	{ "some::rather::long::path::run::<alloc::vec::Vec<u8>>", "some::rather::long::path::run",
	  "..::path::run::<..>" },
	{ "<app::Parser<u8> as core::iter::Iterator>::fold::<u32, app::Sum>", "*::fold",
	  "..::fold::<..>" },
	{ "app::run::<app::Cut<app::Short<app::...", "app::run", "app::run::<..>" },
	{ "when<A::x<(3), void>::type app::f<1>(long, long)", "app::f", "app::f<1>(..)" },
	{ "decltype(auto) const& app::f<int>(long) &&", "app::f", "app::f<..>(..) &&" },
	{ "decltype (*{parm#1}) app::f<int*>(int*)", "app::f", "app::f<..>(..)" },
	{ "bool app::operator< <long>(long, long)", "app::operator<", "app::operator< <..>(..)" },
	{ "void app::f<&A::operator<, long>(long)", "app::f", "void app::f<..>(..)" },
	{ "some::space::box<long>::operator new(unsigned long)", "some::space::box::operator new",
	  "..::operator new(..)" },
	{ "space::a_rather_long_name<long>(long) const", "space::a_rather_long_name",
	  "..::a_rather_long_name" },
	{ "space::a_name_that_just_fits[abi:cxx11](long)", "space::a_name_that_just_fits",
	  "a_name_that_just_fits" },
};

START_TEST(the_own_name_is_found_in_any_shape)
{
	char *fitted = text_fit_name(shapes[_i][0], 24);

	ck_assert_msg(luge_glob_matches_name(shapes[_i][1], shapes[_i][0]), "%s", shapes[_i][0]);
	ck_assert_str_eq(fitted, shapes[_i][2]);
	free(fitted);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("names");

	tcase_add_loop_test(tests, symbols_are_spelt_out, 0, sizeof examples / sizeof *examples);
	tcase_add_test(tests, endless_nesting_of_any_rule_ends);
	tcase_add_loop_test(tests, the_own_name_is_found_in_any_shape, 0,
			    sizeof shapes / sizeof *shapes);
	return run_suite("names", tests);
}
