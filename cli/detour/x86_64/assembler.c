#include "cli/detour/assembler.h"

#include "patcher/encode/x86_64/encoder.h"

/* The distance counts from the end of the instruction, which has `trailing` more bytes. */
static void put_distance(struct assembly *assembly, uint64_t target, size_t trailing)
{
	const int64_t distance = (int64_t)(target - (assembly_here(assembly) + 4 + trailing));

	assembly->is_out_of_reach |= distance != (int32_t)distance;
	BUFFER_ADD(&assembly->buffer, int32_t, (int32_t)distance);
}

void x86_64_put_distance(struct assembly *assembly, uint64_t target)
{
	put_distance(assembly, target, 0);
}

void x86_64_put_short_jump(struct assembly *assembly, uint64_t target)
{
	const uint64_t distance = target - (assembly_here(assembly) + 2);

	BUFFER_ADD(&assembly->buffer, uint8_t, 0xeb, (uint8_t)distance); /* jmp rel8 */
}

static uint32_t put_sled(struct assembly *assembly, enum luge_sled_kind kind)
{
	buffer_align(&assembly->buffer, 2, 0x90); /* nop */

	const uint32_t place =
		BUFFER_ADD(&assembly->buffer, uint16_t, luge_x86_64_compiled_head(kind));

	BUFFER_ADD(&assembly->buffer, uint8_t, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 2, 0, 0); /* nop */
	return place;
}

static void put_jump(struct assembly *assembly, uint64_t target)
{
	BUFFER_ADD(&assembly->buffer, uint8_t, 0xe9); /* jmp rel32 */
	put_distance(assembly, target, 0);
}

/* In both forms the condition is the low half of the byte before the distance. */
static void put_branch(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		       uint64_t target)
{
	const uint8_t condition =
		bytes[op->distance_at ? op->distance_at - 1 : op->size - 2] & 0x0f;

	BUFFER_ADD(&assembly->buffer, uint8_t, 0x0f, 0x80 | condition); /* jcc rel32 */
	put_distance(assembly, target, 0);
}

static void put_copy(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		     uint64_t target)
{
	if (!op->is_relative) {
		buffer_add(&assembly->buffer, bytes, op->size);
		return;
	}

	const size_t trailing = op->size - op->distance_at - 4U;

	buffer_add(&assembly->buffer, bytes, op->distance_at);
	put_distance(assembly, target, trailing);
	buffer_add(&assembly->buffer, bytes + op->size - trailing, trailing);
}

/* data16 and rex.W, with which compilers pad their own calls of __tls_get_addr. */
void x86_64_put_prefixes(struct assembly *assembly, uint64_t count)
{
	while (count--)
		BUFFER_ADD(&assembly->buffer, uint8_t, count ? 0x66 : 0x48);
}

void x86_64_put_call(struct assembly *assembly, uint64_t target)
{
	BUFFER_ADD(&assembly->buffer, uint8_t, 0xe8); /* call rel32 */
	put_distance(assembly, target, 0);
}

void x86_64_put_drop(struct assembly *assembly)
{
	BUFFER_ADD(&assembly->buffer, uint8_t, 0x48, 0x8d, 0x64, 0x24, 8); /* lea 8(%rsp), %rsp */
}

/* The jump is as long as the call was. */
void x86_64_put_return_push(struct assembly *assembly, const struct operation *op)
{
	BUFFER_ADD(&assembly->buffer, uint8_t, 0xff, 0x35, op->size, 0, 0, 0); /* push size(%rip) */
}

void x86_64_put_call_as_jump(struct assembly *assembly, const struct operation *op, uint64_t target,
			     uint64_t return_address)
{
	if (op->is_relative) {
		BUFFER_ADD(&assembly->buffer, uint8_t, 0xff, 0x25); /* jmp *rel32(%rip) */
		put_distance(assembly, target, 0);
	} else {
		put_jump(assembly, target);
	}
	BUFFER_ADD(&assembly->buffer, uint64_t, return_address);
}

const struct assembler x86_64_assembler = { put_sled, put_jump, put_branch, put_copy, true };
