/* The end of every unit test's main(). */
#ifndef LUGE_TESTS_UNIT_SUITE_H
#define LUGE_TESTS_UNIT_SUITE_H

#include <check.h>

/* Returns the exit status. */
static inline int run_suite(const char *name, TCase *tests)
{
	Suite *suite = suite_create(name);

	/* Room for an emulator on a busy machine. */
	tcase_set_timeout(tests, 120);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_NORMAL);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed != 0;
}

#endif
