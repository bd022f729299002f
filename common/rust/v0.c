#include "common/rust/v0.h"

#include "common/rust/punycode.h"

/* Keeps the stack under about 24 KiB. The symbols of rustc itself need less than half of it. */
enum { DEEPEST = 192 };

/* As an expression, a path needs "::" before its arguments. As a trait in `dyn`, it leaves their
 * list open for the associated types. */
enum setting { AS_VALUE, AS_TYPE, AS_DYN_TRAIT };

struct identifier {
	struct luge_rust_text text;
	bool is_punycode;
};

typedef void rule(struct luge_rust_parser *parser);

static bool print_path(struct luge_rust_parser *parser, enum setting setting);
static void print_type(struct luge_rust_parser *parser);

static void print_number(struct luge_rust_parser *parser, uint64_t number, unsigned base)
{
	uint64_t weight = 1;

	while (number / weight >= base)
		weight *= base;
	for (; weight; weight /= base)
		luge_rust_put(parser, "0123456789abcdef"[number / weight % base]);
}

/* "_" is 0, and digits in base 62 before it are their value plus 1. Hashes may wrap around. */
static uint64_t read_number(struct luge_rust_parser *parser)
{
	uint64_t number = 0;

	if (luge_rust_accept(parser, '_'))
		return 0;
	while (!parser->stopped && !luge_rust_accept(parser, '_')) {
		const unsigned digit = luge_rust_digit(luge_rust_next(parser));

		if (digit >= 62)
			luge_rust_reject(parser);
		number = number * 62 + digit;
	}
	return number + 1;
}

static uint64_t read_optional_number(struct luge_rust_parser *parser, char tag)
{
	return luge_rust_accept(parser, tag) ? read_number(parser) + 1 : 0;
}

static struct identifier read_identifier(struct luge_rust_parser *parser)
{
	const bool is_punycode = luge_rust_accept(parser, 'u');
	const size_t size = luge_rust_read_size(parser);

	luge_rust_accept(parser, '_');
	return (struct identifier){ luge_rust_read_bytes(parser, size), is_punycode };
}

static void print_identifier(struct luge_rust_parser *parser, struct identifier name)
{
	if (name.is_punycode)
		luge_rust_print_punycode(parser, name.text);
	else
		luge_rust_print_text(parser, name.text);
}

/* A rule that recurses is bracketed by this and `depth--`, whatever this returns. */
static bool descend(struct luge_rust_parser *parser)
{
	if (++parser->depth > DEEPEST)
		luge_rust_cut_short(parser);
	return !parser->stopped;
}

/* Moves to what a back reference points at and returns where to resume, or 0 not to follow it.
 * Following only while printing ties the work to the size of the output. */
static size_t follow_reference(struct luge_rust_parser *parser)
{
	const size_t own = parser->at - 1;
	const uint64_t target = read_number(parser);
	const size_t resume = parser->at;

	if (target >= own)
		luge_rust_reject(parser);
	if (parser->stopped || parser->is_muted)
		return 0;
	parser->at = target;
	return resume;
}

static void print_referenced(struct luge_rust_parser *parser, rule *print)
{
	const size_t resume = follow_reference(parser);

	if (resume) {
		print(parser);
		parser->at = resume;
	}
}

/* Prints the items up to an "E", and returns their number. */
static size_t print_list(struct luge_rust_parser *parser, rule *print, const char *separator)
{
	size_t count = 0;

	for (; !parser->stopped && !luge_rust_accept(parser, 'E'); count++) {
		luge_rust_print(parser, count ? separator : "");
		print(parser);
	}
	return count;
}

/* Lifetimes are counted from the innermost, from 1; 0 is an erased one. */
static void print_lifetime(struct luge_rust_parser *parser, uint64_t index)
{
	const uint64_t order = parser->lifetimes - index;

	luge_rust_put(parser, '\'');
	if (index && order < 26) {
		luge_rust_put(parser, (char)('a' + order));
		return;
	}
	luge_rust_put(parser, '_');
	if (index)
		print_number(parser, order, 10);
}

static void print_binder(struct luge_rust_parser *parser)
{
	const uint64_t count = read_optional_number(parser, 'G');

	if (!count || parser->is_muted)
		return;
	luge_rust_print(parser, "for<");
	for (uint64_t i = 0; i < count && !parser->stopped; i++) {
		luge_rust_print(parser, i ? ", " : "");
		parser->lifetimes++;
		print_lifetime(parser, 1);
	}
	luge_rust_print(parser, "> ");
}

