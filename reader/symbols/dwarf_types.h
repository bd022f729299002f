/* What DWARF says of types. */
#ifndef LUGE_READER_SYMBOLS_DWARF_TYPES_H
#define LUGE_READER_SYMBOLS_DWARF_TYPES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

enum type_class {
	TYPE_NONE, /* void, or not described */
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_BOOL,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_ENUM,
	TYPE_ARRAY,
	TYPE_RECORD, /* a struct, a union or a class */
	TYPE_OTHER,  /* such as a long double or a vector */
};

/* Without typedefs and qualifiers. */
struct type {
	enum type_class class;
	uint64_t size; /* 0 if unknown */
	Dwarf_Die die;
};

/* The attribute as a number, or `otherwise`. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);

/* Never NULL. */
const char *die_name(Dwarf_Die *die);

/* Of a parameter, a member or a function's result, or what a pointer or an array holds. A record
 * that is only declared there is looked for in the other units. */
struct type type_of(Dwarf_Die *die);

/* The same for an array's elements, which may be arrays too. Only one dimension is supported. */
struct type type_of_element(struct type *array);

bool type_is_char(struct type *type);

/* Whether a pointer stands for what it points to: a reference of C++ or Rust. */
bool type_is_reference(struct type *type);

/* Whether it is the std::string of libstdc++, whose members clang leaves out. */
bool type_is_gnu_string(struct type *type);

struct member {
	struct type type;
	const char *name;
	uint64_t bit_offset;
	uint64_t bit_size; /* 0 unless it is a bit-field */
};

/* Returns true to stop. */
typedef bool member_visitor(const struct member *member, void *context);

/* Visits a record's members, with those of its bases and nameless parts; with `is_deep`, those of
 * every record within it too, each after that record. Returns whether it was stopped. */
bool type_each_member(struct type *record, bool is_deep, member_visitor *visit, void *context);

#endif
