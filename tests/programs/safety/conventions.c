/* Values that calling conventions keep in registers across a sled. */
#include "clobber.h"

#include <complex.h>
#include <stdarg.h>

#ifndef LANES
#define LANES 2
#endif

#ifdef __x86_64__
typedef __float128 quad;
#define FOREIGN_CONVENTION __attribute__((ms_abi))
#define READ_CHAIN "mov %%r10, %0"
#else
typedef long double quad;
#define FOREIGN_CONVENTION __attribute__((aarch64_vector_pcs))
#define READ_CHAIN "mov %0, x15" /* x18 before clang 21 */
#endif

typedef double vector __attribute__((vector_size(8 * LANES)));

struct integers {
	long a, b;
};
struct reals {
	double a, b;
};
struct large {
	long values[8];
};

static volatile long n = 1;
static volatile double r = 1;

TRACED long sum_integers(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	KEEP();
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

TRACED double sum_reals(double a, double b, double c, double d, double e, double f, double g,
			double h)
{
	KEEP();
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

TRACED double reverse_reals(double a, double b, double c, double d, double e, double f, double g,
			    double h)
{
	KEEP();
	return sum_reals(h, g, f, e, d, c, b, a);
}

TRACED struct integers two_integers(long x)
{
	KEEP();
	return (struct integers){ x + 1, x + 2 };
}

TRACED struct reals two_reals(double x)
{
	KEEP();
	return (struct reals){ x + 1, x + 2 };
}

TRACED struct large through_memory(long x)
{
	KEEP();
	return (struct large){ .values[7] = x };
}

TRACED quad negate(quad x)
{
	KEEP();
	return -x;
}

TRACED double sum_variadic(int count, ...)
{
	va_list list;
	double sum = 0;

	va_start(list, count);
	while (count--)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

UNTRACED static void pass_scalars(void)
{
	const struct integers integers = two_integers(n);
	const struct reals reals = two_reals(r);

	CHECK(integers.a == 2 && integers.b == 3 && reals.a == 2 && reals.b == 3);
	CHECK(sum_integers(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8) == 285);
	CHECK(sum_reals(r, r + 1, r + 2, r + 3, r + 4, r + 5, r + 6, r + 7) == 204);
	CHECK(reverse_reals(r, r + 1, r + 2, r + 3, r + 4, r + 5, r + 6, r + 7) == 120);
	CHECK(through_memory(n).values[7] == 1);
	CHECK(negate((quad)r / 3) == (quad)-1 / 3);
	CHECK(sum_variadic(8, r, r + 1, r + 2, r + 3, r + 4, r + 5, r + 6, r + 7) == 36);
}

SCENARIO(scalars)
{
	exercise(pass_scalars, 8, 1);
}

TRACED long double third(long double x)
{
	const volatile long double result = x / 3; /* or arm64 ends in a tail call to libgcc */

	return result;
}

TRACED long double complex pair(long double x)
{
	KEEP();
	return __builtin_complex(x, x + 1);
}

UNTRACED static void pass_long_doubles(void)
{
	const long double complex both = pair(r);

	CHECK(creall(both) == 1 && cimagl(both) == 2);
	CHECK(third(r) == 1.0L / 3);
}

SCENARIO(long_doubles)
{
	exercise(pass_long_doubles, 2, 0);
}

TRACED vector twice(vector x)
{
	KEEP();
	return x + x;
}

UNTRACED static void pass_vectors(void)
{
	vector lanes;

	for (int i = 0; i < LANES; i++)
		lanes[i] = r + i;
	lanes = twice(lanes);
	for (int i = 0; i < LANES; i++)
		CHECK(lanes[i] == 2 * (i + 1));
}

SCENARIO(vectors)
{
	exercise(pass_vectors, 1, 0);
}

TRACED __attribute__((preserve_most)) void keeps_most(void)
{
	KEEP();
}

TRACED __attribute__((preserve_all)) void keeps_all(void)
{
	KEEP();
}

TRACED FOREIGN_CONVENTION void keeps_vectors(void)
{
	KEEP();
}

/* So many live values that the compiler uses the registers which the callee promises to keep. */
#define KEEP_ACROSS(function)                                                                    \
	do {                                                                                     \
		const long a = n, b = n, c = n, d = n, e = n, f = n, g = n, h = n, i = n, j = n; \
		const double s = r, t = r, u = r, v = r, w = r, x = r, y = r, z = r;             \
		function();                                                                      \
		CHECK((a * n) + (b * n) + (c * n) + (d * n) + (e * n) + (f * n) + (g * n) +      \
			      (h * n) + (i * n) + (j * n) ==                                     \
		      10);                                                                       \
		CHECK(s * r + t * r + u * r + v * r + w * r + x * r + y * r + z * r == 8);       \
	} while (0)

UNTRACED static void keep_across_calls(void)
{
	KEEP_ACROSS(keeps_most);
	KEEP_ACROSS(keeps_all);
	KEEP_ACROSS(keeps_vectors);
}

SCENARIO(preserving)
{
	exercise(keep_across_calls, 3, 0);
}

TRACED void *read_chain(void)
{
	void *chain;

	__asm__ volatile(READ_CHAIN : "=r"(chain));
	return chain;
}

UNTRACED static void pass_chain(void)
{
	static void *(*volatile callee)(void) = read_chain;
	int frame;

	CHECK(__builtin_call_with_static_chain(callee(), &frame) == &frame);
}

SCENARIO(static_chain)
{
	exercise(pass_chain, 1, 0);
}

TRACED long sum_six(long a, long b, long c, long d, long e, long f)
{
	KEEP();
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
}

TRACED long first(long a, ...)
{
	KEEP();
	return a;
}

long (*volatile six_target)(long, long, long, long, long, long) = sum_six;
long (*volatile variadic_target)(long, ...) = first;
long (*variadic_targets[2])(long, ...) = { first, first };

/* With the argument registers taken, the target sits in rax, r10 or r11, or in x16 under BTI. */
TRACED long jump_fixed(long a, long b, long c, long d, long e, long f)
{
	return six_target(a, b, c, d, e, f);
}

TRACED long jump_variadic(long a, long b, long c, long d, long e, long f)
{
	return variadic_target(a, b, c, d, e, f, 1.0);
}

TRACED long jump_indexed(long a, long b, long c, long d, long e, long f)
{
	return variadic_targets[n](a, b, c, d, e, f, 1.0);
}

UNTRACED static void jump_indirectly(void)
{
	CHECK(jump_fixed(n, n + 1, n + 2, n + 3, n + 4, n + 5) == 91);
	CHECK(jump_variadic(n, n + 1, n + 2, n + 3, n + 4, n + 5) == 1);
	CHECK(jump_indexed(n, n + 1, n + 2, n + 3, n + 4, n + 5) == 1);
}

SCENARIO(indirect_tail_calls)
{
	exercise(jump_indirectly, 3, 3);
}

TRACED int swap_errno(int next)
{
	const int old = *(volatile int *)&errno;

	errno = next;
	KEEP();
	return old;
}

UNTRACED static void pass_errno(void)
{
	errno = 1234;
	CHECK(swap_errno(4321) == 1234);
	CHECK(errno == 4321);
}

SCENARIO(error_number)
{
	exercise(pass_errno, 1, 0);
}
