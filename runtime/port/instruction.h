/* Just enough of an instruction decoder to tell that code leaves the vector and floating-point
 * registers alone. Pure; each CPU has its own. */
#ifndef LUGE_RUNTIME_PORT_INSTRUCTION_H
#define LUGE_RUNTIME_PORT_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

/* No more than this is read. */
enum { LUGE_LONGEST_INSTRUCTION = 24 };

struct luge_instruction {
	uint8_t size;
	bool goes_on;     /* the next instruction may follow it */
	bool branches;    /* so may the one at `distance` */
	int64_t distance; /* from its own start */
};

/* Returns false unless it is a common one that uses only general registers, the flags and memory,
 * and is neither a call nor an indirect jump. */
bool luge_decode_integer_instruction(const uint8_t *code, struct luge_instruction *instruction);

#endif
