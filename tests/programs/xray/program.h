/* What the programs that are linked with both runtimes share. Only functions marked TRACED have
 * entry and exit sleds. The first argument names a scenario, and the rest are its own. */
#ifndef XRAY_PROGRAM_H
#define XRAY_PROGRAM_H

#include "events.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#define TRACED extern "C" __attribute__((noinline, xray_always_instrument))
#define TRACED_WITH_ARGUMENT TRACED __attribute__((xray_log_args(1)))
#define SCENARIO(name) extern "C" void scenario_##name([[maybe_unused]] char **words)
#define SHOW(call) printf("%s = %lld\n", #call, (long long)(call))

inline const char *name_of(int32_t packed_id)
{
	Dl_info found = {};

	dladdr((void *)__xray_function_address(packed_id), &found);
	return found.dli_sname ? found.dli_sname : "?";
}

inline void print_event(int32_t packed_id, XRayEntryType type)
{
	const bool is_aligned = (uintptr_t)__builtin_frame_address(0) % 16 == 0;

	printf("event %d %s %d%s\n", type, name_of(packed_id), packed_id,
	       is_aligned ? "" : " misaligned");
}

inline pthread_t spawn(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, nullptr, body, nullptr))
		abort();
	return thread;
}

/* With no argument, lists the program's functions. */
inline int run_scenario(char **argv)
{
	char name[64];

	setvbuf(stdout, nullptr, _IOLBF, 0);
	for (size_t id = 1; !argv[1] && id <= __xray_max_function_id(); id++)
		printf("%zu %s\n", id, name_of((int32_t)id));
	if (!argv[1])
		return 0;
	snprintf(name, sizeof name, "scenario_%s", argv[1]);

	auto scenario = (void (*)(char **))dlsym(RTLD_DEFAULT, name);

	if (scenario)
		scenario(argv + 2);
	return !scenario;
}

#endif
