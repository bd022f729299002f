/* Judging a seccomp filter without installing it. The kernel is the judge of that. */
#include "calls_port.h"
#include "runtime/port/linux/filter.h"
#include "runtime/port/linux/system_calls.h"
#include "tests/unit/runtime/fixture.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define ARGUMENT(index) LOAD(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (index))
#define IF(test, value, then, otherwise) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, then, otherwise)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FAIL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define FILTER(...)                                                          \
	(&(struct sock_fprog){ sizeof(struct sock_filter[]){ __VA_ARGS__ } / \
				       sizeof(struct sock_filter),           \
			       (struct sock_filter[]){ __VA_ARGS__ } })

static const struct luge_call unknown = { LUGE_AUDIT_ARCHITECTURE, SYS_getppid, 0, { 0 } };

START_TEST(unknown_argument_takes_both_ways)
{
	ck_assert_int_eq(
		luge_filter_judge(FILTER(ARGUMENT(0), IF(BPF_JEQ, 7, 0, 1), FAIL, ALLOW), &unknown),
		LUGE_VERDICT_FAILS);
	ck_assert_int_eq(
		luge_filter_judge(FILTER(ARGUMENT(0), IF(BPF_JEQ, 7, 0, 1), ALLOW, KILL), &unknown),
		LUGE_VERDICT_FATAL);
	ck_assert_int_eq(luge_filter_judge(FILTER(ARGUMENT(0), IF(BPF_JEQ, 7, 0, 1), ALLOW, ALLOW),
					   &unknown),
			 LUGE_VERDICT_ALLOWED);
}
END_TEST

START_TEST(malformed_filter_is_fatal)
{
	ck_assert_int_eq(luge_filter_judge(FILTER(LOAD(0)), &unknown), LUGE_VERDICT_FATAL);
	ck_assert_int_eq(
		luge_filter_judge(FILTER(BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX), ALLOW), &unknown),
		LUGE_VERDICT_FATAL);
	ck_assert_int_eq(luge_filter_judge(FILTER(BPF_STMT(BPF_ST, BPF_MEMWORDS), ALLOW), &unknown),
			 LUGE_VERDICT_FATAL);
}
END_TEST

START_TEST(filter_with_endless_paths_is_given_up)
{
	struct sock_filter steps[BPF_MAXINSNS] = { ARGUMENT(0) };

	for (size_t i = 1; i < BPF_MAXINSNS; i++)
		steps[i] = i < BPF_MAXINSNS - 2 ? (struct sock_filter)IF(BPF_JEQ, i, 0, 1)
						: (struct sock_filter)ALLOW;
	ck_assert_int_eq(luge_filter_judge(&(struct sock_fprog){ BPF_MAXINSNS, steps }, &unknown),
			 LUGE_VERDICT_FATAL);
}
END_TEST

/* As systemd's MemoryDenyWriteExecute does. */
START_TEST(filter_on_arguments_costs_only_the_groups_concerned)
{
	const struct luge_refused_calls refused = luge_system_calls_refused(
		FILTER(LOAD(0), IF(BPF_JEQ, SYS_mprotect, 1, 0), IF(BPF_JEQ, SYS_mmap, 0, 3),
		       ARGUMENT(2), IF(BPF_JSET, PROT_EXEC, 0, 1), FAIL, ALLOW),
		LUGE_CALLS_ALL);

	ck_assert_uint_eq(refused.groups, LUGE_CALLS_SET_UP | LUGE_CALLS_THREADS);
	ck_assert_str_eq(refused.first, "mprotect");
}
END_TEST

/* As container runtimes do. */
START_TEST(call_that_can_be_done_without_may_fail)
{
	ck_assert_uint_eq(
		luge_system_calls_refused(
			FILTER(LOAD(0), IF(BPF_JEQ, SYS_clone3, 0, 1), FAIL, ALLOW), LUGE_CALLS_ALL)
			.groups,
		0);
}
END_TEST

enum { STEPS = 24, CELLS = 2 };

