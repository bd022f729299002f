/* Finds the values of `capture` by a binary's DWARF. Without libdw, no binary has any. These fail
 * through the pool's trap, and what they return lasts until it is cleared. */
#ifndef LUGE_READER_SYMBOLS_PARAMETERS_H
#define LUGE_READER_SYMBOLS_PARAMETERS_H

#include "common/capture.h"
#include "reader/base/pool.h"
#include "reader/symbols/binary_file.h"

extern const bool parameters_need_libdw; /* and this build lacks it */

/* NULL if the file has no debug information. */
struct parameter_reader *parameters_open(struct pool *pool, const struct binary_file *file);

/* Chooses the function that the next is about. `body` is the address after its entry sled. Returns
 * false if the DWARF does not describe it. */
bool parameters_choose(struct parameter_reader *reader, const struct luge_binary *binary,
		       const struct luge_symbol *function, uint64_t body);

struct parameter_finding {
	const char *problem; /* NULL if the value has been filled in */
	bool doubts_result;  /* that is why it is gone */
};

/* `value` has a label, and a `kind` and `size` only if the user has chosen them. Its `place` is
 * left as it is for one of the further arguments of a variadic function. */
struct parameter_finding parameters_find(struct parameter_reader *reader,
					 struct luge_capture_value *value);

#endif
