#include "runtime/features/alloc/wrappers.h"

#include "patcher/image/images.h"
#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/port/linux/imports.h"
#include "runtime/port/os.h"
#include "runtime/record/append.h"
#include "sanitizer_port.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Every replaceable form of C++'s operators: its symbol, its parameters and their names. */
#define EACH_NEW(X)                                                                               \
	X(_Znwm, (size_t size), size)                                                             \
	X(_Znam, (size_t size), size)                                                             \
	X(_ZnwmRKSt9nothrow_t, (size_t size, const void *tag), size, tag)                         \
	X(_ZnamRKSt9nothrow_t, (size_t size, const void *tag), size, tag)                         \
	X(_ZnwmSt11align_val_t, (size_t size, size_t align), size, align)                         \
	X(_ZnamSt11align_val_t, (size_t size, size_t align), size, align)                         \
	X(_ZnwmSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, const void *tag), size, \
	  align, tag)                                                                             \
	X(_ZnamSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, const void *tag), size, \
	  align, tag)
#define EACH_DELETE(X)                                                                          \
	X(_ZdlPv, (void *block), block)                                                         \
	X(_ZdaPv, (void *block), block)                                                         \
	X(_ZdlPvm, (void *block, size_t size), block, size)                                     \
	X(_ZdaPvm, (void *block, size_t size), block, size)                                     \
	X(_ZdlPvRKSt9nothrow_t, (void *block, const void *tag), block, tag)                     \
	X(_ZdaPvRKSt9nothrow_t, (void *block, const void *tag), block, tag)                     \
	X(_ZdlPvSt11align_val_t, (void *block, size_t align), block, align)                     \
	X(_ZdaPvSt11align_val_t, (void *block, size_t align), block, align)                     \
	X(_ZdlPvmSt11align_val_t, (void *block, size_t size, size_t align), block, size, align) \
	X(_ZdaPvmSt11align_val_t, (void *block, size_t size, size_t align), block, size, align) \
	X(_ZdlPvSt11align_val_tRKSt9nothrow_t, (void *block, size_t align, const void *tag),    \
	  block, align, tag)                                                                    \
	X(_ZdaPvSt11align_val_tRKSt9nothrow_t, (void *block, size_t align, const void *tag),    \
	  block, align, tag)

/* Weak, so that a program in C needs no C++ library. */
#define DECLARE(symbol, parameters, ...) \
	extern luge_callee operator##symbol __asm__(#symbol) __attribute__((weak));
EACH_NEW(DECLARE)
EACH_DELETE(DECLARE)

/* std::get_new_handler(), which tells the C++ library from an allocator. */
extern luge_callee cxx_library_function __asm__("_ZSt15get_new_handlerv") __attribute__((weak));

#define MEMBER(symbol, parameters, ...) luge_callee *operator##symbol;

static struct {
	EACH_NEW(MEMBER)
	EACH_DELETE(MEMBER)
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
} volatile real;

/* An operator may call another, or the malloc family, through a wrapper. So that the block is
 * recorded once, each wrapper leaves word of what it did. This is no count of depth, which an
 * exception from `new` would leave wrong. */
static _Thread_local struct {
	uintptr_t start; /* of the block that was recorded last; 0 after a free */
	uint64_t size;
	const void *deleting; /* its free has been recorded by a `delete` that is under way */
} latest;

/* An allocation is stamped after it is made and a free before, so that two threads that use one
 * address in turn show in that order. */
__attribute__((always_inline)) static inline void *allocated(void *block, uint64_t size)
{
	const uint64_t address = (uintptr_t)block;
	const uint32_t words[] = { (uint32_t)address, (uint32_t)(address >> 32), (uint32_t)size,
				   (uint32_t)(size >> 32),
				   (uint32_t)((uintptr_t)__builtin_frame_address(0) -
					      LUGE_POSITION_BIAS) };

	if (!block)
		return NULL;
	latest.start = address;
	latest.size = size;
	latest.deleting = NULL;
	luge_append_record(LUGE_RECORD_ALLOC, words, 5, NULL, 0);
	return block;
}

static struct luge_reservation begin_free(const void *block)
{
	const uint64_t address = (uintptr_t)block;
	const uint32_t words[] = { (uint32_t)address, (uint32_t)(address >> 32) };

	if (!block || block == latest.deleting)
		return (struct luge_reservation){ 0 };
	latest.start = 0;
	return luge_append_begin(LUGE_RECORD_FREE, words, 2, NULL, 0);
}

/* musl's calloc() calls malloc(), and its memalign() aligned_alloc(), through the wrappers. So
 * these callers clear `latest.start` first. */
__attribute__((always_inline)) static inline void *allocated_once(void *block, uint64_t size)
{
	return latest.start == (uintptr_t)block ? block : allocated(block, size);
}

static void *traced_malloc(size_t size)
{
	return allocated(real.malloc(size), size);
}

static void *traced_calloc(size_t count, size_t size)
{
	latest.start = 0;
	return allocated_once(real.calloc(count, size), count * size);
}

static void *traced_realloc(void *block, size_t size)
{
	const struct luge_reservation freeing = begin_free(block);
	void *moved = real.realloc(block, size);

	if (moved || !size)
		luge_append_commit(freeing);
	else
		luge_append_cancel(freeing);
	return allocated(moved, size);
}