/* `left` instructions follow it. */
static struct sock_filter random_step(uint64_t *seed, uint32_t left)
{
	static const uint16_t operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND,
					       BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH };
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	const uint16_t source = random_below(seed, 2) ? BPF_X : BPF_K;
	const uint32_t small = 1 + random_below(seed, 7);
	const struct sock_filter choices[] = {
		ARGUMENT(small % LUGE_CALL_ARGUMENTS),
		LOAD(4 * (small % 2)),
		BPF_STMT(small % 2 ? BPF_LD | BPF_IMM : BPF_LDX | BPF_IMM, small),
		BPF_STMT(source ? BPF_LD | BPF_MEM : BPF_LDX | BPF_MEM, small % CELLS),
		BPF_STMT(source ? BPF_ST : BPF_STX, small % CELLS),
		BPF_STMT(BPF_MISC | (source ? BPF_TAX : BPF_TXA), 0),
		BPF_STMT(source ? BPF_ALU | BPF_NEG : BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_STMT(BPF_ALU | operations[random_below(seed, 9)] | source, small),
		BPF_STMT(BPF_ALU | operations[random_below(seed, 9)] | source, small),
		BPF_STMT(BPF_JMP | BPF_JA, small % 2 % left),
		BPF_JUMP(BPF_JMP | tests[random_below(seed, 4)] | source, small, small % 3 % left,
			 random_below(seed, 3) % left),
	};

	return choices[random_below(seed, sizeof choices / sizeof *choices)];
}

static enum luge_verdict kernel_verdict(const struct sock_fprog *filter,
					const struct luge_call *call)
{
	const uint32_t *a = call->arguments;
	const pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter))
			_exit(9);
		_exit(luge_system_call(call->number, a[0], a[1], a[2], a[3], a[4], a[5]) < 0);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	return WIFSIGNALED(status) ? LUGE_VERDICT_FATAL : WEXITSTATUS(status);
}

START_TEST(random_filters_get_the_verdict_of_the_kernel)
{
	uint64_t seed = 1;
	unsigned seen = 0;

	for (int round = 0; round < 1000; round++) {
		struct sock_filter steps[STEPS] = { LOAD(0),
						    IF(BPF_JEQ, SYS_getppid, 1, 0),
						    ALLOW,
						    BPF_STMT(BPF_ST, 0),
						    BPF_STMT(BPF_ST, 1),
						    [STEPS - 3] =
							    IF(BPF_JSET, 1U << round % 3, 0, 1),
						    FAIL,
						    ALLOW };
		const struct sock_fprog filter = { STEPS, steps };
		struct luge_call call = { LUGE_AUDIT_ARCHITECTURE, SYS_getppid, UINT8_MAX, { 0 } };

		for (uint32_t i = 5; i < STEPS - 3; i++)
			steps[i] = random_step(&seed, STEPS - 3 - i);
		for (size_t i = 0; i < LUGE_CALL_ARGUMENTS; i++)
			call.arguments[i] = random_below(&seed, 8);

		const enum luge_verdict verdict = kernel_verdict(&filter, &call);

		ck_assert_int_eq(luge_filter_judge(&filter, &call), verdict);
		call.known = (uint8_t)round;
		ck_assert_int_ge(luge_filter_judge(&filter, &call), verdict);
		seen |= 1U << verdict;
	}
	ck_assert_uint_eq(seen, 7);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("filter");

	tcase_add_test(tests, unknown_argument_takes_both_ways);
	tcase_add_test(tests, malformed_filter_is_fatal);
	tcase_add_test(tests, filter_with_endless_paths_is_given_up);
	tcase_add_test(tests, filter_on_arguments_costs_only_the_groups_concerned);
	tcase_add_test(tests, call_that_can_be_done_without_may_fail);
	/* qemu-user has no seccomp. */
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) && errno == EFAULT)
		tcase_add_test(tests, random_filters_get_the_verdict_of_the_kernel);
	return run_suite("filter", tests);
}
