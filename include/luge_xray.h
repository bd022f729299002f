/* LLVM's XRay API, as luge provides it, for C and C++. It stands in for both xray_interface.h and
 * xray_log_interface.h, so include either those or this. docs/xray.md has the details.
 *
 * SPDX-License-Identifier: MIT */
#ifndef LUGE_XRAY_H
#define LUGE_XRAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Handlers. There is one of each sort, shared by all threads, and it hears only from functions that
 * the calls below have patched. Setting or removing one gives 1, or 0 if the process has no sleds.
 */

typedef enum XRayEntryType {
	ENTRY,
	EXIT,
	TAIL,           /* the function leaves by a tail call */
	LOG_ARGS_ENTRY, /* an entry that logs its first argument */
	CUSTOM_EVENT,
	TYPED_EVENT
} XRayEntryType;

int __xray_set_handler(void (*handler)(int32_t packed_id, XRayEntryType type));
int __xray_remove_handler(void);

/* Takes LOG_ARGS_ENTRY away from the plain handler. */
int __xray_set_handler_arg1(void (*handler)(int32_t packed_id, XRayEntryType type,
					    uint64_t argument));
int __xray_remove_handler_arg1(void);

int __xray_set_customevent_handler(void (*handler)(void *bytes, size_t size));
int __xray_remove_customevent_handler(void);

int __xray_set_typedevent_handler(void (*handler)(size_t type, const void *bytes, size_t size));
int __xray_remove_typedevent_handler(void);

/* Numbers the strings from 0, telling them apart by address alone. */
uint16_t __xray_register_event_type(const char *name);

/* Ids. The executable is object 0 and libraries follow. Each numbers its functions from 1. A packed
 * id has the object in its top 8 bits. */

int32_t __xray_pack_id(int32_t function, int32_t object);
int32_t __xray_unpack_function_id(int32_t packed_id);
int32_t __xray_unpack_object_id(int32_t packed_id);

/* Counts those that have been unloaded too. */
size_t __xray_num_objects(void);

/* These four give 0 for what does not exist. */
size_t __xray_max_function_id(void);
size_t __xray_max_function_id_in_object(int32_t object);
uintptr_t __xray_function_address(int32_t packed_id);
uintptr_t __xray_function_address_in_object(int32_t function, int32_t object);

/* Patching. */

typedef enum XRayPatchingStatus {
	NOT_INITIALIZED, /* the process has no sleds */
	SUCCESS,
	ONGOING, /* never given: a call waits for its turn */
	FAILED
} XRayPatchingStatus;

XRayPatchingStatus __xray_patch(void);
XRayPatchingStatus __xray_unpatch(void);
XRayPatchingStatus __xray_patch_object(int32_t object);
XRayPatchingStatus __xray_unpatch_object(int32_t object);
XRayPatchingStatus __xray_patch_function(int32_t packed_id);
XRayPatchingStatus __xray_unpatch_function(int32_t packed_id);
XRayPatchingStatus __xray_patch_function_in_object(int32_t function, int32_t object);
XRayPatchingStatus __xray_unpatch_function_in_object(int32_t function, int32_t object);

/* Never needed: every other call readies what it uses. */
void __xray_init(void);

/* For the program to define, if it likes: options that XRAY_OPTIONS overrides one by one. It is
 * called before any constructor. */
const char *__xray_default_options(void);

/* Logging modes. Select one, initialise it and patch; later finalise it and flush. "xray-basic",
 * "xray-fdr" and "xray-profiling" are built in. */

typedef enum XRayLogInitStatus {
	XRAY_LOG_UNINITIALIZED,
	XRAY_LOG_INITIALIZING,
	XRAY_LOG_INITIALIZED,
	XRAY_LOG_FINALIZING,
	XRAY_LOG_FINALIZED
} XRayLogInitStatus;

typedef enum XRayLogFlushStatus {
	XRAY_LOG_NOT_FLUSHING,
	XRAY_LOG_FLUSHING,
	XRAY_LOG_FLUSHED
} XRayLogFlushStatus;

typedef enum XRayLogRegisterStatus {
	XRAY_REGISTRATION_OK,
	XRAY_DUPLICATE_MODE,
	XRAY_MODE_NOT_FOUND,
	XRAY_INCOMPLETE_IMPL
} XRayLogRegisterStatus;

/* A mode. None of the four may be NULL. */
typedef struct XRayLogImpl {
	XRayLogInitStatus (*log_init)(size_t buffer_size, size_t buffer_max, void *options,
				      size_t options_size);
	XRayLogInitStatus (*log_finalize)(void);
	void (*handle_arg0)(int32_t packed_id, XRayEntryType type);
	XRayLogFlushStatus (*flush_log)(void);
} XRayLogImpl;

XRayLogRegisterStatus __xray_log_register_mode(const char *name, XRayLogImpl mode);

/* Also makes its handle_arg0 the plain handler. */
XRayLogRegisterStatus __xray_log_select_mode(const char *name);

/* The name that was last selected, or NULL. */
const char *__xray_log_get_current_mode(void);

/* Select a mode that has no name, and none at all. */
void __xray_set_log_impl(XRayLogImpl mode);
void __xray_remove_log_impl(void);

/* These call the selected mode, and give 0 if there is none or if `name` is another's. */
XRayLogInitStatus __xray_log_init(size_t buffer_size, size_t buffer_max, void *options,
				  size_t options_size);
XRayLogInitStatus __xray_log_init_mode(const char *name, const char *options);
XRayLogInitStatus __xray_log_init_mode_bin(const char *name, const char *options, size_t size);
XRayLogInitStatus __xray_log_finalize(void);
XRayLogFlushStatus __xray_log_flushLog(void);

typedef struct XRayBuffer {
	const void *Data;
	size_t Size;
} XRayBuffer;

/* For a mode. `next` is given an empty buffer, then each of its own results, until Data is NULL. */
void __xray_log_set_buffer_iterator(XRayBuffer (*next)(XRayBuffer previous));
void __xray_log_remove_buffer_iterator(void);

/* Hands over the log in memory, between finalising and flushing. */
XRayLogFlushStatus __xray_log_process_buffers(void (*take)(const char *mode, XRayBuffer buffer));

#ifdef __cplusplus
}
#endif

#endif
