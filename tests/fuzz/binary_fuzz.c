/* The ELF and Mach-O parsers: whatever they hand out must lie inside the input. */
#include "patcher/binary/binary.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct luge_span input;

static void expect_inside(const void *start, size_t size)
{
	const uintptr_t offset = (uintptr_t)start - (uintptr_t)input.bytes;

	if (start && (offset > input.size || size > input.size - offset))
		abort();
}

static void check_name(const char *name, void *context)
{
	(void)context;
	expect_inside(name, strlen(name) + 1);
}

static void check_function(const struct luge_symbol *symbol, void *binary)
{
	check_name(symbol->name, NULL);
	expect_inside(luge_binary_at(binary, symbol->address, symbol->size), symbol->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct luge_binary binary;

	input = (struct luge_span){ bytes, size };
	if (luge_binary_parse(&binary, bytes, size))
		return 0;
	expect_inside(binary.build_id, binary.build_id_size);
	expect_inside(binary.entitlements.bytes, binary.entitlements.size);
	expect_inside(binary.sleds.bytes, binary.sleds.count * LUGE_SLED_MAP_ROW);
	luge_binary_each_function(&binary, check_function, &binary);
	luge_binary_each_library(&binary, check_name, NULL);
	for (size_t i = 0; i < binary.sleds.count; i++)
		expect_inside(luge_binary_at(&binary, luge_sled_at(&binary.sleds, i).address, 11),
			      11);
	return 0;
}
