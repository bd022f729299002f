#include "runtime/port/linux/direct_strings.h"

#include <stdint.h>

/* What one instruction moves on both CPUs, at any alignment. */
typedef uint8_t vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t word __attribute__((aligned(1), may_alias));

/* Blocks are copied and blanked at each refill, so those loops take this many vectors a turn. */
enum { STRIDE = 4 };

/* It goes upwards and reads each piece before it writes it, which memmove relies on. */
void *luge_direct_memcpy(void *to, const void *from, size_t size)
{
	const uint8_t *source = from;
	uint8_t *target = to;
	size_t at = 0;

	for (; size - at >= STRIDE * sizeof(vector); at += STRIDE * sizeof(vector)) {
		const vector *in = (const vector *)(source + at);
		vector *out = (vector *)(target + at);

		out[0] = in[0];
		out[1] = in[1];
		out[2] = in[2];
		out[3] = in[3];
	}
	for (; size - at >= sizeof(word); at += sizeof(word))
		*(word *)(target + at) = *(const word *)(source + at);
	for (; at < size; at++)
		target[at] = source[at];
	return to;
}

void *luge_direct_memmove(void *to, const void *from, size_t size)
{
	const uint8_t *source = from;
	uint8_t *target = to;

	if ((uintptr_t)to - (uintptr_t)from >= size)
		return luge_direct_memcpy(to, from, size);
	for (; size >= sizeof(vector); size -= sizeof(vector))
		((vector *)(target + size))[-1] = ((const vector *)(source + size))[-1];
	while (size--)
		target[size] = source[size];
	return to;
}

void *luge_direct_memset(void *to, int value, size_t size)
{
	const vector filling = (vector){ 0 } + (uint8_t)value;
	uint8_t *target = to;
	size_t at = 0;

	for (; size - at >= STRIDE * sizeof(vector); at += STRIDE * sizeof(vector)) {
		vector *out = (vector *)(target + at);

		out[0] = out[1] = out[2] = out[3] = filling;
	}
	for (; size - at >= sizeof(vector); at += sizeof(vector))
		*(vector *)(target + at) = filling;
	for (; at < size; at++)
		target[at] = (uint8_t)value;
	return to;
}

int luge_direct_memcmp(const void *one, const void *other, size_t size)
{
	const uint8_t *left = one;
	const uint8_t *right = other;
	size_t at = 0;

	while (size - at >= sizeof(word) &&
	       *(const word *)(left + at) == *(const word *)(right + at))
		at += sizeof(word);
	while (at < size && left[at] == right[at])
		at++;
	return at < size ? left[at] - right[at] : 0;
}

void *luge_direct_memchr(const void *bytes, int wanted, size_t size)
{
	for (const uint8_t *at = bytes; size; at++, size--)
		if (*at == (uint8_t)wanted)
			return (void *)at;
	return NULL;
}

size_t luge_direct_strlen(const char *text)
{
	const char *end = text;

	while (*end)
		end++;
	return (size_t)(end - text);
}

size_t luge_direct_strnlen(const char *text, size_t most)
{
	const char *end = luge_direct_memchr(text, 0, most);

	return end ? (size_t)(end - text) : most;
}

int luge_direct_strcmp(const char *one, const char *other)
{
	return luge_direct_strncmp(one, other, SIZE_MAX);
}

int luge_direct_strncmp(const char *one, const char *other, size_t most)
{
	size_t at = 0;

	while (at < most && one[at] && one[at] == other[at])
		at++;
	return at < most ? (uint8_t)one[at] - (uint8_t)other[at] : 0;
}

char *luge_direct_stpcpy(char *to, const char *from)
{
	const size_t length = luge_direct_strlen(from);

	return (char *)luge_direct_memcpy(to, from, length + 1) + length;
}

char *luge_direct_strchr(const char *text, int wanted)
{
	while (*text && *text != (char)wanted)
		text++;
	return *text == (char)wanted ? (char *)text : NULL;
}

char *luge_direct_strrchr(const char *text, int wanted)
{
	for (size_t left = luge_direct_strlen(text) + 1; left; left--)
		if (text[left - 1] == (char)wanted)
			return (char *)text + left - 1;
	return NULL;
}

char *luge_direct_strstr(const char *text, const char *wanted)
{
	const size_t length = luge_direct_strlen(wanted);

	for (; luge_direct_strncmp(text, wanted, length); text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

size_t luge_direct_strspn(const char *text, const char *set)
{
	size_t length = 0;

	while (text[length] && luge_direct_strchr(set, text[length]))
		length++;
	return length;
}

/* The end of the text is found in any set, as the end of that. */
size_t luge_direct_strcspn(const char *text, const char *set)
{
	size_t length = 0;

	while (!luge_direct_strchr(set, text[length]))
		length++;
	return length;
}

char *luge_direct_strpbrk(const char *text, const char *set)
{
	text += luge_direct_strcspn(text, set);
	return *text ? (char *)text : NULL;
}
