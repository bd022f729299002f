#include "runtime/port/linux/filter.h"

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_STEPS = 1 << 16, MOST_BRANCHES = 32 };

struct word {
	uint32_t value;
	bool is_known;
};

/* Classic BPF's, on one path through the filter. */
struct machine {
	uint64_t next;
	struct word a;
	struct word x;
	struct word memory[BPF_MEMWORDS];
};

static struct word known(uint32_t value)
{
	return (struct word){ value, true };
}

/* Both CPUs are little-endian, so an argument's low half comes first. */
static struct word load_data(const struct luge_call *call, uint32_t offset)
{
	const uint32_t within = offset - (uint32_t)offsetof(struct seccomp_data, args);
	const uint32_t argument = within / sizeof(uint64_t);

	if (offset == offsetof(struct seccomp_data, nr))
		return known(call->number);
	if (offset == offsetof(struct seccomp_data, arch))
		return known(call->architecture);
	if (argument >= LUGE_CALL_ARGUMENTS || !(call->known >> argument & 1))
		return (struct word){ 0 };
	return known(within % sizeof(uint64_t) ? 0 : call->arguments[argument]);
}

static bool load(struct machine *machine, struct sock_filter step, const struct luge_call *call)
{
	struct word *target = BPF_CLASS(step.code) == BPF_LD ? &machine->a : &machine->x;

	if (BPF_MODE(step.code) == BPF_ABS)
		*target = load_data(call, step.k);
	else if (BPF_MODE(step.code) == BPF_IMM)
		*target = known(step.k);
	else if (BPF_MODE(step.code) == BPF_LEN)
		*target = known(sizeof(struct seccomp_data));
	else if (BPF_MODE(step.code) == BPF_MEM && step.k < BPF_MEMWORDS)
		*target = machine->memory[step.k];
	else
		return false;
	return true;
}

static bool compute(struct word *a, unsigned operation, struct word b)
{
	/* libseccomp masks the half of an argument that it does not care about with 0. */
	const bool is_zeroed = operation == BPF_AND && b.is_known && !b.value;

	switch (operation) {
	case BPF_ADD:
		a->value += b.value;
		break;
	case BPF_SUB:
		a->value -= b.value;
		break;
	case BPF_MUL:
		a->value *= b.value;
		break;
	case BPF_DIV:
		/* Dividing by zero ends a filter with the answer 0, which kills. */
		if (!b.is_known || !b.value)
			return false;
		a->value /= b.value;
		break;
	case BPF_AND:
		a->value &= b.value;
		break;
	case BPF_OR:
		a->value |= b.value;
		break;
	case BPF_XOR:
		a->value ^= b.value;
		break;
	case BPF_LSH:
		a->value <<= b.value & 31;
		break;
	case BPF_RSH:
		a->value >>= b.value & 31;
		break;
	case BPF_NEG:
		a->value = -a->value;
		break;
	default:
		return false;
	}
	a->is_known = is_zeroed || (a->is_known && b.is_known);
	return true;
}

static struct word operand(const struct machine *machine, struct sock_filter step)
{
	return BPF_SRC(step.code) == BPF_X ? machine->x : known(step.k);
}

/* Any instruction but a jump or a return. Returns false if it may end the filter. */
static bool execute(struct machine *machine, struct sock_filter step, const struct luge_call *call)
{
	switch (BPF_CLASS(step.code)) {
	case BPF_LD:
	case BPF_LDX:
		return load(machine, step, call);
	case BPF_ST:
	case BPF_STX:
		if (step.k < BPF_MEMWORDS)
			machine->memory[step.k] =
				BPF_CLASS(step.code) == BPF_ST ? machine->a : machine->x;
		return step.k < BPF_MEMWORDS;
	case BPF_ALU:
		return compute(&machine->a, BPF_OP(step.code), operand(machine, step));
	default:
		if (BPF_MISCOP(step.code) == BPF_TAX)
			machine->x = machine->a;
		else
			machine->a = machine->x;
		return true;
	}
}

static bool holds(unsigned test, uint32_t a, uint32_t b)
{
	if (test == BPF_JEQ)
		return a == b;
	if (test == BPF_JSET)
		return a & b;
	return test == BPF_JGT ? a > b : a >= b;
}

static enum luge_verdict verdict_of(struct word answer)
{
	const uint32_t action = answer.value & SECCOMP_RET_ACTION_FULL;

	if (!answer.is_known)
		return LUGE_VERDICT_FATAL;
	if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
		return LUGE_VERDICT_ALLOWED;
	return action == SECCOMP_RET_ERRNO ? LUGE_VERDICT_FAILS : LUGE_VERDICT_FATAL;
}

/* Returns true if it may go either way. `machine` then takes the farther way, and `*nearer` is the
 * other. */
static bool jump(struct machine *machine, struct sock_filter step, uint64_t *nearer)
{
	const struct word b = operand(machine, step);

	if (BPF_OP(step.code) == BPF_JA) {
		machine->next += step.k;
		return false;
	}
	if (machine->a.is_known && b.is_known) {
		machine->next +=
			holds(BPF_OP(step.code), machine->a.value, b.value) ? step.jt : step.jf;
		return false;
	}
	*nearer = machine->next + (step.jt < step.jf ? step.jt : step.jf);
	machine->next += step.jt < step.jf ? step.jf : step.jt;
	return true;
}

/* The farther way of a jump is followed first. As a rule it ends sooner, so few paths wait. */
enum luge_verdict luge_filter_judge(const struct sock_fprog *filter, const struct luge_call *call)
{
	struct machine waiting[MOST_BRANCHES];
	struct machine machine = { .a = known(0), .x = known(0) };
	enum luge_verdict worst = LUGE_VERDICT_ALLOWED;
	size_t count = 0;

	for (int steps = 0; steps < MOST_STEPS && machine.next < filter->len; steps++) {
		const struct sock_filter step = filter->filter[machine.next++];
		uint64_t nearer;

		if (BPF_CLASS(step.code) == BPF_RET) {
			const enum luge_verdict verdict = verdict_of(
				BPF_RVAL(step.code) == BPF_A ? machine.a : known(step.k));

			worst = verdict > worst ? verdict : worst;
			if (!count)
				return worst;
			machine = waiting[--count];
		} else if (BPF_CLASS(step.code) != BPF_JMP) {
			if (!execute(&machine, step, call))
				break;
		} else if (jump(&machine, step, &nearer)) {
			if (count == MOST_BRANCHES)
				break;
			waiting[count] = machine;
			waiting[count++].next = nearer;
		}
	}
	return LUGE_VERDICT_FATAL;
}
