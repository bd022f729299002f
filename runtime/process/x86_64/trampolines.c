#include "runtime/process/trampolines.h"

#include "patcher/encode/x86_64/encoder.h"
#include "patcher/write/code.h"

enum { LOCAL_USES = 14 };

/* In trampolines.S. */
extern const uint8_t luge_trampolines[];
extern const uint8_t luge_trampolines_end[];
/* Where each instruction that names a field of struct luge_local ends. */
extern const int32_t luge_local_uses[LOCAL_USES];
void luge_probe(void);
void luge_coarse_probe(void);

/* Worked out once, from the code as assembled: a link that fails may or may not have changed it. */
static int32_t linked_displacements[LOCAL_USES];

/* It is the instruction's last four bytes. */
static uintptr_t displacement_of(size_t use)
{
	return (uintptr_t)luge_trampolines + (uintptr_t)luge_local_uses[use] - sizeof(int32_t);
}

/* A library learns its TLS offset only when it is loaded, and fetching that would cost the fast
 * path a register. So it is added to the displacement of each instruction that names a field of
 * struct luge_local. Nothing runs the trampolines yet. */
static int link_trampolines(struct luge_targets *targets)
{
	const uintptr_t start = (uintptr_t)luge_trampolines;
	struct luge_code_window window = { .image = NULL };
	int error = luge_code_open(
		&window, (struct luge_range){ start, (uintptr_t)luge_trampolines_end }, false);

	if (error)
		return error;
	for (size_t i = 0; i < LOCAL_USES; i++)
		memcpy(luge_code_at(&window, displacement_of(i)), &linked_displacements[i],
		       sizeof(int32_t));
	error = luge_code_close(&window);
	if (!error)
		*targets = luge_x86_64_targets(start);
	return error;
}

const struct luge_trampolines *luge_trampolines_init(intptr_t local_offset)
{
	static const struct luge_trampolines trampolines = { link_trampolines, luge_probe,
							     luge_coarse_probe };

	for (size_t i = 0; i < LOCAL_USES; i++) {
		memcpy(&linked_displacements[i], (const void *)displacement_of(i), sizeof(int32_t));
		linked_displacements[i] += (int32_t)local_offset;
	}
	return &trampolines;
}
