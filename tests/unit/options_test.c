/* Options, and the quantities and globs in them. */
#include "common/glob.h"
#include "common/options.h"
#include "common/units.h"
#include "tests/unit/suite.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static struct luge_options options;
static char problem[LUGE_PROBLEM_SIZE];

static bool parse(const char *text)
{
	luge_options_init(&options);
	return luge_options_parse(&options, text, problem);
}

static const char *glob_at(size_t index)
{
	return options.pool + options.patterns[index].glob;
}

START_TEST(quantities_take_their_usual_spellings)
{
	static const struct {
		bool (*parse)(const char *text, uint64_t *value);
		const char *text;
		uint64_t value;
	} cases[] = {
		{ luge_parse_size, "4096", 4096 },
		{ luge_parse_size, "64K", 65536 },
		{ luge_parse_size, "8MiB", 8 << 20 },
		{ luge_parse_size, "8 mb", 8 << 20 },
		{ luge_parse_size, "1.5g", 3ULL << 29 },
		{ luge_parse_time, "500us", 500000 },
		{ luge_parse_time, "500\xc2\xb5s", 500000 },
		{ luge_parse_time, "1.5S", 1500000000 },
		{ luge_parse_time, ".3ms", 300000 },
		{ luge_parse_time, "2min", 120000000000 },
		{ luge_parse_time, "0", 0 },
		{ luge_parse_percent, "5%", 50000 },
		{ luge_parse_percent, "0.5", 5000 },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		uint64_t value = 1;

		ck_assert_msg(cases[i].parse(cases[i].text, &value), "%s", cases[i].text);
		ck_assert_uint_eq(value, cases[i].value);
	}
}
END_TEST

START_TEST(what_is_no_quantity_is_refused)
{
	static const char *const sizes[] = { "",      "K",         "-1",
					     "1.2.3", "8MiBs",     "1,5M",
					     "1e6",   "16777216T", "99999999999999999999" };
	uint64_t value;

	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
		ck_assert_msg(!luge_parse_size(sizes[i], &value), "%s", sizes[i]);
	ck_assert(!luge_parse_time("10", &value));
}
END_TEST

START_TEST(values_may_be_quoted_and_options_repeated)
{
	ck_assert(parse(
		" output='my file'\tonly=\"a b\" only=c* when='f<int> > 2ms' control=TRUE\n"));
	ck_assert_str_eq(luge_options_output(&options), "my file");
	ck_assert_str_eq(glob_at(0), "a b");
	ck_assert_str_eq(glob_at(1), "c*");
	ck_assert_str_eq(glob_at(2), "f<int>");
	ck_assert_uint_eq(options.patterns[2].slower_than_ns, 2000000);
	ck_assert(options.control);
	ck_assert_uint_eq(options.ring, 1 << 20);
	ck_assert_uint_eq(options.max_size, 4ULL << 30);
}
END_TEST

START_TEST(a_slip_is_named_and_the_rest_still_counts)
{
	static const char *const cases[][2] = {
		{ "ouptut=x", "unknown option 'ouptut'; did you mean 'output'?" },
		{ "max-szie=1M", "did you mean 'max_size'?" },
		{ "output=a,rnig=1M", "did you mean 'ring'?" },
		{ "output=a.luge,buffer=1M", "unknown option 'buffer'" },
		{ "\"output=a buffer=1M\"", "unknown option 'buffer'" },
		{ "output=my file", "'file'; a value with spaces needs quotes" },
		{ "output= ring=1M", "output needs a value" },
		{ "ring=1,5M", "no comma" },
		{ "ring=8 Q", "bad value '8 Q'" },
		{ "ring=8Q rnig=1", "bad value '8Q' for ring" },
		{ "ring=1K", "from 64K to 1G" },
		{ "budget=0%", "for budget" },
		{ "resolution=9us", "from 10us to 10ms" },
		{ "resolution=11ms", "from 10us to 10ms" },
		{ "resolution=100", "for resolution" },
		{ "when=f", "'handle>10ms'" },
		{ "when=>1s", "for when" },
		{ "capture=f", "a function and its values" },
		{ "capture=f:arg1/q", "/s, /x or /f" },
		{ "capture=f:x@reg1+", "for capture" },
		{ "profile capture=f:arg1", "does not go with capture" },
		{ "only", "only needs a value" },
		{ "profile=maybe", "true or false" },
		{ "profile ring=1M", "does not go with ring" },
		{ "only='a", "quote that is not closed" },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		ck_assert_msg(!parse(cases[i][0]), "%s", cases[i][0]);
		ck_assert_msg(strstr(problem, cases[i][1]), "%s", problem);
	}
	ck_assert(!parse("skipp=a output=b"));
	ck_assert_str_eq(luge_options_output(&options), "b");
}
END_TEST

