/* os.h for Linux: the calls that end a program without running its exit handlers. */
#include "runtime/linux/imports.h"
#include "runtime/os.h"

#include <stdlib.h>
#include <unistd.h>

/* Each wrapper takes and passes on three words, which is as many as any of them has. */
typedef int ending(uintptr_t a, uintptr_t b, uintptr_t c);

#define ENDINGS(X) \
	X(_exit) X(_Exit) X(quick_exit) X(execve) X(execv) X(execvp) X(execvpe) X(fexecve)

static void (*volatile before_ending)(void);

#define DEFINE_WRAPPER(name)                                          \
	static luge_callee *volatile real_##name;                     \
	static int wrap_##name(uintptr_t a, uintptr_t b, uintptr_t c) \
	{                                                             \
		before_ending();                                      \
		return ((ending *)real_##name)(a, b, c);              \
	}
#define IMPORT(name) { #name, (luge_callee *)wrap_##name, &real_##name },
#define NOTE_REAL(name) real_##name = (luge_callee *)(name);

ENDINGS(DEFINE_WRAPPER)

void luge_os_hook_exits(void (*before)(void))
{
	static const struct luge_import imports[] = { ENDINGS(IMPORT) };

	if (!before_ending) {
		ENDINGS(NOTE_REAL)
	}
	before_ending = before;
	luge_imports_redirect(imports, sizeof imports / sizeof *imports, true);
}
