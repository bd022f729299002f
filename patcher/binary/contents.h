/* What parsing an executable or library gives, whatever its format. */
#ifndef LUGE_PATCHER_BINARY_CONTENTS_H
#define LUGE_PATCHER_BINARY_CONTENTS_H

#include "patcher/binary/sled_map.h"

#include <stdbool.h>

enum luge_binary_format { LUGE_BINARY_ELF, LUGE_BINARY_MACHO };

/* An object file is recognised and no more: its map means nothing until it has been linked. */
enum luge_binary_kind { LUGE_BINARY_EXECUTABLE, LUGE_BINARY_LIBRARY, LUGE_BINARY_OBJECT };

/* A stretch of the file, or none if `bytes` is NULL. */
struct luge_span {
	const uint8_t *bytes;
	size_t size;
};

/* Addresses are as linked. Pointers lead into the file's bytes. */
struct luge_binary {
	const uint8_t *bytes; /* of a universal file, only the chosen part */
	size_t size;
	enum luge_binary_format format;
	enum luge_binary_kind kind;
	enum luge_cpu cpu;
	bool is_static;      /* an executable that no dynamic linker loads, static-pie included */
	bool is_for_musl;    /* by its dynamic linker, or by the C library that it needs */
	bool has_runtime;    /* luge is linked into this very file */
	bool is_stripped;    /* no local symbols are left */
	bool lacks_sections; /* ELF without section headers, where no map can be found */
	bool is_fixed;       /* ELF that must be loaded where it was linked */
	bool has_text_relocations;
	bool is_arm64e;
	bool is_hardened;              /* signed for the hardened runtime of macOS */
	struct luge_span entitlements; /* the XML in that signature */
	struct luge_sled_map sleds;    /* count is 0 if there is no map */
	const uint8_t *build_id;       /* the GNU note, or LC_UUID */
	size_t build_id_size;

	/* The parser's own. */
	struct luge_span commands; /* program headers or load commands */
	struct luge_span sections; /* ELF's section headers, and their names */
	struct luge_span section_names;
	struct luge_span symbols;
	struct luge_span strings;
};

struct luge_symbol {
	const char *name; /* mangled, NUL-ended, without Mach-O's leading underscore */
	uint64_t address;
	uint64_t size; /* 0 if the format does not say */
	bool is_global;
};

struct luge_section {
	const char *name;
	uint64_t address;
	struct luge_span contents;
	bool is_code;
	bool may_hold_addresses; /* absolute ones, or the relocations that make them */
};

typedef void luge_section_visitor(const struct luge_section *section, void *context);
typedef void luge_symbol_visitor(const struct luge_symbol *symbol, void *context);
typedef void luge_library_visitor(const char *name, void *context);

#endif
