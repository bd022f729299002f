/* Finds the parts of a demangled name, C++ or Rust, for matching and shortening. */
#ifndef LUGE_COMMON_NAME_PARTS_H
#define LUGE_COMMON_NAME_PARTS_H

/* In `int ns::box<T>::get<U>(long) const`, these point at "ns", "get" and "(long)". */
struct luge_name_parts {
	const char *path;
	const char *own;
	const char *parameters; /* the end of the text, if there are none */
};

/* Takes any text, in time linear in its size. */
struct luge_name_parts luge_name_split(const char *name);

/* Goes past the bracket at `at` and all up to its partner. Returns NULL if it has none. */
const char *luge_name_skip_brackets(const char *at);

/* Goes past the name of an operator, whose signs are no brackets. Returns `at` if none is there. */
const char *luge_name_skip_operator(const char *name, const char *at);

#endif
