/* os.h for Darwin: a place for struct luge_local. A thread-local variable calls malloc on its first
 * use, so the struct lies in the slots of seven pthread keys in a row, which every thread has from
 * its start. Where the slots are is not documented, so it is checked before it is relied on. */
#include "runtime/port/os.h"

#include <errno.h>

enum { WORDS = 7, MOST_TRIES = 16, MARK = 0x6c756765 };

_Static_assert(sizeof(struct luge_local) == WORDS * sizeof(uintptr_t), "a key for each word");

uintptr_t luge_local_distance;

/* A thread that is ending has its keys cleared, one by one, among destructors that may be traced.
 * Its signals are off by then, and each word is put straight back. */
#define PUT_BACK(word)                                    \
	static void put_back_##word(void *value)          \
	{                                                 \
		((void **)luge_os_local())[word] = value; \
	}

PUT_BACK(0)
PUT_BACK(1)
PUT_BACK(2)
PUT_BACK(3)
PUT_BACK(4)
PUT_BACK(5)
PUT_BACK(6)

/* A key is the lowest that is free, so those that fall into a gap are kept until the end. */
static int create_keys(pthread_key_t *first)
{
	static void (*const destructors[])(void *) = { put_back_0, put_back_1, put_back_2,
						       put_back_3, put_back_4, put_back_5,
						       put_back_6 };
	pthread_key_t keys[MOST_TRIES * WORDS];
	size_t count = 0;
	size_t in_a_row = 0;

	while (in_a_row < WORDS && count < sizeof keys / sizeof *keys &&
	       !pthread_key_create(&keys[count], destructors[in_a_row])) {
		in_a_row = !in_a_row || keys[count] == keys[count - 1] + 1 ? in_a_row + 1 : 0;
		count++;
	}
	if (in_a_row == WORDS) {
		count -= WORDS;
		*first = keys[count];
	}
	while (count)
		pthread_key_delete(keys[--count]);
	return in_a_row == WORDS ? 0 : -EAGAIN;
}

static bool find_marks(pthread_key_t first)
{
	const uintptr_t *words = (const uintptr_t *)luge_thread_anchor();

	for (uintptr_t i = 0; i < WORDS; i++)
		if (luge_thread_slot(first + i) != MARK + i)
			return false;
	for (size_t i = 0; i + WORDS <= sizeof(struct _opaque_pthread_t) / sizeof *words; i++) {
		if (words[i] == MARK && words[i + WORDS - 1] == MARK + WORDS - 1) {
			luge_local_distance = i * sizeof *words;
			return true;
		}
	}
	return false;
}

int luge_os_init(intptr_t *local_offset)
{
	pthread_key_t first = 0;
	const int error = create_keys(&first);

	if (error)
		return error;
	for (uintptr_t i = 0; i < WORDS; i++)
		pthread_setspecific(first + i, (void *)(MARK + i));

	const bool is_as_expected = luge_os_errno() == &errno && find_marks(first);

	for (uintptr_t i = 0; i < WORDS; i++) {
		pthread_setspecific(first + i, NULL);
		if (!is_as_expected)
			pthread_key_delete(first + i);
	}
	*local_offset = (intptr_t)(first * sizeof(uintptr_t));
	return is_as_expected ? 0 : -ENOTSUP;
}

bool luge_os_key_is_preallocated(pthread_key_t key)
{
	(void)key;
	return true;
}
