/* What putting sleds into a function takes for each CPU. Both are in every build, for cross
 * compilers. patcher/encode/CPU/encoder.h shows what becomes of the sleds. */
#ifndef LUGE_CLI_ASSEMBLE_DIALECT_H
#define LUGE_CLI_ASSEMBLE_DIALECT_H

#include "cli/assemble/listing.h"

#include <stdio.h>

/* A sled's label, with the number of the line that it belongs to: an exit, or for the entry sled
 * the function's label. */
#define SLED_LABEL ".Lluge_sled%zu"

struct dialect {
	/* Of an instruction. */
	enum line_exit (*exit_of)(const struct line *line);
	/* Whether an indirect call must arrive at this instruction, which so stays the first. */
	bool (*is_landing_pad)(const struct line *line);
	/* Writes the lines after the function's label, with the entry sled after the line `entry`.
	 */
	void (*write_body)(FILE *out, const struct listed_function *function,
			   const struct line *entry);
};

extern const struct dialect x86_64_dialect, arm64_dialect;

#endif
