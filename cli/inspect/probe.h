/* A function with sleds inside the command itself, so that the self-test needs no compiler. */
#ifndef LUGE_CLI_INSPECT_PROBE_H
#define LUGE_CLI_INSPECT_PROBE_H

#include LUGE_PROBE_SECTIONS

#include <stdint.h>

struct probe {
	int (*add_one)(int number);
	const uint8_t *map; /* its entry sled, then its exit sled */
};

extern const struct probe probe;

#define PROBE_QUOTE(text) #text
#define PROBE_TEXT(text) PROBE_QUOTE(text)
#define PROBE_SYMBOL(name) PROBE_TEXT(__USER_LABEL_PREFIX__) #name

/* For the file of each CPU. `landing` is what may precede the entry sled, `work` stands between the
 * sleds, and `leave` follows the exit sled. A row of the map is two distances, each from its own
 * field, then the kind, "always instrument", the version and padding. */
/* clang-format off */
#define PROBE_DEFINE(landing, entry_sled, work, exit_sled, leave)                                  \
	__asm__(".pushsection " PROBE_CODE_SECTION "\n"                                            \
		".p2align 4\n"                                                                     \
		".globl " PROBE_SYMBOL(probe_add_one) "\n"                                         \
		PROBE_SYMBOL(probe_add_one) ":\n" landing "\n"                                     \
		"1:\n" entry_sled "\n" work "\n"                                                   \
		"2:\n" exit_sled "\n" leave "\n"                                                   \
		".popsection\n"                                                                    \
		".pushsection " PROBE_MAP_SECTION "\n"                                             \
		".globl " PROBE_SYMBOL(probe_map) "\n"                                             \
		PROBE_SYMBOL(probe_map) ":\n"                                                      \
		".quad 1b - .\n.quad " PROBE_SYMBOL(probe_add_one) " - .\n"                        \
		".byte 0, 1, 2\n.space 13\n"                                                       \
		".quad 2b - .\n.quad " PROBE_SYMBOL(probe_add_one) " - .\n"                        \
		".byte 1, 1, 2\n.space 13\n"                                                       \
		".popsection");                                                                    \
	int probe_add_one(int number);                                                             \
	extern const uint8_t probe_map[];                                                          \
	const struct probe probe = { probe_add_one, probe_map }
/* clang-format on */

#endif
