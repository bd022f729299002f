#include "runtime/features/when/unwinding.h"

#include "jump_port.h"
#include "runtime/base/running_handler.h"
#include "runtime/features/when/timing.h"
#include "runtime/port/linux/imports.h"

#include <setjmp.h>

typedef void jumper(void *buffer, int value);

/* Weak, so that a program in C needs no C++ library. */
extern int raise_exception(void *exception) __asm__("_Unwind_RaiseException") __attribute__((weak));
extern void *begin_catch(void *exception) __asm__("__cxa_begin_catch") __attribute__((weak));

/* By these names whatever the headers make of them. */
extern jumper plain_jump __asm__("longjmp");
extern jumper bsd_jump __asm__("_longjmp");
extern jumper signal_jump __asm__("siglongjmp");
extern jumper checked_jump __asm__("__longjmp_chk") __attribute__((weak));

static struct {
	/* Taken before any table is rewritten, which may be our own image's too. */
	int (*raise_exception)(void *exception);
	void *(*begin_catch)(void *exception);
	jumper *plain_jump;
	jumper *bsd_jump;
	jumper *signal_jump;
	jumper *checked_jump;
	uintptr_t key;
	bool knows_key;
} volatile real;

/* A callee's stack pointer at its sleds is its caller's, or one word lower. */
static uint32_t position_below(uintptr_t stack_pointer)
{
	return (uint32_t)(stack_pointer - LUGE_POSITION_BIAS);
}

static void note_unwound(uintptr_t stack_pointer, bool is_jump)
{
	luge_handler_unwound(position_below(stack_pointer));
	luge_when_unwound(position_below(stack_pointer), is_jump);
}

static int hooked_raise_exception(void *exception)
{
	luge_when_thrown();
	return real.raise_exception(exception);
}

/* It is called from the frame that catches. */
static void *hooked_begin_catch(void *exception)
{
	note_unwound(LUGE_CALLERS_STACK_POINTER(), false);
	return real.begin_catch(exception);
}

static void note_jump(const void *buffer)
{
	if (real.knows_key)
		note_unwound(luge_jump_stack_word(buffer) ^ real.key, true);
	else
		luge_when_thrown();
}

#define DEFINE_JUMP(name)                                  \
	static void hooked_##name(void *buffer, int value) \
	{                                                  \
		note_jump(buffer);                         \
		real.name(buffer, value);                  \
	}

DEFINE_JUMP(plain_jump)
DEFINE_JUMP(bsd_jump)
DEFINE_JUMP(signal_jump)
DEFINE_JUMP(checked_jump)

/* The empty statement keeps the compiler from calling it only once. */
__attribute__((noinline)) static uintptr_t callers_stack_pointer(void)
{
	__asm__ volatile("");
	return LUGE_CALLERS_STACK_POINTER();
}

__attribute__((noinline)) static uintptr_t measure_key(void)
{
	sigjmp_buf buffer;

	(void)sigsetjmp(buffer, 0);
	return luge_jump_stack_word(buffer) ^ callers_stack_pointer();
}

/* If the key is the same from a deeper frame, the word really is the stack pointer. */
__attribute__((noinline)) static bool is_key(uintptr_t key)
{
	const volatile uintptr_t kept = key;

	return measure_key() == kept;
}

#define IMPORT(symbol, name) \
	{ symbol, (luge_callee *)hooked_##name, (luge_callee *volatile *)&real.name }

/* The hooks stay once the recording has ended. */
void luge_hook_unwinding(void)
{
	static const struct luge_import all[] = {
		IMPORT("_Unwind_RaiseException", raise_exception),
		IMPORT("__cxa_begin_catch", begin_catch),
		IMPORT("longjmp", plain_jump),
		IMPORT("_longjmp", bsd_jump),
		IMPORT("siglongjmp", signal_jump),
		IMPORT("__longjmp_chk", checked_jump),
	};
	static struct luge_imports_state state;

	if (!real.plain_jump) {
		real.raise_exception = raise_exception;
		real.begin_catch = begin_catch;
		real.plain_jump = plain_jump;
		real.bsd_jump = bsd_jump;
		real.signal_jump = signal_jump;
		real.checked_jump = checked_jump;
		real.key = measure_key();
		real.knows_key = is_key(real.key);
	}
	luge_imports_redirect(&state, all, sizeof all / sizeof *all, true);
}
