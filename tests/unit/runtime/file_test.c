/* store/file.h: room in a trace file, and keeping hold of it. */
#include "tests/unit/runtime/fixture.h"

#include "runtime/store/arena.h"

#include <fcntl.h>
#include <sys/resource.h>

enum { HEADER = sizeof(struct luge_file_start), THREADS = 4, NOTES_EACH = 500, LONGEST = 700 };

static struct luge_file file;

static void set_up(void)
{
	prepare_runtime();
	enter_guard();
	open_trace(&file, INT64_MAX);
}

static void tear_down(void)
{
	remove_trace(&file);
}

/* A chunk of `size` bytes in all, whose body is `filler` over and over. */
static enum luge_loss add_note(size_t size, uint8_t filler)
{
	const struct luge_chunk head = luge_file_chunk(&file, LUGE_CHUNK_NOTE, size);
	uint8_t body[LONGEST];

	memset(body, filler, sizeof body);
	return luge_file_append(&file, &head, sizeof head, body, size - sizeof head);
}

static void count_by_filler(const struct luge_chunk *chunk, void *context)
{
	const uint8_t *body = (const uint8_t *)(chunk + 1);
	unsigned *counts = context;

	ck_assert_mem_eq(body, body + 1, chunk->size - sizeof *chunk - 1);
	counts[*body]++;
}

static unsigned notes_of(uint8_t filler)
{
	unsigned counts[256] = { 0 };

	each_chunk(&file, count_by_filler, counts);
	return counts[filler];
}

static void *add_notes(void *number)
{
	uint64_t seed = (uintptr_t)number;
	uintptr_t losses = 0;

	enter_guard();
	for (int i = 0; i < NOTES_EACH; i++)
		losses |= add_note(40 + random_below(&seed, LONGEST - 40), (uintptr_t)number);
	return (void *)losses;
}

START_TEST(threads_that_append_at_once_each_get_room_of_their_own)
{
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, add_notes, (void *)(i + 1)), 0);
	for (size_t i = 0; i < THREADS; i++) {
		void *losses = NULL;

		pthread_join(threads[i], &losses);
		ck_assert_ptr_null(losses);
	}
	for (uint8_t i = 1; i <= (uint8_t)THREADS; i++)
		ck_assert_uint_eq(notes_of(i), NOTES_EACH);
}
END_TEST

START_TEST(file_fills_exactly_to_max_size)
{
	file.header->max_size = HEADER + 128 + 100;
	ck_assert_int_eq(add_note(100, 1), LUGE_LOSS_NONE);
	ck_assert_int_eq(add_note(101, 2), LUGE_LOSS_MAX_SIZE);
	ck_assert_int_eq(add_note(100, 3), LUGE_LOSS_NONE);
	ck_assert_uint_eq(file.header->end, file.header->max_size);
	ck_assert_uint_eq(notes_of(1) + notes_of(3), 2);
	ck_assert_uint_eq(notes_of(2), 0);
}
END_TEST

/* The limit is lifted before asserting, since check reports through a file. */
START_TEST(file_size_limit_is_a_loss_and_no_signal)
{
	struct rlimit before;
	sigset_t pending;

	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ HEADER + 100, before.rlim_max });

	const enum luge_loss too_large = add_note(101, 1);
	const enum luge_loss fitting = add_note(100, 2);

	setrlimit(RLIMIT_FSIZE, &before);
	sigpending(&pending);
	ck_assert_int_eq(too_large, LUGE_LOSS_SIZE_LIMIT);
	ck_assert_int_eq(fitting, LUGE_LOSS_NONE);
	ck_assert(!sigismember(&pending, SIGXFSZ));
}
END_TEST

START_TEST(descriptor_that_the_program_reused_is_never_written_to)
{
	const int number = luge_file_descriptor(&file);
	FILE *other = tmpfile();
	struct stat status;

	ck_assert_ptr_nonnull(other);
	ck_assert_int_eq(dup2(fileno(other), number), number);
	ck_assert_int_eq(add_note(100, 1), LUGE_LOSS_NONE);
	ck_assert_uint_eq(notes_of(1), 1);
	ck_assert_int_eq(fstat(number, &status), 0);
	ck_assert_int_eq(status.st_size, 0);
	fclose(other);
}
END_TEST

START_TEST(file_of_another_run_under_the_same_name_is_never_written_to)
{
	struct luge_file other = { 0 };

	open_trace(&other, INT64_MAX);
	ck_assert_int_eq(rename(other.path, file.path), 0);
	close(luge_file_descriptor(&file));
	ck_assert_int_eq(add_note(100, 1), LUGE_LOSS_NO_ACCESS);
	ck_assert_uint_eq(notes_of(1), 0);
	remove_trace(&other);
}
END_TEST

START_TEST(stores_reach_the_file_until_their_arena_is_blanked)
{
	const size_t size = (size_t)getpagesize();
	struct luge_arena arena = { 0 };

	uint8_t *pages = luge_arena_take(&arena, size);

	ck_assert_ptr_nonnull(pages);
	ck_assert_int_eq(add_note(100, 1), LUGE_LOSS_NONE);

	struct luge_chunk *chunk = (void *)pages;

	*chunk = luge_file_chunk(&file, LUGE_CHUNK_NOTE, size);
	ck_assert_int_eq(luge_file_append_mapped(&file, chunk, size), LUGE_LOSS_NONE);
	memset(chunk + 1, 2, size - sizeof *chunk);
	ck_assert_uint_eq(notes_of(2), 1);
	luge_arena_blank(&arena);
	ck_assert_uint_eq(chunk->magic, 0);
	memset(chunk + 1, 3, size - sizeof *chunk);
	ck_assert_uint_eq(notes_of(2), 1);
}
END_TEST

START_TEST(counting_in_a_closed_file_is_harmless)
{
	struct luge_file again = { 0 };

	file.header->lost = 5;
	luge_file_close(&file);
	file.header->lost += 100;
	ck_assert_int_eq(luge_file_open(&again, open(file.path, O_RDWR)), 0);
	ck_assert_uint_eq(again.header->lost, 5);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("file");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, threads_that_append_at_once_each_get_room_of_their_own);
	tcase_add_test(tests, file_fills_exactly_to_max_size);
	tcase_add_test(tests, file_size_limit_is_a_loss_and_no_signal);
	tcase_add_test(tests, descriptor_that_the_program_reused_is_never_written_to);
	tcase_add_test(tests, file_of_another_run_under_the_same_name_is_never_written_to);
	tcase_add_test(tests, stores_reach_the_file_until_their_arena_is_blanked);
	tcase_add_test(tests, counting_in_a_closed_file_is_harmless);
	return run_suite("file", tests);
}
