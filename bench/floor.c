/* The floor: before main, every sled is patched by luge's own encoder to a trampoline that only
 * reads the counter. No tracer that stamps each event can cost less. */
#include "encoder_port.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct __attribute__((packed)) map_entry {
	int64_t sled; /* from this field */
	int64_t function;
	uint8_t kind;
	uint8_t rest[15];
};

extern const struct map_entry __start_xray_instr_map[], __stop_xray_instr_map[];
extern uint8_t __executable_start[], __etext[];
void floor_trampoline(void);

__attribute__((constructor)) static void patch_to_floor(void)
{
	const uint64_t target = (uint64_t)floor_trampoline;
	const struct luge_targets targets = { .entry = { [LUGE_ROUTE_FAST] = target },
					      .exit = { [LUGE_ROUTE_FAST] = target } };
	const size_t size = (uintptr_t)__etext - (uintptr_t)__executable_start;

	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): this code is on those pages */
	if (mprotect(__executable_start, size, PROT_READ | PROT_WRITE | PROT_EXEC))
		abort();
	for (const struct map_entry *entry = __start_xray_instr_map; entry != __stop_xray_instr_map;
	     entry++) {
		const uint64_t pc = (uint64_t)entry + entry->sled;

		luge_encoder_write_body((uint8_t *)pc, pc, entry->kind, &targets, 0);
		luge_encoder_set_route((uint8_t *)pc, pc, entry->kind, &targets, LUGE_ROUTE_FAST);
	}
	__builtin___clear_cache((char *)__executable_start, (char *)__etext);
	if (mprotect(__executable_start, size, PROT_READ | PROT_EXEC))
		abort();
}
