/* The part of LLVM's API that these programs call. Its own header is not C in every clang. */
#ifndef SAFETY_HANDLERS_H
#define SAFETY_HANDLERS_H

#include <stddef.h>
#include <stdint.h>

enum { ENTRY, EXIT, TAIL, ENTRY_WITH_ARGUMENT };
enum { PATCH_OK = 1, PATCH_BUSY, PATCH_FAILED };

int __xray_set_handler(void (*handler)(int32_t, int));
int __xray_set_handler_arg1(void (*handler)(int32_t, int, uint64_t));
int __xray_set_customevent_handler(void (*handler)(void *, size_t));
int __xray_patch(void);
int __xray_unpatch(void);
int __xray_patch_function(int32_t id);
int __xray_unpatch_function(int32_t id);
uintptr_t __xray_function_address(int32_t id);
size_t __xray_max_function_id(void);

#endif