static void assert_means(const char *text, const char *clean)
{
	static char line[LUGE_OPTIONS_TEXT];

	ck_assert_msg(parse(text), "%s: %s", text, problem);
	ck_assert(luge_options_format(&options, false, line, sizeof line));
	ck_assert_msg(!strcmp(line, clean), "%s gives %s", text, line);
}

START_TEST(a_capture_may_be_typed_loosely)
{
	static const char *const typed[] = {
		"libc capture=f:arg1/s,return",      "capture=f:arg1/s,return,libc",
		"capture=f: arg1/s, return libc",    "--libc --capture f:arg1/s,return",
		"capture = 'f:arg1/s,return'; libc", "capture=f :arg1/s,return libc=on",
	};

	for (size_t i = 0; i < sizeof typed / sizeof *typed; i++)
		assert_means(typed[i], "max_size=4G capture=f:'arg1/s,return' libc");
}
END_TEST

START_TEST(every_way_of_typing_means_the_clean_form)
{
	static const char clean[] =
		"output=a max_size=1G only=f* when=g>50000ns ring=8M budget=5% control";
	static const char *const forms[] = {
		"output=a max_size=1G only=f* when=g>50us ring=8M budget=5% control",
		"\"output=a max_size=1G only=f* when='g>50us' ring=8M budget=5% control\"",
		"'output=a max_size=1G only=\"f*\" when=g>50us ring=8M budget=5% control'\r\n",
		"\"output=\"a\" max_size=1G only=f* when=\"g > 50us\" ring=8M budget=5% control\"",
		"\"output=\\\"a\\\" max_size=1G only=f* when=g>50us ring=8M budget=5% control\"",
		"'\" output=a max_size=1G only=f* when=g>50us ring=8M budget=5% control \"'",
		"'output=a' 'max_size=1G' 'only=f*' \"when='g>50us'\" 'ring=8 M' budget=5 control",
		"\"output=a,control\", max_size=1G, only=f*, when=g>50us, ring=8M, budget=5%,",
		"max_size=1G,output=a,only=f*,control,when=g>50us,ring=8M,budget=5",
		"output=a;max_size=1G;only=f*; when=g>50us ;ring=8388608;budget=5%;control;",
		"Output=a MAX-SIZE=1g Only=f* WHEN=g>50US Ring=8m Budget=5% CONTROL=Yes",
		"--output=a --max-size=1G --only=f* --when=g>50us -ring=8M --budget=5% --control",
		"-o a --max-size 1 G --only f* --when g>50 us --ring 8Mi --budget 5 % --control",
		"output = a maxSize =1 GiB only= f* when=g > 50 us ring=8 M budget 5 control on",
		"output=a \\\n max_size=1G\\\r\nonly=f*\\\n when=g>50us ring=8M budget=5% control",
		"output=a max_size=1G # alloc\nonly=f* when=g>50us ring=8M budget=5% control # x",
	};

	for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
		assert_means(forms[i], clean);
	assert_means(u8"\ufeffoutput=a\u00a0max_size=1\u00a0G only=f*\u00a0"
		     u8"when=g\u00a0>\u202f50\u202f\u00b5s "
		     u8"\u2014ring=8M\u200b budget=5\u00a0% \u2013control",
		     clean);
	assert_means(u8"\u201coutput=\u2018a\u2019 max_size=1G only=f* "
		     u8"when=\u2018g > 50 \u03bcs\u2019 ring=8M budget=5% control\u201d",
		     clean);
}
END_TEST

START_TEST(separators_and_quotes_within_a_path_or_a_glob_stay)
{
	static const char *const cases[][2] = {
		{ "only=f(int,char)", "f(int,char)" },
		{ "only=[a,b]*", "[a,b]*" },
		{ "only=a,all", "a,all" },
		{ "only=A::operator,", "A::operator," },
		{ "only=*operator,*", "*operator,*" },
		{ "\"only=bool operator==(A, B)\"", "bool operator==(A, B)" },
		{ "only='a,ring=8M'", "a,ring=8M" },
		{ "only==", "=" },
		{ "output=a,b;c.luge", "a,b;c.luge" },
		{ "output=run,n=3", "run,n=3" },
		{ "output=run,ring=8M.luge", "run,ring=8M.luge" },
		{ "output=x,max=5/a", "x,max=5/a" },
		{ "\"output=my file\"", "my file" },
		{ "output='a control'", "a control" },
		{ "output=--a#", "--a#" },
		{ u8"output=bob\u2019s\u00a0run", u8"bob\u2019s\u00a0run" },
		{ u8"output='\u2018a\u2019'", u8"\u2018a\u2019" },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		ck_assert_msg(parse(cases[i][0]), "%s: %s", cases[i][0], problem);
		ck_assert_str_eq(options.output ? luge_options_output(&options) : glob_at(0),
				 cases[i][1]);
		ck_assert(!options.ring && !options.control);
	}
}
END_TEST

