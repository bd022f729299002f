/* The calls that end a program without running its exit handlers, or start another. */
#include "runtime/port/linux/exits.h"

#include "runtime/port/linux/dynamic.h"
#include "runtime/port/linux/imports.h"
#include "runtime/port/os.h"

#include <stdarg.h>
#include <string.h>

/* Each wrapper takes and passes on six words, which is as many as any of the functions has. */
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

typedef uintptr_t any_call(WORDS);

#define INHERITED luge_os_environment()

#define EXITS(X) X(_exit) X(_Exit) X(quick_exit)

/* The others have the program that they run, and its environment. */
/* clang-format off */
#define EXECS(X) \
	X(execve, a, c) X(execv, a, INHERITED) X(execvp, a, INHERITED) X(execvpe, a, c) \
	X(fexecve, "a program", c)
#define SPAWNS(X) \
	X(posix_spawn, b, f) X(posix_spawnp, b, f) X(system, "sh", INHERITED) \
	X(popen, "sh", INHERITED)
/* clang-format on */

/* Those that take a list cannot pass it on, so they make a vector of it for their siblings. */
#define LISTS(X) X(execl, execv, false) X(execlp, execvp, false) X(execle, execve, true)

#define FIELD(name, ...) luge_callee *name;

enum { LISTENERS = 2 };

static struct {
	void (*before[LISTENERS])(void);
	void (*failed[LISTENERS])(void);
	luge_program_watcher *watcher;
	/* The C library's own. */
	EXITS(FIELD)
	EXECS(FIELD)
	SPAWNS(FIELD)
	LISTS(FIELD)
} volatile hooked;

static void tell(void (*const volatile listeners[LISTENERS])(void))
{
	for (size_t i = 0; i < LISTENERS; i++)
		if (listeners[i])
			listeners[i]();
}

static void tell_watcher(const char *program, char *const *environment)
{
	if (hooked.watcher && program)
		hooked.watcher(program, environment);
}

static uintptr_t end_by(luge_callee *real, WORDS)
{
	tell(hooked.before);

	const uintptr_t result = ((any_call *)real)(a, b, c, d, e, f);

	tell(hooked.failed);
	return result;
}

#define DEFINE_EXIT(name)                                     \
	static uintptr_t wrap_##name(WORDS)                   \
	{                                                     \
		return end_by(hooked.name, a, b, c, d, e, f); \
	}
#define DEFINE_EXEC(name, program, environment)                                      \
	static uintptr_t wrap_##name(WORDS)                                          \
	{                                                                            \
		tell_watcher((const char *)(program), (char *const *)(environment)); \
		return end_by(hooked.name, a, b, c, d, e, f);                        \
	}
#define DEFINE_SPAWN(name, program, environment)                                     \
	static uintptr_t wrap_##name(WORDS)                                          \
	{                                                                            \
		tell_watcher((const char *)(program), (char *const *)(environment)); \
		return ((any_call *)hooked.name)(a, b, c, d, e, f);                  \
	}
#define IMPORT(name, ...) { #name, (luge_callee *)wrap_##name, &hooked.name },

EXITS(DEFINE_EXIT)
EXECS(DEFINE_EXEC)
SPAWNS(DEFINE_SPAWN)

static int exec_list(any_call *sibling, const char *path, const char *first, va_list *rest,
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
	return (int)sibling((uintptr_t)path, (uintptr_t)words,
			    has_environment ? (uintptr_t)va_arg(*rest, char **) : 0, 0, 0, 0);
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

static void hook_calls(void)
{
	static const struct luge_import imports[] = { EXITS(IMPORT) EXECS(IMPORT) SPAWNS(IMPORT)
							      LISTS(IMPORT) };
	static struct luge_imports_state state;

	/* Not by their addresses, which can be of stubs that lead back to a wrapper. */
	for (size_t i = 0; !state.is_to_wrappers && i < sizeof imports / sizeof *imports; i++)
		*imports[i].real = luge_dynamic_find_libc_function(imports[i].name);
	luge_imports_redirect(&state, imports, sizeof imports / sizeof *imports, true);
}

void luge_os_hook_exits(void (*before)(void), void (*failed)(void))
{
	const size_t place = hooked.before[0] && hooked.before[0] != before;

	hooked.failed[place] = failed;
	hooked.before[place] = before;
	hook_calls();
}

void luge_watch_new_programs(luge_program_watcher *watcher)
{
	hooked.watcher = watcher;
}

luge_callee *luge_hook_of_spawner(const char *name)
{
	static const struct luge_import spawners[] = { SPAWNS(IMPORT) };

	for (size_t i = 0; i < sizeof spawners / sizeof *spawners; i++)
		if (*spawners[i].real && !strcmp(spawners[i].name, name))
			return spawners[i].wrapper;
	return NULL;
}
