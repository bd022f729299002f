#include "cli/detour/frames.h"

#include "cli/detour/dwarf.h"
#include "patcher/binary/parser.h"

/* Reading past the end gives zeros, and sets `is_damaged`. */
struct input {
	struct luge_span rest;
	uint64_t address;
	bool is_damaged;
};

static struct input take(struct input *input, uint64_t size)
{
	const struct input part = { luge_span_part(input->rest, 0, size), input->address, false };

	input->is_damaged |= !part.rest.bytes;
	input->rest = luge_span_from(input->rest, size);
	input->address += size;
	return part;
}

static uint64_t read_fixed(struct input *input, size_t size)
{
	uint64_t value = 0;

	luge_span_read(take(input, size).rest, 0, &value, size);
	return value;
}

static uint64_t read_leb(struct input *input, bool is_signed)
{
	uint64_t value = 0;
	uint64_t byte = 0x80;
	unsigned shift = 0;

	for (; byte & 0x80 && shift < 64; shift += 7) {
		byte = read_fixed(input, 1);
		value |= (byte & 0x7f) << shift;
	}
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_number(struct input *input, unsigned form)
{
	switch (form & POINTER_FORM_MASK) {
	case POINTER_ULEB:
	case POINTER_SLEB:
		return read_leb(input, (form & POINTER_FORM_MASK) == POINTER_SLEB);
	case POINTER_U16:
		return read_fixed(input, 2);
	case POINTER_S16:
		return (uint64_t)(int16_t)read_fixed(input, 2);
	case POINTER_U32:
		return read_fixed(input, 4);
	case POINTER_S32:
		return (uint64_t)(int32_t)read_fixed(input, 4);
	case POINTER_NATIVE:
	case POINTER_U64:
	case POINTER_S64:
		return read_fixed(input, 8);
	default:
		input->is_damaged = true;
		return 0;
	}
}

static uint64_t read_pointer(struct input *input, unsigned encoding)
{
	const uint64_t place = input->address;
	const uint64_t value = read_number(input, encoding);
	const unsigned base = encoding & POINTER_BASE_MASK;

	input->is_damaged |= base && base != POINTER_FROM_ITSELF;
	return value && base ? place + value : value;
}

/* A common information entry. */
struct common {
	struct frame frame;
	unsigned address_encoding;
	unsigned table_encoding;
	bool has_extras;
};

static bool read_extras(struct common *common, const char *letters, struct input extras)
{
	for (; *letters && !extras.is_damaged; letters++) {
		if (*letters == 'R')
			common->address_encoding = (unsigned)read_fixed(&extras, 1);
		else if (*letters == 'L')
			common->table_encoding = (unsigned)read_fixed(&extras, 1);
		else if (*letters == 'P')
			read_number(&extras, (unsigned)read_fixed(&extras, 1));
		else if (!strchr("SBG", *letters))
			return false;
	}
	return !extras.is_damaged;
}

static bool read_common(const struct luge_section *section, uint64_t offset, struct common *common)
{
	struct input whole = { luge_span_from(section->contents, offset), section->address + offset,
			       false };
	struct input entry = take(&whole, read_fixed(&whole, 4));
	const bool is_common = !read_fixed(&entry, 4);
	const uint64_t version = read_fixed(&entry, 1);
	const char *letters = (const char *)entry.rest.bytes;

	*common = (struct common){ .table_encoding = POINTER_OMITTED };
	while (read_fixed(&entry, 1))
		continue;
	if (!is_common || entry.is_damaged || (*letters && *letters != 'z'))
		return false;
	common->frame.code_unit = read_leb(&entry, false);
	common->frame.data_unit = (int64_t)read_leb(&entry, true);
	common->frame.return_column =
		version == 1 ? read_fixed(&entry, 1) : read_leb(&entry, false);
	common->has_extras = *letters;
	if (*letters && !read_extras(common, letters + 1, take(&entry, read_leb(&entry, false))))
		return false;
	common->frame.programs[0] = entry.rest;
	return !entry.is_damaged;
}

static bool read_frame(const struct common *common, struct input entry, struct frame *frame)
{
	*frame = common->frame;
	frame->start = read_pointer(&entry, common->address_encoding);
	frame->end = frame->start + read_number(&entry, common->address_encoding);

	struct input extras = take(&entry, common->has_extras ? read_leb(&entry, false) : 0);

	if (common->table_encoding != POINTER_OMITTED)
		frame->exception_table = read_pointer(&extras, common->table_encoding);
	frame->programs[1] = entry.rest;
	return !entry.is_damaged && !extras.is_damaged && frame->start < frame->end;
}

void frames_each(const struct luge_section *eh_frame, frame_visitor *visit, void *context)
{
	struct input whole = { eh_frame->contents, eh_frame->address, false };

	while (whole.rest.size) {
		struct input entry = take(&whole, read_fixed(&whole, 4));
		const uint64_t offset = entry.address - eh_frame->address;
		const uint64_t back = read_fixed(&entry, 4);
		struct common common;
		struct frame frame;

		if (back && read_common(eh_frame, offset - back, &common) &&
		    read_frame(&common, entry, &frame))
			visit(&frame, context);
	}
}

enum { DEEPEST_REMEMBERED = 8, BY_EXPRESSION = -1 };

struct rule {
	uint64_t base; /* a register */
	uint64_t offset;
};

struct machine {
	const struct frame *frame;
	struct rule rule;
	struct rule remembered[DEEPEST_REMEMBERED];
	size_t depth;
	bool is_outermost;
};

/* For the instructions that say where registers are: u is a number, and b a block. */
static void skip_operands(struct input *program, unsigned opcode)
{
	static const char *const operands[] = {
		[CFA_NOP] = "", [0x05] = "uu", [0x06] = "u",  [0x08] = "u",  [0x09] = "uu",
		[0x10] = "ub",  [0x11] = "uu", [0x14] = "uu", [0x15] = "uu", [0x16] = "ub",
		[0x2c] = "",    [0x2d] = "",   [0x2e] = "u",  [0x2f] = "uu",
	};
	const char *kind = opcode < sizeof operands / sizeof *operands ? operands[opcode] : NULL;

	program->is_damaged |= !kind;
	for (; kind && *kind; kind++) {
		const uint64_t number = read_leb(program, false);

		if (*kind == 'b')
			take(program, number);
	}
}

static void change_rule(struct machine *machine, struct input *program, unsigned opcode)
{
	struct rule *rule = &machine->rule;

	if (opcode == CFA_DEFINE || opcode == CFA_DEFINE_SCALED || opcode == CFA_DEFINE_REGISTER)
		rule->base = read_leb(program, false);
	if (opcode == CFA_DEFINE || opcode == CFA_DEFINE_OFFSET) {
		rule->offset = read_leb(program, false);
	} else if (opcode == CFA_DEFINE_SCALED || opcode == CFA_DEFINE_SCALED_OFFSET) {
		rule->offset = read_leb(program, true) * (uint64_t)machine->frame->data_unit;
	} else if (opcode == CFA_DEFINE_EXPRESSION) {
		take(program, read_leb(program, false));
		rule->base = (uint64_t)BY_EXPRESSION;
	} else if (opcode == CFA_REMEMBER && machine->depth < DEEPEST_REMEMBERED) {
		machine->remembered[machine->depth++] = *rule;
	} else if (opcode == CFA_RECALL && machine->depth) {
		*rule = machine->remembered[--machine->depth];
	} else if (opcode == CFA_UNDEFINED) {
		machine->is_outermost |= read_leb(program, false) == machine->frame->return_column;
	} else if (opcode != CFA_DEFINE_REGISTER) {
		skip_operands(program, opcode);
	}
}

/* Returns how far it advances, in code units. */
static uint64_t run_instruction(struct machine *machine, struct input *program)
{
	const unsigned opcode = (unsigned)read_fixed(program, 1);
	const unsigned short_form = opcode & ~(unsigned)CFA_OPERAND_MASK;

	if (short_form == CFA_ADVANCE)
		return opcode & CFA_OPERAND_MASK;
	if (opcode >= CFA_ADVANCE_1 && opcode <= CFA_ADVANCE_4)
		return read_fixed(program, 1U << (opcode - CFA_ADVANCE_1));
	if (short_form == CFA_SAVED)
		read_leb(program, false);
	else if (short_form != CFA_RESTORED)
		change_rule(machine, program, opcode);
	return 0;
}

static enum stack_state state_of(const struct machine *machine, enum luge_cpu cpu)
{
	if (machine->is_outermost)
		return STACK_OUTERMOST;
	if (machine->rule.base != dwarf_stack_pointer(cpu))
		return STACK_FRAMED;
	return machine->rule.offset == (cpu == LUGE_CPU_ARM64 ? 0 : 8) ? STACK_BARE : STACK_GROWN;
}

void frame_each_state(const struct frame *frame, enum luge_cpu cpu, stack_visitor *visit,
		      void *context)
{
	struct machine machine = { .frame = frame };
	uint64_t address = frame->start;

	for (size_t i = 0; i < 2; i++) {
		struct input program = { .rest = frame->programs[i] };

		while (program.rest.size) {
			const uint64_t step =
				run_instruction(&machine, &program) * frame->code_unit;

			if (program.is_damaged || step > frame->end - address) {
				visit(frame->end, STACK_UNKNOWN, context);
				return;
			}
			address += step;
			if (step)
				visit(address, state_of(&machine, cpu), context);
		}
	}
	visit(frame->end, state_of(&machine, cpu), context);
}

/* The table is laid out as gcc's personality routines read it, which all languages follow. */
bool frame_each_landing_pad(const struct frame *frame, const struct luge_binary *binary,
			    landing_pad_visitor *visit, void *context)
{
	if (!frame->exception_table)
		return true;

	struct input table = { luge_binary_from(binary, frame->exception_table),
			       frame->exception_table, false };
	const unsigned base_encoding = (unsigned)read_fixed(&table, 1);
	const uint64_t base = base_encoding == POINTER_OMITTED
				      ? frame->start
				      : read_pointer(&table, base_encoding);

	if (read_fixed(&table, 1) != POINTER_OMITTED)
		read_leb(&table, false); /* where the types are */

	const unsigned form = (unsigned)read_fixed(&table, 1);
	struct input calls = take(&table, read_leb(&table, false));

	while (calls.rest.size && !calls.is_damaged) {
		read_number(&calls, form); /* the call's start and length */
		read_number(&calls, form);

		const uint64_t pad = read_number(&calls, form);

		read_leb(&calls, false); /* its action */
		if (pad && !calls.is_damaged)
			visit(base + pad, context);
	}
	return !table.is_damaged && !calls.is_damaged;
}
