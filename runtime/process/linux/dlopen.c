/* dlopen and dlsym take their caller from the return address: its RUNPATH and $ORIGIN, and what
 * RTLD_NEXT follows. So each hook is a stub in CPU/dlopen.S, which calls luge_before_NAME() with
 * the same arguments and then jumps to the function that this returns. */
#include "runtime/process/linux/dlopen.h"

#include "runtime/base/lock.h"
#include "runtime/port/linux/dynamic.h"
#include "runtime/port/linux/imports.h"
#include "runtime/port/linux/libc.h"
#include "runtime/process/loading.h"
#include "runtime/record/recording.h"

#include <dlfcn.h>
#include <string.h>

#define HOOKED(X) X(dlopen) X(dlmopen) X(dlsym) X(dlvsym) X(dlclose)

#define FIELD(name) luge_callee *name;
#define DECLARE_STUB(name) void luge_hooked_##name(void);

HOOKED(DECLARE_STUB)

/* NOLINTBEGIN(misc-use-internal-linkage): the stubs call them */
luge_callee *luge_before_dlopen(const char *path, int flags);
luge_callee *luge_before_dlmopen(long space, const char *path, int flags);
luge_callee *luge_before_dlsym(void);
luge_callee *luge_before_dlvsym(void);
luge_callee *luge_before_dlclose(void);
/* NOLINTEND(misc-use-internal-linkage) */

/* They are found by name: a reference to dlopen would draw a warning from every static link. */
static struct {
	HOOKED(FIELD)
} volatile real;

static struct {
	struct luge_module_key has_warned; /* to a bool */
	luge_callee *announcer;
	_Atomic bool had_unwatched; /* any thread of this process */
	_Atomic bool has_warned_of_namespace;
	bool is_too_late; /* for what the scan under way finds; under the runtime lock */
} loads;

/* The thread has called dlopen with no wrapper to see it return, and has not looked since. Looking
 * only then keeps the runtime lock out of other calls, which programs also make from inside
 * dl_iterate_phdr(): that is against the order of our locks. */
static _Thread_local bool has_unwatched;

void luge_dlopen_init(void)
{
	loads.has_warned = luge_module_key_create(sizeof(bool));
}

void luge_dlopen_set_announcer(luge_callee *function)
{
	loads.announcer = function;
}

static bool may_load(const char *path, int flags)
{
	return path && !(flags & RTLD_NOLOAD) && luge_recordings.active;
}

static void note_unwatched(void)
{
	has_unwatched = true;
	loads.had_unwatched = true;
}

/* All that one call loads is mapped before any of it announces itself. */
static void *watched_dlopen(const char *path, int flags)
{
	const unsigned announcements = luge_loading_announcements();
	void *handle = ((void *(*)(const char *, int))real.dlopen)(path, flags);

	if (handle && luge_loading_announcements() == announcements)
		luge_loading_catch_up(NULL);
	return handle;
}

/* The caller makes no difference to a path with a slash and no variable, and none at all to
 * musl. */
luge_callee *luge_before_dlopen(const char *path, int flags)
{
	if (!may_load(path, flags))
		return real.dlopen;
	if (luge_libc_is_musl() || (strchr(path, '/') && !strchr(path, '$')))
		return (luge_callee *)watched_dlopen;
	note_unwatched();
	return real.dlopen;
}

static void warn_of_namespace(const char *path)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	if (luge_recordings.active && luge_os_may(LUGE_CALLS_STORE))
		luge_recording_warn(luge_recordings.active,
				    "libraries that dlmopen() loads into other namespaces, such as "
				    "%s, are not traced as part of this process",
				    path);
	luge_unlock(&hold);
}

