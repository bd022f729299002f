/* os.h for Linux: the calls that end a program without running its exit handlers. */
#include "runtime/port/linux/imports.h"
#include "runtime/port/os.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

/* Each wrapper takes and passes on three words, which is as many as any of them has. */
typedef int ending(uintptr_t a, uintptr_t b, uintptr_t c);

#define ENDINGS(X) \
	X(_exit) X(_Exit) X(quick_exit) X(execve) X(execv) X(execvp) X(execvpe) X(fexecve)

/* Those that take a list cannot pass it on, so they make a vector of it for their siblings. */
#define LISTS(X) X(execl, execv, false) X(execlp, execvp, false) X(execle, execve, true)

#define FIELD(name, ...) luge_callee *name;

enum { LISTENERS = 2 };

static struct {
	void (*before[LISTENERS])(void);
	void (*failed[LISTENERS])(void);
	/* The C library's own. */
	ENDINGS(FIELD)
	LISTS(FIELD)
} volatile hooked;

static void tell(void (*const volatile listeners[LISTENERS])(void))
{
	for (size_t i = 0; i < LISTENERS; i++)
		if (listeners[i])
			listeners[i]();
}

static int end_by(ending *real, uintptr_t a, uintptr_t b, uintptr_t c)
{
	tell(hooked.before);

	const int result = real(a, b, c);

	tell(hooked.failed);
	return result;
}

#define DEFINE_WRAPPER(name)                                          \
	static int wrap_##name(uintptr_t a, uintptr_t b, uintptr_t c) \
	{                                                             \
		return end_by((ending *)hooked.name, a, b, c);        \
	}
#define IMPORT(name, ...) { #name, (luge_callee *)wrap_##name, &hooked.name },
#define NOTE_REAL(name, ...) hooked.name = (luge_callee *)(name);

ENDINGS(DEFINE_WRAPPER)

static int exec_list(ending *sibling, const char *path, const char *first, va_list *rest,
		     bool has_environment)
{
	size_t count = 1;
	va_list counting;

	va_copy(counting, *rest);
	for (const char *word = first; word; word = va_arg(counting, const char *))
		count++;
	va_end(counting);

	const char **words = __builtin_alloca(count * sizeof *words);

	words[0] = first;
	for (size_t i = 1; i < count; i++)
		words[i] = va_arg(*rest, const char *);
	return sibling((uintptr_t)path, (uintptr_t)words,
		       has_environment ? (uintptr_t)va_arg(*rest, char **) : 0);
}

#define DEFINE_LIST_WRAPPER(name, sibling, has_environment)                                        \
	static int wrap_##name(const char *path, const char *first, ...)                           \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, first);                                                             \
		const int result = exec_list(wrap_##sibling, path, first, &rest, has_environment); \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

LISTS(DEFINE_LIST_WRAPPER)

void luge_os_hook_exits(void (*before)(void), void (*failed)(void))
{
	static const struct luge_import imports[] = { ENDINGS(IMPORT) LISTS(IMPORT) };

	const size_t place = hooked.before[0] && hooked.before[0] != before;

	if (!hooked.before[0]) {
		ENDINGS(NOTE_REAL)
		LISTS(NOTE_REAL)
	}
	hooked.failed[place] = failed;
	hooked.before[place] = before;
	luge_imports_redirect(imports, sizeof imports / sizeof *imports, true);
}
