/* The flags of XRAY_OPTIONS and of the three modes, and their syntax. Pure. */
#ifndef LUGE_RUNTIME_XRAY_OPTIONS_H
#define LUGE_RUNTIME_XRAY_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LUGE_XRAY_TEXT = 1024 };

enum luge_xray_scope {
	LUGE_XRAY_BASIC,
	LUGE_XRAY_FDR,
	LUGE_XRAY_PROFILING,
	LUGE_XRAY_GENERAL,
};

enum { LUGE_XRAY_MODES = LUGE_XRAY_GENERAL };

/* Each mode has those that make sense for it. */
struct luge_xray_mode_options {
	uint64_t threshold_us;
	uint64_t max_depth;
	uint64_t buffer_size; /* records for xray-basic, bytes for xray-fdr */
	uint64_t buffer_max;
	uint64_t profile_max;
	bool no_file;
};

struct luge_xray_options {
	bool patch_premain;
	bool naive_log;
	bool fdr_log;
	bool help;
	uint64_t verbosity;
	uint64_t ignored;
	char logfile_base[LUGE_XRAY_TEXT];
	char mode[LUGE_XRAY_TEXT];
	struct luge_xray_mode_options by_old_names[LUGE_XRAY_MODES];
	struct luge_xray_mode_options modes[LUGE_XRAY_MODES];
};

enum luge_xray_flag_kind {
	LUGE_XRAY_SWITCH,
	LUGE_XRAY_NUMBER,
	LUGE_XRAY_STRING,
	LUGE_XRAY_INCLUDE,
	LUGE_XRAY_INCLUDE_IF_EXISTS,
};

struct luge_xray_flag {
	enum luge_xray_scope scope;
	enum luge_xray_flag_kind kind;
	const char *name;
	size_t offset;
	const char *help;
};

/* The last has no name. */
extern const struct luge_xray_flag luge_xray_flags[];

extern const struct luge_xray_options luge_xray_default_flags;

struct luge_xray_parser {
	struct luge_xray_options *options;
	enum luge_xray_scope scope;
	/* The text that these are given need not end in NUL. */
	void (*bad)(struct luge_xray_parser *parser, const char *item, size_t size,
		    const char *why);
	void (*unknown)(struct luge_xray_parser *parser, const char *name, size_t size);
	void (*include)(struct luge_xray_parser *parser, const char *path, bool must_exist);
};

/* Reads up to a NUL or to `size`. A bad item changes nothing, and the others still count. */
void luge_xray_parse(struct luge_xray_parser *parser, const char *text, size_t size);

#endif
