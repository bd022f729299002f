/* The functions and variables of libSystem. Darwin's constants and layouts are spelt out beside the
 * shim that needs them, and one that is not known ends the program rather than be guessed at. */
#ifndef LOADER_SHIM_H
#define LOADER_SHIM_H

#include "cpu.h"
#include "loader.h"

#include <errno.h>

struct shim {
	const char *name;
	const void *address;
};

#define EXPORT(name, address) \
	__attribute__((used, section("shims"))) static struct shim row_##name = { #name, address }

/* Opens the definition of a function. It may leave out parameters at the end. */
#define SHIM(type, name, ...)                 \
	static type shim_##name(__VA_ARGS__); \
	EXPORT(name, shim_##name);            \
	static type shim_##name(__VA_ARGS__)

/* For a function of words that is the same in glibc, but for the numbers in errno. */
#define FORWARD(name)                                                    \
	SHIM(long, name, long a, long b, long c, long d)                 \
	{                                                                \
		return shim_forward((void (*)(void))(name), a, b, c, d); \
	}                                                                \
	struct shim

#define START_VARIADIC(list, last) (va_start(list, last), cpu_adapt_variadic(&(list)))

/* A value on Darwin and the same on Linux. */
struct pair {
	int darwin, native;
};

/* For a table of bits. */
int flags_from_darwin(const struct pair *table, size_t count, int flags);

/* `name` is as the linker spells it. For one that is missing, any use ends the program by name. */
void *shim_find(const char *name);

long shim_forward(void (*function)(void), long a, long b, long c, long d);

/* In errors.c. Darwin's errno is a variable of its own. */
extern _Thread_local int darwin_errno;
int error_to_darwin(int error);

/* Each sets it, the first only after a negative result. */
long checked(long result);
int failure(int error);

#endif
