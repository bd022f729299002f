/* Where the CPU's calling convention puts a function's parameters and its result. That holds only
 * if the compiler has left the function's signature alone. */
#ifndef LUGE_READER_SYMBOLS_CONVENTION_H
#define LUGE_READER_SYMBOLS_CONVENTION_H

#include "patcher/binary/contents.h"
#include "reader/symbols/dwarf_types.h"
#include "reader/symbols/pieces.h"

struct convention {
	const struct luge_binary *binary;
	bool is_rust;
	/* How much the parameters so far have taken. */
	unsigned registers;
	unsigned float_registers;
	uint32_t stack_size;
	bool is_lost; /* one of them had a type whose passing is not known here */
};

/* Call this first, since the address of a large result may take a register. Both give no pieces
 * for what is not known. */
struct pieces convention_result(struct convention *convention, struct type *type);
struct pieces convention_next_parameter(struct convention *convention, struct type *type);

#endif
