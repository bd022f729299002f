/* A function's parameters and result, and where each is at its sleds. */
#ifndef LUGE_READER_SYMBOLS_SIGNATURE_H
#define LUGE_READER_SYMBOLS_SIGNATURE_H

#include "patcher/binary/contents.h"
#include "reader/symbols/dwarf_types.h"
#include "reader/symbols/pieces.h"

enum { MOST_PARAMETERS = 64 };

struct parameter {
	const char *name;
	struct type type;
	struct pieces pieces;
};

struct signature {
	struct parameter parameters[MOST_PARAMETERS]; /* as they were declared */
	size_t count;
	bool is_variadic;
	struct parameter result;
	bool doubts_result; /* the compiler may have stopped computing it, so it has no pieces */
};

/* `body` is the address after its entry sled. Returns false if the DWARF lacks the function. */
bool signature_read(struct signature *signature, Dwarf *dwarf, const struct luge_binary *binary,
		    const struct luge_symbol *symbol, uint64_t body);

#endif
