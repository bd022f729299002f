/* Prints what each function of the API returns, and what the handlers hear. */
#include "program.h"

#ifndef NO_SLEDS
TRACED int leaf(int x)
{
	return x + 1;
}

TRACED int tail(int x)
{
	[[clang::musttail]] return leaf(x);
}

TRACED_WITH_ARGUMENT void with_argument(uint64_t /*value*/)
{
}

class Widget
{
	int pokes = 0;

      public:
	[[clang::xray_always_instrument, clang::xray_log_args(1)]] void poke()
	{
		pokes++;
	}
} widget;

TRACED void emit()
{
	CUSTOM_EVENT_OF("custom", 6);
	CUSTOM_EVENT_OF(nullptr, 0);
	TYPED_EVENT_OF(0x1234, "typed", 5);
}

/* LLVM calls these two on a stack that printf cannot use. */
struct Heard {
	size_t type;
	const void *bytes;
	size_t size;
} heard[8];
int heard_count;

void note_typed(size_t type, const void *bytes, size_t size)
{
	heard[heard_count].type = type;
	heard[heard_count].bytes = bytes;
	heard[heard_count++].size = size;
}

void note_custom(void *bytes, size_t size)
{
	note_typed(0, bytes, size);
}

void print_argument(int32_t packed_id, XRayEntryType type, uint64_t value)
{
	print_event(packed_id, type);
	if (value == (uintptr_t)&widget)
		puts("argument this");
	else
		printf("argument %#llx\n", (unsigned long long)value);
}

void call_everything()
{
	puts("calling");
	tail(1);
	with_argument(0xfedcba9876543210);
	widget.poke();
	emit();
	for (const Heard *event = heard; event < heard + heard_count; event++)
		printf("heard %#zx %zu '%.*s'\n", event->type, event->size, (int)event->size,
		       event->bytes ? (const char *)event->bytes : "");
	heard_count = 0;
}

SCENARIO(handlers)
{
	SHOW(__xray_set_handler(print_event));
	call_everything();
	SHOW(__xray_patch());
	SHOW(__xray_patch());
	call_everything();
	SHOW(__xray_set_handler_arg1(print_argument));
	SHOW(__xray_set_customevent_handler(note_custom));
	SHOW(__xray_set_typedevent_handler(note_typed));
	call_everything();
	SHOW(__xray_remove_handler());
	SHOW(__xray_remove_customevent_handler());
	call_everything();
	SHOW(__xray_remove_handler_arg1());
	SHOW(__xray_remove_typedevent_handler());
	call_everything();
	SHOW(__xray_set_handler(print_event));
	SHOW(__xray_unpatch());
	SHOW(__xray_unpatch());
	call_everything();
}

SCENARIO(patching)
{
	__xray_set_handler(print_event);
	__xray_set_customevent_handler(note_custom);
	for (int32_t id = 1; id <= (int32_t)__xray_max_function_id(); id++) {
		SHOW(__xray_patch_function(id));
		call_everything();
		SHOW(__xray_unpatch_function_in_object(id, 0));
		SHOW(__xray_patch_function_in_object(id % 2 + 1, 0));
		call_everything();
		SHOW(__xray_unpatch_function(id % 2 + 1));
	}
	SHOW(__xray_patch_object(0));
	call_everything();
	SHOW(__xray_unpatch_object(0));
	call_everything();
}

SCENARIO(addresses)
{
	SHOW(__xray_function_address(1) == (uintptr_t)leaf);
	SHOW(__xray_function_address(2) == (uintptr_t)tail);
	SHOW(__xray_function_address_in_object(3, 0) == (uintptr_t)with_argument);
}

XRayLogInitStatus own_init(size_t size, size_t count, void *options, size_t options_size)
{
	printf("own_init %zu %zu '%s' %zu\n", size, count, options ? (const char *)options : "null",
	       options_size);
	return XRAY_LOG_INITIALIZING;
}

XRayLogInitStatus own_finalize()
{
	return XRAY_LOG_FINALIZING;
}

XRayLogFlushStatus own_flush()
{
	return XRAY_LOG_FLUSHING;
}

