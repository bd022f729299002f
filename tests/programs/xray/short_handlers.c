/* Short handlers, each with another way to reach a vector register, must not spoil an argument. */
#include <errno.h>
#include <luge_xray.h>

#define UNTRACED __attribute__((xray_never_instrument, noinline))

typedef void handler(int32_t packed_id, XRayEntryType type);

static volatile double sum;
static volatile long count;
static volatile int *volatile error_number;

UNTRACED static void integer(int32_t packed_id, XRayEntryType type)
{
	for (int32_t i = 0; i < packed_id + (int32_t)type; i++)
		count++;
	*error_number = EDOM;
}

UNTRACED static void straight(int32_t packed_id, XRayEntryType type)
{
	sum += packed_id + (int32_t)type;
	count++;
}

UNTRACED static void in_cold_branch(int32_t packed_id, XRayEntryType type)
{
	if (__builtin_expect(type == EXIT, 0))
		sum += packed_id;
	count++;
}

UNTRACED static void by_tail_call(int32_t packed_id, XRayEntryType type)
{
	straight(packed_id + 1, type);
}

UNTRACED static void by_call(int32_t packed_id, XRayEntryType type)
{
	straight(packed_id, type);
	count++;
}

static handler *volatile target = straight;

UNTRACED static void by_pointer(int32_t packed_id, XRayEntryType type)
{
	target(packed_id, type);
}

__attribute__((noinline)) double twice(double x)
{
	return x + x;
}

UNTRACED int main(void)
{
	handler *const handlers[] = { integer,      straight, in_cold_branch,
				      by_tail_call, by_call,  by_pointer };
	double (*volatile traced)(double) = twice;

	error_number = &errno;
	__xray_patch();
	for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++) {
		__xray_set_handler(handlers[i]);
		count = 0;
		*error_number = 0;
		if (traced(0.25) != 0.5 || *error_number || count < 2)
			return 1 + (int)i;
	}
	return 0;
}