static void print_character(struct luge_rust_parser *parser, uint64_t code)
{
	static const char *const escapes[] = { ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r" };

	luge_rust_put(parser, '\'');
	if (code < sizeof escapes / sizeof *escapes && escapes[code]) {
		luge_rust_print(parser, escapes[code]);
	} else if (code > ' ' && code < '~') {
		luge_rust_put(parser, (char)code);
	} else {
		luge_rust_print(parser, "\\u{");
		print_number(parser, code, 16);
		luge_rust_put(parser, '}');
	}
	luge_rust_put(parser, '\'');
}

static bool is_among(char c, const char *set)
{
	while (*set && *set != c)
		set++;
	return *set;
}

/* An integer, bool or char: hex digits up to a "_". Stable Rust has no other constants. */
static void print_literal(struct luge_rust_parser *parser, char type)
{
	const bool is_signed = is_among(type, "aslxni");
	uint64_t value = 0;

	if (is_signed && luge_rust_accept(parser, 'n'))
		luge_rust_put(parser, '-');

	struct luge_rust_text digits = { parser->symbol.bytes + parser->at, 0 };

	for (; luge_rust_digit(luge_rust_peek(parser)) < 16; digits.size++)
		value = value << 4 | luge_rust_digit(luge_rust_next(parser));
	if (!digits.size || !luge_rust_accept(parser, '_'))
		luge_rust_reject(parser);
	if (type == 'b' && value <= 1) {
		luge_rust_print(parser, value ? "true" : "false");
	} else if (type == 'c') {
		print_character(parser, value);
	} else if (!is_signed && !is_among(type, "htmyoj")) {
		luge_rust_reject(parser);
	} else if (digits.size > 16) {
		luge_rust_print(parser, "0x");
		luge_rust_print_text(parser, digits);
	} else {
		print_number(parser, value, 10);
	}
}

static void print_constant(struct luge_rust_parser *parser)
{
	if (descend(parser)) {
		const char tag = luge_rust_next(parser);

		if (tag == 'B')
			print_referenced(parser, print_constant);
		else if (tag == 'p')
			luge_rust_put(parser, '_');
		else
			print_literal(parser, tag);
	}
	parser->depth--;
}

static void print_argument(struct luge_rust_parser *parser)
{
	if (luge_rust_accept(parser, 'L'))
		print_lifetime(parser, read_number(parser));
	else if (luge_rust_accept(parser, 'K'))
		print_constant(parser);
	else
		print_type(parser);
}

static void print_abi(struct luge_rust_parser *parser)
{
	const struct luge_rust_text name = luge_rust_accept(parser, 'C')
						   ? (struct luge_rust_text){ "C", 1 }
						   : read_identifier(parser).text;

	luge_rust_print(parser, "extern \"");
	for (size_t i = 0; i < name.size; i++)
		luge_rust_put(parser, (char)(name.bytes[i] == '_' ? '-' : name.bytes[i]));
	luge_rust_print(parser, "\" ");
}

static void print_signature(struct luge_rust_parser *parser)
{
	const uint64_t outer = parser->lifetimes;

	print_binder(parser);
	if (luge_rust_accept(parser, 'U'))
		luge_rust_print(parser, "unsafe ");
	if (luge_rust_accept(parser, 'K'))
		print_abi(parser);
	luge_rust_print(parser, "fn(");
	print_list(parser, print_type, ", ");
	luge_rust_put(parser, ')');
	if (!luge_rust_accept(parser, 'u')) {
		luge_rust_print(parser, " -> ");
		print_type(parser);
	}
	parser->lifetimes = outer;
}

static void print_dyn_trait(struct luge_rust_parser *parser)
{
	bool is_open = print_path(parser, AS_DYN_TRAIT);

	for (; luge_rust_accept(parser, 'p'); is_open = true) {
		luge_rust_print(parser, is_open ? ", " : "<");
		print_identifier(parser, read_identifier(parser));
		luge_rust_print(parser, " = ");
		print_type(parser);
	}
	luge_rust_print(parser, is_open ? ">" : "");
}

static void print_dyn(struct luge_rust_parser *parser)
{
	const uint64_t outer = parser->lifetimes;

	luge_rust_print(parser, "dyn ");
	print_binder(parser);
	print_list(parser, print_dyn_trait, " + ");
	parser->lifetimes = outer;
	if (!luge_rust_accept(parser, 'L'))
		luge_rust_reject(parser);

	const uint64_t lifetime = read_number(parser);

	if (lifetime) {
		luge_rust_print(parser, " + ");
		print_lifetime(parser, lifetime);
	}
}

static void print_borrow(struct luge_rust_parser *parser, bool is_mutable)
{
	const uint64_t lifetime = luge_rust_accept(parser, 'L') ? read_number(parser) : 0;

	luge_rust_put(parser, '&');
	if (lifetime) {
		print_lifetime(parser, lifetime);
		luge_rust_put(parser, ' ');
	}
	luge_rust_print(parser, is_mutable ? "mut " : "");
	print_type(parser);
}

static void print_compound_type(struct luge_rust_parser *parser, char tag)
{
	switch (tag) {
	case 'R':
	case 'Q':
		print_borrow(parser, tag == 'Q');
		break;
	case 'P':
	case 'O':
		luge_rust_print(parser, tag == 'P' ? "*const " : "*mut ");
		print_type(parser);
		break;
	case 'A':
	case 'S':
		luge_rust_put(parser, '[');
		print_type(parser);
		if (tag == 'A') {
			luge_rust_print(parser, "; ");
			print_constant(parser);
		}
		luge_rust_put(parser, ']');
		break;
	case 'T':
		luge_rust_put(parser, '(');
		luge_rust_print(parser, print_list(parser, print_type, ", ") == 1 ? ",)" : ")");
		break;
	case 'F':
		print_signature(parser);
		break;
	case 'D':
		print_dyn(parser);
		break;
	case 'B':
		print_referenced(parser, print_type);
		break;
	default:
		parser->at -= !parser->stopped;
		print_path(parser, AS_TYPE);
	}
}

static void print_type(struct luge_rust_parser *parser)
{
	/* By their letters, from a to z. */
	static const char basic[26][6] = {
		"i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
		"usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
		"i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!",
	};

	if (descend(parser)) {
		const char tag = luge_rust_next(parser);

		if (tag >= 'a' && tag <= 'z' && *basic[tag - 'a'])
			luge_rust_print(parser, basic[tag - 'a']);
		else
			print_compound_type(parser, tag);
	}
	parser->depth--;
}

static void skip_path(struct luge_rust_parser *parser)
{
	const bool was_muted = parser->is_muted;

	parser->is_muted = true;
	print_path(parser, AS_TYPE);
	parser->is_muted = was_muted;
}

/* A namespace in upper case holds what has no name in the source, such as {closure#0}. */
static void print_member(struct luge_rust_parser *parser, char space)
{
	const uint64_t number = read_optional_number(parser, 's');
	const struct identifier name = read_identifier(parser);

	if (space >= 'a' && space <= 'z') {
		luge_rust_print(parser, name.text.size ? "::" : "");
		print_identifier(parser, name);
		return;
	}
	if (space < 'A' || space > 'Z')
		luge_rust_reject(parser);
	luge_rust_print(parser, "::{");
	if (space == 'C' || space == 'S')
		luge_rust_print(parser, space == 'C' ? "closure" : "shim");
	else
		luge_rust_put(parser, space);
	luge_rust_print(parser, name.text.size ? ":" : "");
	print_identifier(parser, name);
	luge_rust_put(parser, '#');
	print_number(parser, number, 10);
	luge_rust_put(parser, '}');
}

/* <Type> or <Type as Trait>. Where the impl block stands is no part of the name. */
static void print_impl(struct luge_rust_parser *parser, char tag)
{
	if (tag != 'Y') {
		read_optional_number(parser, 's');
		skip_path(parser);
	}
	luge_rust_put(parser, '<');
	print_type(parser);
	if (tag != 'M') {
		luge_rust_print(parser, " as ");
		print_path(parser, AS_TYPE);
	}
	luge_rust_put(parser, '>');
}

/* Returns whether it left a list of arguments open. */
static bool print_path(struct luge_rust_parser *parser, enum setting setting)
{
	const enum setting inner = setting == AS_VALUE ? AS_VALUE : AS_TYPE;
	bool is_open = false;

	descend(parser);

	const char tag = luge_rust_next(parser);

	if (tag == 'C') {
		read_optional_number(parser, 's');
		print_identifier(parser, read_identifier(parser));
	} else if (tag == 'N') {
		const char space = luge_rust_next(parser);

		print_path(parser, inner);
		print_member(parser, space);
	} else if (tag == 'M' || tag == 'X' || tag == 'Y') {
		print_impl(parser, tag);
	} else if (tag == 'I') {
		print_path(parser, inner);
		luge_rust_print(parser, setting == AS_VALUE ? "::<" : "<");
		print_list(parser, print_argument, ", ");
		is_open = setting == AS_DYN_TRAIT;
		luge_rust_print(parser, is_open ? "" : ">");
	} else if (tag == 'B') {
		const size_t resume = follow_reference(parser);

		if (resume) {
			is_open = print_path(parser, setting);
			parser->at = resume;
		}
	} else {
		luge_rust_reject(parser);
	}
	parser->depth--;
	return is_open;
}

void luge_rust_print_v0(struct luge_rust_parser *parser)
{
	print_path(parser, AS_VALUE);
	/* What may follow is the crate that instantiated a generic function. */
	if (luge_rust_peek(parser))
		skip_path(parser);
	if (luge_rust_peek(parser))
		luge_rust_reject(parser);
}