XRayBuffer next_buffer(XRayBuffer previous)
{
	static const char text[] = "abc";

	return previous.Size < 3 ? XRayBuffer{ text, previous.Size + 1 } : XRayBuffer{ nullptr, 0 };
}

void print_buffer(const char *mode, XRayBuffer buffer)
{
	printf("buffer of %s: %.*s\n", mode ? mode : "null", (int)buffer.Size,
	       (const char *)buffer.Data);
}

void drive_mode()
{
	const char *mode = __xray_log_get_current_mode();

	printf("mode %s\n", mode ? mode : "null");
	SHOW(__xray_log_init(1, 2, (void *)"three", 4));
	SHOW(__xray_log_init_mode("own", "first"));
	SHOW(__xray_log_init_mode("own", "second"));
	SHOW(__xray_log_init_mode("own", nullptr));
	SHOW(__xray_log_init_mode("other", ""));
	SHOW(__xray_log_init_mode_bin("own", "binary", 7));
	SHOW(__xray_log_init_mode_bin("own", nullptr, 0));
	with_argument(1);
	SHOW(__xray_log_finalize());
	SHOW(__xray_log_process_buffers(print_buffer));
	SHOW(__xray_log_flushLog());
}

SCENARIO(own_mode)
{
	const XRayLogImpl own = { own_init, own_finalize, print_event, own_flush };
	const XRayLogImpl partial = { own_init, own_finalize, print_event, nullptr };
	char name[] = "own";

	__xray_patch();
	drive_mode();
	SHOW(__xray_log_select_mode("own"));
	SHOW(__xray_log_register_mode(name, partial));
	SHOW(__xray_log_register_mode(name, own));
	name[0] = 'x';
	SHOW(__xray_log_register_mode("own", own));
	SHOW(__xray_log_register_mode("own", partial));
	SHOW(__xray_log_select_mode("own"));
	SHOW(__xray_log_select_mode("xwn"));
	drive_mode();
	__xray_log_set_buffer_iterator(next_buffer);
	__xray_set_handler_arg1(print_argument);
	drive_mode();
	__xray_remove_log_impl();
	drive_mode();
	__xray_set_log_impl(own);
	__xray_log_remove_buffer_iterator();
	drive_mode();
	__xray_set_handler_arg1(print_argument);
	__xray_set_log_impl(partial);
	drive_mode();
}
#endif

SCENARIO(ids)
{
	static const char first[] = "same";
	static const char second[] = "same";

	__xray_init();
	__xray_init();
	SHOW(__xray_num_objects());
	SHOW(__xray_max_function_id());
	SHOW(__xray_max_function_id_in_object(0));
	SHOW(__xray_max_function_id_in_object(1));
	SHOW(__xray_max_function_id_in_object(-1));
	SHOW(__xray_function_address(0));
	SHOW(__xray_function_address(1000));
	SHOW(__xray_function_address_in_object(1, 1));
	SHOW(__xray_pack_id(5, 1));
	SHOW(__xray_pack_id(0x7f000005, 0x1c8));
	SHOW(__xray_unpack_function_id(-1));
	SHOW(__xray_unpack_object_id(-1));
	SHOW(__xray_register_event_type(first));
	SHOW(__xray_register_event_type(second));
	SHOW(__xray_register_event_type(first));
}

SCENARIO(refusals)
{
	SHOW(__xray_set_handler(print_event));
	SHOW(__xray_set_handler_arg1(nullptr));
	SHOW(__xray_set_customevent_handler(nullptr));
	SHOW(__xray_set_typedevent_handler(nullptr));
	SHOW(__xray_remove_handler());
	SHOW(__xray_patch());
	SHOW(__xray_unpatch());
	SHOW(__xray_patch_object(0));
	SHOW(__xray_patch_object(1));
	SHOW(__xray_unpatch_object(7));
	SHOW(__xray_patch_function(0));
	SHOW(__xray_patch_function(1));
	SHOW(__xray_patch_function(1000));
	SHOW(__xray_unpatch_function(1000));
	SHOW(__xray_patch_function(__xray_pack_id(1, 1)));
	SHOW(__xray_patch_function_in_object(-1, 0));
	SHOW(__xray_unpatch_function_in_object(1, 9));
}

int main(int /*argc*/, char **argv)
{
	return run_scenario(argv);
}
