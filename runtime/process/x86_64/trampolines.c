#include "runtime/process/trampolines.h"

#include "patcher/encode/x86_64/encoder.h"
#include "patcher/write/code.h"

/* In trampolines.S. */
extern const uint8_t luge_trampolines[];
extern const uint8_t luge_trampolines_end[];
extern const int32_t luge_local_uses[12]; /* where each instruction that names a local field ends */
void luge_probe(void);
void luge_coarse_probe(void);

static int32_t local_displacement;

/* A library learns its TLS offset only when it is loaded, and fetching that would cost the fast
 * path a register. So it is added here to the 32-bit displacement, the last four bytes, of each
 * instruction that names a field of struct luge_local. Nothing runs the trampolines yet. */
static int link_trampolines(struct luge_targets *targets)
{
	const uintptr_t start = (uintptr_t)luge_trampolines;
	struct luge_code_window window;
	const int error = luge_code_open(
		&window, (struct luge_range){ start, (uintptr_t)luge_trampolines_end }, false);

	if (error)
		return error;
	for (size_t i = 0; i < sizeof luge_local_uses / sizeof *luge_local_uses; i++) {
		uint8_t *field = luge_code_at(&window, start + (uintptr_t)luge_local_uses[i] - 4);
		int32_t displacement;

		memcpy(&displacement, field, sizeof displacement);
		displacement += local_displacement;
		memcpy(field, &displacement, sizeof displacement);
	}
	*targets = luge_x86_64_targets(start);
	return luge_code_close(&window);
}

const struct luge_trampolines *luge_trampolines_init(intptr_t local_offset)
{
	static const struct luge_trampolines trampolines = { link_trampolines, luge_probe,
							     luge_coarse_probe };

	local_displacement = (int32_t)local_offset;
	return &trampolines;
}
