#include "runtime/features/libc/linux/traced_call.h"

#include "jump_port.h"
#include "runtime/base/clock.h"
#include "runtime/features/when/gate.h"
#include "runtime/port/cpu.h"
#include "runtime/record/append.h"
#include "runtime/record/writer.h"

/* Which argument, from 1, and whether it is a stream. */
enum descriptor {
	NO_FD = 0,
	FD_1 = 1,
	FD_5 = 5,
	STREAM = 8,
	FILE_1 = STREAM + 1,
	FILE_3 = STREAM + 3,
	FILE_4 = STREAM + 4
};

/* An INT, a LONG or a POINTER of -1 comes with errno, as does an OPENED stream that is null. A CODE
 * is an int that never does. */
enum result { NOTHING, INT, LONG, POINTER, OPENED, CODE };

#define SHAPE(name, descriptor, result) { descriptor, result },

static const struct {
	uint8_t descriptor;
	uint8_t result;
} shapes[] = { LUGE_LIBC_CALLS(SHAPE) };

int (*volatile luge_libc_fileno)(FILE *stream);

struct open_call {
	uint32_t id;
	uint32_t position;
};

static void keep(struct open_call call, const char *label, enum luge_value_kind kind,
		 const void *bytes, size_t size)
{
	luge_append_value(
		call.id, call.position,
		&(struct luge_value){ label, bytes, (uint8_t)strlen(label), (uint8_t)size, kind });
}

/* After a tail call the return address is in the caller's caller, whose own call then leads to the
 * function that is wanted. */
static void keep_caller(struct open_call call, uintptr_t return_address)
{
	const struct luge_module *module = luge_module_at(return_address);

	if (!module || (return_address - module->image.bias) >> 32)
		return;

	const uintptr_t target = luge_cpu_call_target(return_address);
	const struct luge_call_site site = { module->unit.first_id,
					     (uint32_t)(return_address - module->image.bias),
					     luge_range_holds(module->image.span, target)
						     ? (uint32_t)(target - module->image.bias)
						     : 0 };

	keep(call, "caller", LUGE_VALUE_CALLER, &site, sizeof site);
}

/* -1 if it has none. */
static int descriptor_of(const struct luge_libc_request *request)
{
	const unsigned which = shapes[request->call].descriptor;

	if (!which)
		return -1;

	const long word = request->words[which % STREAM - 1];

	if (which < STREAM || !word)
		return which < STREAM ? (int)word : -1;

	const int saved_errno = *luge_os_errno();
	const int descriptor = luge_libc_fileno((FILE *)word);

	*luge_os_errno() = saved_errno;
	return descriptor;
}

static void keep_arguments(struct open_call call, const struct luge_libc_request *request)
{
	const int descriptor = descriptor_of(request);

	keep_caller(call, request->return_address);
	if (descriptor >= 0)
		keep(call, "fd", LUGE_VALUE_SIGNED, &descriptor, sizeof descriptor);
	if (request->lock)
		keep(call, "lock", request->is_released ? LUGE_VALUE_RELEASED : LUGE_VALUE_AWAITED,
		     &request->lock, sizeof request->lock);
	if (request->holder)
		keep(call, "holder", LUGE_VALUE_HOLDER, &request->holder, sizeof request->holder);
}

static void keep_result(struct open_call call, enum result type, long word)
{
	const int error = *luge_os_errno();
	const long result = type == INT || type == CODE ? (int)word : word;
	const bool is_address = (type == POINTER || type == OPENED) && result != -1;

	if (type != NOTHING)
		keep(call, "return", is_address ? LUGE_VALUE_HEX : LUGE_VALUE_SIGNED, &result,
		     result == (int)result && !is_address ? sizeof(int) : sizeof result);
	if (type != NOTHING && type != CODE && result == (type == OPENED ? 0 : -1))
		keep(call, "errno", LUGE_VALUE_SIGNED, &error, sizeof error);
}

static bool has_values(const struct luge_recording *active, const struct luge_use *use)
{
	return active && active->sink->has_blocks && luge_use_records(use->recording[active->slot]);
}

long luge_libc_trace(const struct luge_libc_request *request)
{
	const long *words = request->words;
	const struct luge_use *use = &luge_libc_uses[request->call];
	/* Where a sled of the function itself would have it. */
	const struct open_call call = { LUGE_ID_FIRST_LIBC + request->call,
					(uint32_t)(request->stack_pointer -
						   LUGE_RETURN_ADDRESS_SIZE - LUGE_POSITION_BIAS) };
	const bool is_traced = !luge_os_local()->inside;

	if (is_traced) {
		struct luge_recording *active = luge_recordings.active;

		luge_record_event(active, use, call.id << 2 | LUGE_KIND_ENTRY, call.position, 0,
				  NULL);
		if (has_values(active, use))
			keep_arguments(call, request);
	}

	const uint64_t began = luge_clock_ticks();
	const long result =
		request->real(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);

	if (is_traced) {
		struct luge_recording *active = luge_recordings.active;
		struct luge_writer *writer =
			active ? luge_writer_of(luge_os_local()->thread, active) : NULL;

		if (writer)
			luge_waits_suspect(active, &writer->waits, began);
		if (has_values(active, use))
			keep_result(call, shapes[request->call].result, result);
		luge_record_event(active, use, call.id << 2 | LUGE_KIND_EXIT, call.position, 0,
				  NULL);
	}
	return result;
}