static void traced_free(void *block)
{
	luge_append_commit(begin_free(block));
	real.free(block);
}

static int traced_posix_memalign(void **block, size_t alignment, size_t size)
{
	latest.start = 0;

	const int error = real.posix_memalign(block, alignment, size);

	if (!error)
		allocated_once(*block, size);
	return error;
}

static void *traced_aligned_alloc(size_t alignment, size_t size)
{
	latest.start = 0;
	return allocated_once(real.aligned_alloc(alignment, size), size);
}

static void *traced_memalign(size_t alignment, size_t size)
{
	latest.start = 0;
	return allocated_once(real.memalign(alignment, size), size);
}

static void *traced_valloc(size_t size)
{
	latest.start = 0;
	return allocated_once(real.valloc(size), size);
}

static void *traced_pvalloc(size_t size)
{
	return allocated(real.pvalloc(size), size);
}

/* An operator may put a header of its own ahead of what it returns. */
static bool is_recorded(const void *block)
{
	return latest.start && (uintptr_t)block - latest.start <= latest.size;
}

/* An exception passes through: there is nothing to undo. */
#define DEFINE_NEW(symbol, parameters, ...)                                                      \
	static void *traced##symbol parameters                                                   \
	{                                                                                        \
		latest.start = 0;                                                                \
		void *block = ((__typeof__(&traced##symbol))real.operator##symbol)(__VA_ARGS__); \
		return is_recorded(block) ? block : allocated(block, size);                      \
	}
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(symbol, parameters, ...)                                     \
	static void traced##symbol parameters                                      \
	{                                                                          \
		luge_append_commit(begin_free(block));                             \
		latest.deleting = block;                                           \
		((__typeof__(&traced##symbol))real.operator##symbol)(__VA_ARGS__); \
		latest.deleting = NULL;                                            \
	}
EACH_DELETE(DEFINE_DELETE)

/* Weak, so that a static program with an allocator of its own does not pull in the C library's. */
#pragma weak posix_memalign
#pragma weak aligned_alloc
#pragma weak memalign
#pragma weak valloc
/* NOLINTNEXTLINE(readability-redundant-declaration): musl has none */
void *pvalloc(size_t size) __attribute__((weak));

#define FIND(symbol, parameters, ...) real.operator##symbol = operator##symbol;

/* The common ones are called once, which binds any stub that stands for them: see imports.h. */
static void find_real_functions(void)
{
	EACH_NEW(FIND)
	EACH_DELETE(FIND)
	real.malloc = malloc;
	real.calloc = calloc;
	real.realloc = realloc;
	real.free = free;
	real.posix_memalign = posix_memalign;
	real.aligned_alloc = aligned_alloc;
	real.memalign = memalign;
	real.valloc = valloc;
	real.pvalloc = pvalloc;
	real.free(real.calloc(1, 1));
	real.free(real.realloc(real.malloc(1), 1));
}

#define IMPORT(name) { #name, (luge_callee *)traced_##name, (luge_callee *volatile *)&real.name }
#define OPERATOR(symbol, parameters, ...) \
	{ #symbol, (luge_callee *)traced##symbol, &real.operator##symbol },

static const struct luge_import malloc_family[] = {
	IMPORT(malloc),   IMPORT(calloc),         IMPORT(realloc),
	IMPORT(free),     IMPORT(posix_memalign), IMPORT(aligned_alloc),
	IMPORT(memalign), IMPORT(valloc),         IMPORT(pvalloc),
};
static const struct luge_import operators[] = { EACH_NEW(OPERATOR) EACH_DELETE(OPERATOR) };

enum {
	MALLOC_COUNT = sizeof malloc_family / sizeof *malloc_family,
	OPERATOR_COUNT = sizeof operators / sizeof *operators,
};

static struct {
	struct luge_import imports[MALLOC_COUNT + OPERATOR_COUNT];
	size_t count;
	struct luge_imports_state state;
} wrapped;

/* The C++ library's own operators call the malloc family, and are seen there. The program calls its
 * own directly, so a wrapper would see some blocks made and not freed. */
static void add_operators_of(const struct luge_image *image, void *context)
{
	(void)context;
	if (image->is_program || luge_range_holds(image->span, (uintptr_t)cxx_library_function))
		return;
	for (size_t i = 0; i < OPERATOR_COUNT; i++)
		if (luge_range_holds(image->span, (uintptr_t)*operators[i].real))
			wrapped.imports[wrapped.count++] = operators[i];
}

bool luge_wrap_allocator(bool on)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (!on && !wrapped.state.is_to_wrappers)
		return true;
	/* Shared, it has the C library allocate in a new thread before it can be told to look away.
	 */
	if (luge_has_thread_sanitizer() && !luge_modules_program_holds((uintptr_t)luge_tsan_init))
		return false;
	if (!wrapped.count) {
		find_real_functions();
		memcpy(wrapped.imports, malloc_family, sizeof malloc_family);
		wrapped.count = MALLOC_COUNT;
		luge_images_each(add_operators_of, NULL);
	}
	return luge_imports_redirect(&wrapped.state, wrapped.imports, wrapped.count, on);
}
