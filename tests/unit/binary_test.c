/* The parser on this test's own file, which the loader has also read. Other formats, CPUs and
 * linkers are compared with LLVM's tools in the end-to-end tests of `luge list`. */
#include "cli/core/locate.h"
#include "reader/symbols/binary_file.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void);

static struct binary_file own;

static void open_own_file(void)
{
	ck_assert_pstr_eq(binary_file_open(&own, locate_command()), NULL);
}

static void close_own_file(void)
{
	binary_file_close(&own);
}

static const struct luge_symbol *function_named(const char *name)
{
	for (size_t i = 0; i < own.function_count; i++)
		if (!strcmp(own.functions[i].name, name))
			return &own.functions[i];
	ck_abort_msg("no function %s", name);
	abort();
}

START_TEST(functions_stand_where_the_loader_put_them)
{
	const struct luge_symbol *global = function_named("main");
	const struct luge_symbol *local = function_named("open_own_file");

	ck_assert_int_eq(own.binary.kind, LUGE_BINARY_EXECUTABLE);
	ck_assert_int_eq(own.binary.cpu, LUGE_HOST_CPU);
	ck_assert(global->is_global && !local->is_global);
	ck_assert_uint_eq(global->address - local->address,
			  (uintptr_t)main - (uintptr_t)open_own_file);
	ck_assert_mem_eq(luge_binary_at(&own.binary, global->address, 16),
			 (const uint8_t *)(uintptr_t)main, 16);
	ck_assert_ptr_eq(binary_file_function(&own, global->address), global);
	ck_assert_ptr_null(binary_file_function(&own, global->address + 1));
}
END_TEST

START_TEST(bytes_beyond_the_file_are_refused)
{
	const uint64_t address = function_named("main")->address;

	ck_assert_ptr_null(luge_binary_at(&own.binary, address, own.binary.size));
	ck_assert_ptr_null(luge_binary_at(&own.binary, address, SIZE_MAX));
	ck_assert_ptr_null(luge_binary_at(&own.binary, UINT64_MAX, 2));
}
END_TEST

static void count_name(const char *name, void *total)
{
	*(size_t *)total += strlen(name);
}

static void count_function(const struct luge_symbol *symbol, void *total)
{
	count_name(symbol->name, total);
}

/* Room that ends at a page which faults. */
static uint8_t *guarded_end(size_t size)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	const size_t room = (size / page + 1) * page;
	uint8_t *start =
		mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);

	ck_assert_int_eq(mprotect(start + room, page, PROT_NONE), 0);
	return start + room;
}

START_TEST(a_file_cut_anywhere_is_refused)
{
	uint8_t *end = guarded_end(own.mapping.size);
	struct luge_binary binary;

	for (size_t size = 0; size < own.mapping.size; size += 1 + size / 16) {
		memcpy(end - size, own.mapping.bytes, size);
		ck_assert_ptr_nonnull(luge_binary_parse(&binary, end - size, size));
	}
}
END_TEST

/* The headers and their tables stand at the two ends of a file. */
START_TEST(no_header_field_leads_outside_the_file)
{
	const size_t size = own.mapping.size;
	uint8_t *copy = guarded_end(size) - size;
	size_t refused = 0;
	size_t named = 0;

	memcpy(copy, own.mapping.bytes, size);
	for (size_t i = 0; i < 4096; i++) {
		const size_t at = i < 1024 ? i : size - (i - 1023);
		struct luge_binary binary;

		copy[at] ^= 0xff;
		if (luge_binary_parse(&binary, copy, size)) {
			refused++;
		} else {
			luge_binary_each_function(&binary, count_function, &named);
			luge_binary_each_library(&binary, count_name, &named);
		}
		copy[at] ^= 0xff;
	}
	ck_assert(refused && named);
}
END_TEST

START_TEST(a_java_class_is_no_universal_file)
{
	struct luge_binary binary;

	ck_assert_str_eq(luge_binary_parse(&binary, "\xca\xfe\xba\xbe\0\0\0\x34", 8),
			 "not an ELF or Mach-O file");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, open_own_file, close_own_file);
	tcase_add_test(tests, functions_stand_where_the_loader_put_them);
	tcase_add_test(tests, bytes_beyond_the_file_are_refused);
	tcase_add_test(tests, a_file_cut_anywhere_is_refused);
	tcase_add_test(tests, no_header_field_leads_outside_the_file);
	tcase_add_test(tests, a_java_class_is_no_universal_file);
	return run_suite("binary", tests);
}
