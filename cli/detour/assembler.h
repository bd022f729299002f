/* The instructions of stubs and patches. Each CPU's folder has one of these. */
#ifndef LUGE_CLI_DETOUR_ASSEMBLER_H
#define LUGE_CLI_DETOUR_ASSEMBLER_H

#include "cli/detour/buffer.h"
#include "cli/inspect/operation.h"
#include "patcher/sled.h"

/* Code that will run at `address`. */
struct assembly {
	struct buffer buffer;
	uint64_t address;
	bool is_out_of_reach; /* some distance did not fit */
};

static inline uint64_t assembly_here(const struct assembly *assembly)
{
	return assembly->address + assembly->buffer.size;
}

/* Addresses are those in the process. No size depends on one. */
struct assembler {
	/* As a compiler leaves it. Returns where in the buffer it starts. */
	uint32_t (*sled)(struct assembly *assembly, enum luge_sled_kind kind);
	void (*jump)(struct assembly *assembly, uint64_t target);
	/* Copies of the instruction in `bytes`. `target` is what it names, or is to branch to. */
	void (*branch)(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		       uint64_t target);
	void (*copy)(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		     uint64_t target);
	bool exit_sled_returns;
};

extern const struct assembler x86_64_assembler;
extern const struct assembler arm64_assembler;

/* The four bytes that end a long branch, and the two of a jump to a hop. */
void x86_64_put_distance(struct assembly *assembly, uint64_t target);
void x86_64_put_short_jump(struct assembly *assembly, uint64_t target);

/* For a door that is a call. It is `count` prefixes and then the call, and its stub begins by
 * dropping the return address. The stub ends with a push of that address and then with the jump,
 * which the address follows. `op` is the function's own call. */
void x86_64_put_prefixes(struct assembly *assembly, uint64_t count);
void x86_64_put_call(struct assembly *assembly, uint64_t target);
void x86_64_put_drop(struct assembly *assembly);
void x86_64_put_return_push(struct assembly *assembly, const struct operation *op);
void x86_64_put_call_as_jump(struct assembly *assembly, const struct operation *op, uint64_t target,
			     uint64_t return_address);

#endif
