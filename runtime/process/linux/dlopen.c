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
#include <link.h>
#include <string.h>

#define HOOKED(X) X(dlopen) X(dlmopen) X(dlsym) X(dlvsym) X(dlclose)

#define FIELD(name) luge_callee *name;
#define DECLARE_STUB(name) void luge_hooked_##name(void);

HOOKED(DECLARE_STUB)

/* NOLINTBEGIN(misc-use-internal-linkage): the stubs call them */
luge_callee *luge_before_dlopen(const char *path, int flags);
luge_callee *luge_before_dlmopen(long space, const char *path, int flags);
luge_callee *luge_before_dlsym(void *handle);
luge_callee *luge_before_dlvsym(void *handle);
luge_callee *luge_before_dlclose(void *handle);
/* NOLINTEND(misc-use-internal-linkage) */

/* They are found by name: a reference to dlopen would draw a warning from every static link. */
static struct {
	HOOKED(FIELD)
} volatile real;

enum { MOST_RESIDENTS = 16 };

static struct {
	struct luge_module_key has_warned; /* to a bool */
	luge_callee *announcer;
	/* The biases of the first images that neither announce themselves nor have sleds, such as
	 * the C library. Written before any hook is in place. */
	uintptr_t residents[MOST_RESIDENTS];
	size_t resident_count;
	_Atomic unsigned unwatched; /* calls of dlopen that no wrapper saw return */
	_Atomic bool has_warned_of_namespace;
	/* Under the runtime lock: an image that the scan under way finds here has been missed. */
	struct luge_range too_late;
} loads;

/* Spares dlsym a second look at one handle. */
static _Thread_local struct {
	const void *handle;
	unsigned unwatched;
} checked;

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

/* NULL if the image announces itself. An empty slot may also be waiting to be relocated. */
static const char *why_unannounced(const struct luge_dynamic *dynamic, bool is_relocated)
{
	if (luge_libc_is_musl())
		return "musl runs them before it tells of a library";

	void *const *slot = luge_dynamic_slot(dynamic, "__gmon_start__");

	if (!slot || !dynamic->values[DT_INIT])
		return "it was linked without glibc's start files";
	if (luge_modules_program_holds((uintptr_t)*slot) && *slot != (void *)loads.announcer)
		return "the program has its own __gmon_start__, as with -pg";
	return !*slot && is_relocated ? "the program does not export __gmon_start__" : NULL;
}

/* Programs open loaded libraries from inside dl_iterate_phdr(), where the runtime lock is out of
 * order, and in children of fork, where the loader's list can be locked for good. So the handle,
 * which its owner keeps loaded, is asked first, and then the list. */
static bool may_be_unseen(const struct link_map *handle)
{
	const struct luge_image image = { .bias = handle->l_addr };
	struct luge_dynamic dynamic = { .image = &image };

	for (size_t i = 0; i < loads.resident_count; i++)
		if (loads.residents[i] == image.bias)
			return false;
	luge_dynamic_read(&dynamic, handle->l_ld);
	return why_unannounced(&dynamic, true) && luge_modules_may_lack_images();
}

static void *watched_dlopen(const char *path, int flags)
{
	void *handle = ((void *(*)(const char *, int))real.dlopen)(path, flags);

	if (handle && may_be_unseen(handle))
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
	loads.unwatched++;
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
		loads.unwatched++;
	else if (!atomic_exchange(&loads.has_warned_of_namespace, true))
		warn_of_namespace(path);
	return real.dlmopen;
}

static bool may_be_unwatched(const void *handle)
{
	const unsigned unwatched = loads.unwatched;

	if (!unwatched || handle == RTLD_DEFAULT || handle == RTLD_NEXT ||
	    (checked.handle == handle && checked.unwatched == unwatched))
		return false;
	checked.handle = handle;
	checked.unwatched = unwatched;
	return may_be_unseen(handle);
}

luge_callee *luge_before_dlsym(void *handle)
{
	if (may_be_unwatched(handle))
		luge_loading_catch_up(NULL);
	return real.dlsym;
}

luge_callee *luge_before_dlvsym(void *handle)
{
	luge_before_dlsym(handle);
	return real.dlvsym;
}

static void name_missed_libraries(struct luge_range where)
{
	struct luge_lock_hold hold;

	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return;
	luge_lock(&hold);
	loads.too_late = where;
	luge_loading_catch_up(NULL);
	loads.too_late = (struct luge_range){ 0 };
	luge_unlock(&hold);
}

luge_callee *luge_before_dlclose(void *handle)
{
	if (may_be_unwatched(handle)) {
		const uintptr_t inside = (uintptr_t)((const struct link_map *)handle)->l_ld;

		name_missed_libraries((struct luge_range){ inside, inside + 1 });
	}
	return real.dlclose;
}

/* A child may have been born with the loader's list locked, and must not hang on it at exit. */
void luge_dlopen_exiting(void)
{
	if (loads.unwatched && luge_recordings.active && !luge_recordings.active->is_inherited)
		name_missed_libraries((struct luge_range){ 0, UINTPTR_MAX });
}

#define IMPORT(name) { #name, luge_hooked_##name, &real.name },

void luge_dlopen_hook(void)
{
	static const struct luge_import all[] = { HOOKED(IMPORT) };
	static struct luge_imports_state state;
	const size_t count = sizeof all / sizeof *all;

	for (size_t i = 0; !state.is_to_wrappers && i < count; i++)
		*all[i].real = luge_dynamic_find_function(all[i].name);
	/* A sanitizer's lies in the program, whose calls to it go through no table. */
	if (!state.is_to_wrappers && luge_modules_program_holds((uintptr_t)real.dlopen))
		loads.unwatched++;
	luge_imports_redirect(&state, all, count, true);
}

/* Start files bring one, which registers the image's frames. */
static bool has_own_constructors(const struct luge_dynamic *dynamic)
{
	return dynamic->values[DT_INIT_ARRAYSZ] / sizeof(void *) > !!dynamic->values[DT_INIT];
}

static void warn_if_missed(struct luge_module *module, const struct luge_dynamic *dynamic,
			   const char *cause)
{
	const struct luge_range span = module->image.span;
	const bool is_late = span.start < loads.too_late.end && loads.too_late.start < span.end;
	bool *has_warned = luge_module_state(module, loads.has_warned);

	if (*has_warned || !(is_late || has_own_constructors(dynamic)))
		return;
	*has_warned = true;
	luge_recording_warn(luge_recordings.active, "%s %s: %s", module->image.name,
			    is_late ? "was not traced"
				    : "is traced, but not while its constructors run",
			    cause);
}

void luge_dlopen_check_module(struct luge_module *module)
{
	const bool is_before_hooks = !real.dlopen;

	if (module->unit.count ? !luge_recordings.active : !is_before_hooks)
		return;

	const struct luge_dynamic dynamic = luge_dynamic_of(&module->image);
	const char *cause = why_unannounced(&dynamic, luge_dynamic_is_relocated(&module->image));

	if (cause && module->unit.count)
		warn_if_missed(module, &dynamic, cause);
	else if (cause && loads.resident_count < MOST_RESIDENTS)
		loads.residents[loads.resident_count++] = module->image.bias;
}
