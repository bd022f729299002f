#include "cli/core/utf8.h"

#include <stdio.h>
#include <string.h>

size_t utf8_decode(const char *bytes, size_t size, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };

	if (!size)
		return 0;
	*code = (uint8_t)bytes[0];
	if (*code < 0x80)
		return 1;

	const size_t length = 2 + (*code >= 0xe0) + (*code >= 0xf0);

	if (*code < 0xc0 || *code > 0xf4 || length > size)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t at = 1; at < length; at++) {
		if (((uint8_t)bytes[at] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((uint8_t)bytes[at] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

void text_make_visible(char *out, const char *bytes, size_t size)
{
	for (size_t at = 0; at < size;) {
		uint32_t code;
		const size_t length = utf8_decode(bytes + at, size - at, &code);

		if (length && !utf8_is_control(code)) {
			memcpy(out, bytes + at, length);
			out += length;
			at += length;
			continue;
		}

		const uint8_t byte = (uint8_t)bytes[at++];

		if (byte == '\n' || byte == '\t')
			out += snprintf(out, sizeof "\\n", "\\%c", byte == '\n' ? 'n' : 't');
		else
			out += snprintf(out, sizeof "\\xff", "\\x%02x", byte);
	}
	*out = '\0';
}
