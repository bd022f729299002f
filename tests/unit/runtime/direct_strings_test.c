/* The runtime's own string functions, with the C library's as the judge. */
#include "runtime/port/linux/direct_strings.h"
#include "tests/unit/suite.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST = 200, SHIFTS = 70, ROOM = LONGEST + 2 * SHIFTS };

static int sign(int value)
{
	return (value > 0) - (value < 0);
}

static void fill(uint8_t *bytes)
{
	for (size_t i = 0; i < ROOM; i++)
		bytes[i] = (uint8_t)(i % 251);
}

static bool agree_on_writing(size_t size)
{
	uint8_t source[ROOM], ours[ROOM], theirs[ROOM];
	bool agree = true;

	fill(source);
	for (size_t to = 0; to <= 2 * SHIFTS; to++) {
		fill(ours);
		fill(theirs);
		agree &= luge_direct_memmove(ours + to, ours + SHIFTS, size) == ours + to;
		memmove(theirs + to, theirs + SHIFTS, size);
		agree &= !memcmp(ours, theirs, ROOM);
		agree &= luge_direct_memset(ours + to, 0x1f0, size) == ours + to;
		memset(theirs + to, 0xf0, size);
		agree &= !memcmp(ours, theirs, ROOM);
		agree &= luge_direct_memcpy(ours + to, source + 1, size) == ours + to;
		memcpy(theirs + to, source + 1, size);
		agree &= !memcmp(ours, theirs, ROOM);
	}
	return agree;
}

START_TEST(bytes_are_moved_and_set_at_any_distance_and_alignment)
{
	for (size_t size = 0; size <= LONGEST; size++)
		ck_assert_msg(agree_on_writing(size), "size %zu", size);
}
END_TEST

static bool agree_on_reading(size_t size)
{
	uint8_t one[ROOM], other[ROOM];
	bool agree = true;

	fill(one);
	for (size_t at = 0; at <= size; at++) {
		fill(other);
		other[at] ^= 0x80;
		other[at + 1] ^= 0x40;
		agree &= sign(luge_direct_memcmp(one, other, size)) ==
			 sign(memcmp(one, other, size));
		agree &= luge_direct_memchr(one, (int)at, size) == memchr(one, (int)at, size);
	}
	return agree;
}

START_TEST(bytes_are_compared_and_searched_up_to_their_end)
{
	for (size_t size = 0; size <= LONGEST; size++)
		ck_assert_msg(agree_on_reading(size), "size %zu", size);
}
END_TEST

enum { TEXT_LENGTH = 4, TEXTS = 1 << 2 * TEXT_LENGTH };

/* The numbers below TEXTS give every short text of three letters. */
static void spell(char text[TEXT_LENGTH + 1], int number)
{
	for (size_t i = 0; i <= TEXT_LENGTH; i++, number >>= 2)
		text[i] = "\0ab\xe9"[number & 3];
}

static bool agree_on(const char *a, const char *b, size_t most)
{
	char copy[] = "........";

	return luge_direct_strlen(a) == strlen(a) &&
	       luge_direct_strnlen(a, most) == strnlen(a, most) &&
	       sign(luge_direct_strcmp(a, b)) == sign(strcmp(a, b)) &&
	       sign(luge_direct_strncmp(a, b, most)) == sign(strncmp(a, b, most)) &&
	       luge_direct_strchr(a, (uint8_t)*b) == strchr(a, (uint8_t)*b) &&
	       luge_direct_strrchr(a, (uint8_t)*b) == strrchr(a, (uint8_t)*b) &&
	       luge_direct_strstr(a, b) == strstr(a, b) &&
	       luge_direct_strspn(a, b) == strspn(a, b) &&
	       luge_direct_strcspn(a, b) == strcspn(a, b) &&
	       luge_direct_strpbrk(a, b) == strpbrk(a, b) &&
	       luge_direct_stpcpy(copy, a) == copy + strlen(a) && !strcmp(copy, a);
}

START_TEST(every_pair_of_short_texts_gives_the_same_answers)
{
	char a[TEXT_LENGTH + 1], b[TEXT_LENGTH + 1];

	for (int pair = 0; pair < TEXTS * TEXTS; pair++) {
		spell(a, pair / TEXTS);
		spell(b, pair % TEXTS);
		for (size_t most = 0; most <= TEXT_LENGTH + 1; most++)
			if (!agree_on(a, b, most))
				ck_abort_msg("'%s', '%s', %zu", a, b, most);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("direct_strings");

	tcase_add_test(tests, bytes_are_moved_and_set_at_any_distance_and_alignment);
	tcase_add_test(tests, bytes_are_compared_and_searched_up_to_their_end);
	tcase_add_test(tests, every_pair_of_short_texts_gives_the_same_answers);
	return run_suite("direct_strings", tests);
}