START_TEST(slips_that_do_not_fit_in_full_are_listed)
{
	ck_assert(!parse("ring=1Q budget=2Q max_size=3Q resolution=4Q when=5Q skpi=6"));
	ck_assert_str_eq(problem, "bad options: 'ring=1Q', 'budget=2Q', 'max_size=3Q', "
				  "'resolution=4Q', 'when=5Q', 'skpi=6'");
}
END_TEST

static void random_text(unsigned *seed, char *text, size_t longest, const char *alphabet)
{
	const size_t size = 1 + (size_t)rand_r(seed) % longest;

	for (size_t i = 0; i < size; i++)
		text[i] = alphabet[(size_t)rand_r(seed) % strlen(alphabet)];
	text[size] = '\0';
}

START_TEST(any_value_survives_being_passed_on)
{
	static char line[LUGE_OPTIONS_TEXT];
	unsigned seed = 1;

	for (int round = 0; round < 2000; round++) {
		char value[16];

		random_text(&seed, value, sizeof value - 1, "ab '\"\t=>\\%,;#-\n");
		ck_assert(parse("budget=0.25% max_size=65537 when=f>1.5us alloc run=ab.cd "
				"resolution=0.25ms"));
		ck_assert(luge_options_set(&options, LUGE_OPTION_SKIP, value, problem));
		ck_assert(luge_options_format(&options, true, line, sizeof line));
		ck_assert_msg(parse(line), "%s", line);
		ck_assert_str_eq(glob_at(1), value);
	}
	ck_assert_uint_eq(options.budget, 2500);
	ck_assert_uint_eq(options.max_size, 65537);
	ck_assert_uint_eq(options.resolution_ns, 250000);
	ck_assert_uint_eq(options.patterns[0].slower_than_ns, 1500);
	ck_assert(options.alloc && options.run_id == 0xab && options.run_key == 0xcd);
	ck_assert(!luge_options_format(&options, true, line, 10));
}
END_TEST

START_TEST(a_private_switch_is_no_unit)
{
	ck_assert(parse("max_size=1000000 sleds_only"));
	ck_assert(options.max_size == 1000000 && options.sleds_only);
}
END_TEST

START_TEST(globs_agree_with_the_c_library)
{
	static const char *const pieces[] = { "a", "b", "*", "?", "[ab]", "[!a]", "[a-b]", "\\*" };
	unsigned seed = 2;

	for (int round = 0; round < 20000; round++) {
		char glob[64] = "";
		char name[8];
		char *end = glob;

		for (int i = rand_r(&seed) % 5; i >= 0; i--)
			end = stpcpy(end, pieces[rand_r(&seed) % 8]);
		random_text(&seed, name, 5, "abc*");
		if (luge_glob_matches_name(glob, name) != !fnmatch(glob, name, 0))
			ck_abort_msg("%s on %s", glob, name);
	}
}
END_TEST

START_TEST(a_name_matches_without_its_trimmings)
{
	static const char *const matching[][2] = {
		{ "ns::parse", "int ns::parse<char>(char const*)" },
		{ "ns::parse<char>", "int ns::parse<char>(char const*)" },
		{ "Server::handle", "Server::handle(Request const&) const" },
		{ "std::vector::push_back",
		  "std::vector<int, std::allocator<int> >::push_back(int&&)" },
		{ "name", "name[abi:cxx11]()" },
		{ "*::helper", "(anonymous namespace)::helper(int)" },
		{ "Map::operator[](int)", "Map::operator[](int)" },
		{ "A::operator<<", "A::operator<<(int)" },
		{ "app::twice", "app::twice::<u32>" },
	};

	for (size_t i = 0; i < sizeof matching / sizeof *matching; i++)
		ck_assert_msg(luge_glob_matches_name(matching[i][0], matching[i][1]), "%s",
			      matching[i][0]);
	ck_assert(!luge_glob_matches_name("parse", "ns::parse(int)"));
	ck_assert(!luge_glob_matches_name("f", "f(int)::{lambda()#1}::operator()() const"));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, quantities_take_their_usual_spellings);
	tcase_add_test(tests, what_is_no_quantity_is_refused);
	tcase_add_test(tests, values_may_be_quoted_and_options_repeated);
	tcase_add_test(tests, a_slip_is_named_and_the_rest_still_counts);
	tcase_add_test(tests, a_capture_may_be_typed_loosely);
	tcase_add_test(tests, every_way_of_typing_means_the_clean_form);
	tcase_add_test(tests, separators_and_quotes_within_a_path_or_a_glob_stay);
	tcase_add_test(tests, slips_that_do_not_fit_in_full_are_listed);
	tcase_add_test(tests, any_value_survives_being_passed_on);
	tcase_add_test(tests, a_private_switch_is_no_unit);
	tcase_add_test(tests, globs_agree_with_the_c_library);
	tcase_add_test(tests, a_name_matches_without_its_trimmings);
	return run_suite("options", tests);
}
