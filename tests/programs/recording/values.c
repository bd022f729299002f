/* Functions whose arguments and results are known. `one` keeps the compiler from knowing them. */
#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

static volatile long one = 1;
static volatile long sink;
static volatile double float_sink;
static const void *volatile pointer_sink;

enum colour { RED = 0, GREEN = 5, BLUE = -2 };

struct header {
	const char *name;
	struct header *next;
};

typedef struct request {
	int id;
	const char *url;
	char verb[8];
	unsigned is_secure : 1;
	signed level : 5;
	enum colour colour;
	union {
		double weight;
		long bits;
	};
	struct header headers[2];
} request_t;

struct mixed {
	double real;
	long whole;
};

struct floats {
	float x, y, z;
};

struct large {
	long a, b, c;
};

TRACED long integers(int8_t tiny, int negative, unsigned big, int64_t huge, bool flag,
		     uint64_t most)
{
	sink = tiny + negative + big + huge + flag + (long)most;
	return -one * 77;
}

TRACED float reals(int count, double wide, float narrow)
{
	float_sink = count + wide;
	return narrow * 2;
}

TRACED enum colour paint(enum colour first, enum colour second, enum colour odd)
{
	sink = first + second + odd;
	return one ? BLUE : RED;
}

TRACED const char *text(const char *key)
{
	pointer_sink = key;
	return one ? "found" : NULL;
}

TRACED void handle(const request_t *req, const int *count)
{
	pointer_sink = req;
	pointer_sink = count;
}

TRACED void many(long a, long b, long c, long d, long e, long f, long g, long h, long ninth,
		 int tenth)
{
	sink = a + b + c + d + e + f + g + h + ninth + tenth;
}

/* On x86_64 the result's address takes the first register. */
TRACED struct large records(struct mixed mixed, struct large large, struct floats floats, int last)
{
	float_sink = mixed.real + floats.x + floats.y + floats.z;
	return (struct large){ mixed.whole, large.a + large.b + large.c, last };
}

TRACED void address_taken(double before, int taken)
{
	float_sink = before;
	pointer_sink = &taken;
	sink = *(const int *)pointer_sink;
	pointer_sink = NULL;
}

/* The optimiser drops `unused`, makes `fixed` a constant, and moves `last` up. */
TRACED static long cloned(int unused, const long *pointer, int fixed, long last)
{
	(void)unused;
	pointer_sink = pointer;
	sink = fixed;
	return sink = last;
}

TRACED static int result_unused(int number)
{
	sink = number;
	return number * 3;
}

TRACED long by_tail_call(long number)
{
	return integers(1, 2, 3, number, true, 4);
}

TRACED int variadic(int first, ...)
{
	return first + (int)one;
}

static jmp_buf landing;

TRACED void jumps(int number)
{
	longjmp(landing, number);
}

TRACED int lands(int depth)
{
	if (!setjmp(landing))
		jumps(depth);
	return depth + 40;
}

TRACED long recurse(long depth)
{
	const long below = depth ? recurse(depth - 1) : 0;

	sink = below;
	return below + 10;
}

TRACED void bad(const char *bytes, const request_t *req)
{
	pointer_sink = bytes;
	pointer_sink = req;
}

static int bad_pointers(void)
{
	const size_t page = (size_t)getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *const end = pages + page;

	memset(pages, 'x', page);
	mprotect(end, page, PROT_NONE);
	errno = ENOTTY;
	bad(NULL, NULL);
	bad((char *)8, (request_t *)-8L);
	bad(end, (request_t *)(end - 12));
	bad(end - 3, (request_t *)pages);
	bad(pages, (request_t *)end);
	end[-1] = '\0';
	bad(end - 3, NULL);
	return errno != ENOTTY;
}

int main(int argc, char **argv)
{
	const int n = (int)one;
	struct header last = { "last", NULL };
	const request_t request = { 7,  "/index", "GET",   1,
				    -3, GREEN,    { 2.5 }, { { "a", NULL }, { "b", &last } } };
	const long number = 11;

	if (argc > 1 && !strcmp(argv[1], "bad"))
		return bad_pointers();
	if (argc > 1 && !strcmp(argv[1], "tail"))
		return by_tail_call(n) != -77;
	sink = integers((int8_t)(-5 * n), -100 * n, 4000000000U * n, -(1L << 40) * n, n,
			UINT64_MAX * n);
	float_sink = reals(3 * n, 0.1 * n, 1.1F * (float)n);
	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a value with no name */
	sink = paint(GREEN * n, BLUE * n, 9 * n);
	pointer_sink = text(argc > 1 ? argv[1] : "user:42");
	handle(&request, &n);
	many(n, n, n, n, n, n, 7L * n, 8L * n, 9L * n, -10 * n);
	sink = records((struct mixed){ 1.5 * n, 2L * n }, (struct large){ n, 4L * n, n },
		       (struct floats){ (float)n, 6.5F * (float)n, 7.5F * (float)n }, 8 * n)
		       .b;
	address_taken(n, 12 * n);
	sink = cloned(n, &number, 7, 13L * n) + cloned(n + 1, (const long *)&sink, 7, 13L * n);
	result_unused(14 * n);
	sink = variadic(n, 15L * n);
	sink = lands(2 * n);
	sink = recurse(2L * n);
	printf("%g %p\n", float_sink, (const void *)&request);
	return 0;
}
