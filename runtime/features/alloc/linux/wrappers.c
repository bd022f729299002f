#include "runtime/features/alloc/wrappers.h"

#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/port/linux/imports.h"
#include "runtime/port/os.h"
#include "runtime/record/append.h"

#include <malloc.h>
#include <stdlib.h>

static struct {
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

static _Thread_local struct {
	uintptr_t start; /* of the block that was recorded last */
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

	latest.start = address;
	if (block)
		luge_append_record(LUGE_RECORD_ALLOC, words, 5, NULL, 0);
	return block;
}

static struct luge_reservation begin_free(const void *block)
{
	const uint64_t address = (uintptr_t)block;
	const uint32_t words[] = { (uint32_t)address, (uint32_t)(address >> 32) };

	return block ? luge_append_begin(LUGE_RECORD_FREE, words, 2, NULL, 0)
		     : (struct luge_reservation){ 0 };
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

/* Weak, so that a static program with an allocator of its own does not pull in the C library's. */
#pragma weak posix_memalign
#pragma weak aligned_alloc
#pragma weak memalign
#pragma weak valloc
/* NOLINTNEXTLINE(readability-redundant-declaration): musl has none */
void *pvalloc(size_t size) __attribute__((weak));

/* The common ones are called once, which binds any stub that stands for them: see imports.h. */
static void find_real_functions(void)
{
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

bool luge_wrap_allocator(bool on)
{
	static const struct luge_import imports[] = {
		IMPORT(malloc),   IMPORT(calloc),         IMPORT(realloc),
		IMPORT(free),     IMPORT(posix_memalign), IMPORT(aligned_alloc),
		IMPORT(memalign), IMPORT(valloc),         IMPORT(pvalloc),
	};
	static struct luge_imports_state state;

	LUGE_ASSERT(luge_lock_is_held());
	if (!on && !state.is_to_wrappers)
		return true;
	if (!real.malloc)
		find_real_functions();
	return luge_imports_redirect(&state, imports, sizeof imports / sizeof *imports, on);
}
