/* Linked with libraries that define first() and second(). Its scenarios load one with plugin(). */
#include "program.h"

extern "C" void first();
extern "C" void second();

#ifndef NO_SLEDS
TRACED void in_program()
{
}
#endif

int events;

void count_event(void * /*bytes*/, size_t /*size*/)
{
	events++;
}

void *load_and_call(const char *path, int scope)
{
	void *library = dlopen(path, RTLD_NOW | scope);
	auto plugin = library ? (void (*)())dlsym(library, "plugin") : nullptr;

	if (!plugin) {
		puts(dlerror());
		exit(1);
	}
	plugin();
	return library;
}

SCENARIO(call)
{
	first();
	second();
}

SCENARIO(objects)
{
	__xray_set_handler(print_event);
	__xray_set_customevent_handler(count_event);
	SHOW(__xray_num_objects());
	for (int32_t object = 1; object < 3; object++) {
		SHOW(__xray_max_function_id_in_object(object));
		SHOW(__xray_patch_object(object));
		scenario_call(words);
		SHOW(__xray_unpatch_function(__xray_pack_id(1, object)));
		scenario_call(words);
		SHOW(__xray_patch_function_in_object(1, object));
		scenario_call(words);
		SHOW(__xray_unpatch_object(object));
	}
	SHOW(events);
}

SCENARIO(reload)
{
	__xray_set_handler(print_event);
	for (int round = 0; round < 3; round++) {
		void *library = load_and_call(words[0], round % 2 ? RTLD_GLOBAL : RTLD_LOCAL);
		const int32_t last = (int32_t)__xray_num_objects() - 1;

		SHOW(last);
		SHOW(__xray_patch());
		dlclose(load_and_call(words[0], RTLD_LOCAL));
		dlclose(library);
		SHOW(__xray_num_objects());
		SHOW(__xray_max_function_id_in_object(last));
		SHOW(__xray_patch_object(last));
		SHOW(__xray_patch_function_in_object(1, last));
		SHOW(__xray_unpatch());
	}
}

SCENARIO(stale_address)
{
	void *library = load_and_call(words[0], RTLD_LOCAL);
	const int32_t last = (int32_t)__xray_num_objects() - 1;

	puts(name_of(__xray_pack_id(1, last)));
	dlclose(library);
	printf("%d\n", __xray_function_address_in_object(1, last) != 0);
}

SCENARIO(churn)
{
	__xray_set_handler(print_event);
	for (int round = 0; round < 150; round++)
		dlclose(load_and_call(words[0], RTLD_LOCAL));
}

int main(int /*argc*/, char **argv)
{
	return run_scenario(argv);
}
