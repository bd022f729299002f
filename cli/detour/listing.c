#include "cli/detour/listing.h"

#include "cli/detour/buffer.h"

/* The map stands at address 0, and each address counts from its own field. */
static void add_row(struct buffer *rows, const struct region *head, const struct insn *insn,
		    enum luge_sled_kind kind)
{
	const uint64_t place = rows->size;

	BUFFER_ADD(rows, uint64_t, insn->address - place, head->start - (place + sizeof place));
	BUFFER_ADD(rows, uint8_t, (uint8_t)kind, false, LUGE_SLED_MAP_VERSION);
	buffer_align(rows, LUGE_SLED_MAP_ROW, 0);
}

static void add_rows(struct buffer *rows, const struct code *code, const struct region *head)
{
	CODE_EACH_INSN (code, head, insn) {
		if (insn->marks & MARK_ENTRY)
			add_row(rows, head, insn, LUGE_SLED_ENTRY);
		if (insn->marks & MARK_EXIT)
			add_row(rows, head, insn,
				insn->op.flow == FLOW_RETURN ? LUGE_SLED_EXIT : LUGE_SLED_TAIL);
	}
}

struct binary_file listing_of(const struct analysis *analysis)
{
	const struct code *code = &analysis->code;
	struct binary_file file = analysis->file;
	struct buffer rows = { 0 };

	for (size_t i = 0; i < code->region_count; i++)
		if (code_is_traced(code, &code->regions[i]))
			add_rows(&rows, code, &code->regions[i]);
	file.functions = analysis->symbols;
	file.function_count = analysis->symbol_count;
	file.sled_rows = rows.bytes;
	file.binary.sleds = (struct luge_sled_map){ rows.bytes, 0, rows.size / LUGE_SLED_MAP_ROW };
	return file;
}
