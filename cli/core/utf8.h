/* Reading UTF-8, and escaping what a terminal must not be sent. Nothing here allocates. */
#ifndef LUGE_CLI_CORE_UTF8_H
#define LUGE_CLI_CORE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the valid UTF-8 character that starts the `size` bytes, with its code point in
 * `*code`; 0 if none does. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *code);

/* C0, C1, and the characters that break lines or reorder text. */
static inline bool utf8_is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* Writes valid UTF-8 into VISIBLE_SIZE(size) bytes at `out`: control characters and invalid bytes
 * are spelt as \n or \x9b. */
#define VISIBLE_SIZE(size) (4 * (size) + 1)
void text_make_visible(char *out, const char *bytes, size_t size);

#endif