luge_callee *luge_before_dlmopen(long space, const char *path, int flags)
{
	enum { PROGRAMS_NAMESPACE = 0 };

	if (!may_load(path, flags))
		return real.dlmopen;
	if (space == PROGRAMS_NAMESPACE)
		note_unwatched();
	else if (!atomic_exchange(&loads.has_warned_of_namespace, true))
		warn_of_namespace(path);
	return real.dlmopen;
}

static bool take_unwatched(void)
{
	const bool was_set = has_unwatched;

	has_unwatched = false;
	return was_set;
}

luge_callee *luge_before_dlsym(void)
{
	if (take_unwatched())
		luge_loading_catch_up(NULL);
	return real.dlsym;
}

luge_callee *luge_before_dlvsym(void)
{
	luge_before_dlsym();
	return real.dlvsym;
}

static void name_missed_libraries(void)
{
	struct luge_lock_hold hold;

	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return;
	luge_lock(&hold);
	loads.is_too_late = true;
	luge_loading_catch_up(NULL);
	loads.is_too_late = false;
	luge_unlock(&hold);
}

luge_callee *luge_before_dlclose(void)
{
	if (take_unwatched())
		name_missed_libraries();
	return real.dlclose;
}

void luge_dlopen_exiting(void)
{
	if (loads.had_unwatched)
		name_missed_libraries();
}

/* A child may have been born with the loader's list locked, and must not hang on it at exit. */
void luge_dlopen_forked(void)
{
	loads.had_unwatched = false;
	has_unwatched = false;
}

#define IMPORT(name) { #name, luge_hooked_##name, &real.name },

void luge_dlopen_hook(void)
{
	static const struct luge_import all[] = { HOOKED(IMPORT) };
	static struct luge_import present[sizeof all / sizeof *all];
	static struct luge_imports_state state;
	static size_t count;

	for (size_t i = 0; !state.is_to_wrappers && i < sizeof all / sizeof *all; i++) {
		*all[i].real = luge_dynamic_find_function(all[i].name);
		if (*all[i].real)
			present[count++] = all[i];
	}
	/* A sanitizer's lies in the program, whose calls to it go through no table. */
	if (!state.is_to_wrappers && luge_modules_program_holds((uintptr_t)real.dlopen))
		loads.had_unwatched = true;
	luge_imports_redirect(&state, present, count, true);
}

/* NULL if the image announces itself. Until it is too late, an empty slot may only be waiting for
 * another thread to relocate it. */
static const char *why_unannounced(const struct luge_dynamic *dynamic)
{
	void *const *slot = luge_dynamic_slot(dynamic, "__gmon_start__");

	if (luge_libc_is_musl())
		return "musl runs them before it tells of a library";
	if (!slot || !dynamic->values[DT_INIT])
		return "it was linked without glibc's start files";
	if (luge_modules_program_holds((uintptr_t)*slot) && *slot != (void *)loads.announcer)
		return "the program has its own __gmon_start__, as with -pg";
	return !*slot && loads.is_too_late ? "the program does not export __gmon_start__" : NULL;
}

/* Start files bring one, which registers the image's frames. */
static bool has_own_constructors(const struct luge_dynamic *dynamic)
{
	return dynamic->values[DT_INIT_ARRAYSZ] / sizeof(void *) > !!dynamic->values[DT_INIT];
}

void luge_dlopen_check_module(struct luge_module *module)
{
	bool *has_warned = luge_module_state(module, loads.has_warned);

	if (!luge_recordings.active || !module->unit.count || *has_warned)
		return;

	const struct luge_dynamic dynamic = luge_dynamic_of(&module->image);
	const char *cause = why_unannounced(&dynamic);

	*has_warned = cause && (loads.is_too_late || has_own_constructors(&dynamic));
	if (*has_warned && loads.is_too_late)
		luge_recording_warn(luge_recordings.active, "%s was not traced: %s",
				    module->image.name, cause);
	else if (*has_warned)
		luge_recording_warn(luge_recordings.active,
				    "%s is traced, but not while its constructors run: %s",
				    module->image.name, cause);
}
