/* A stretch of time within the user's selection, and walking it. */
#ifndef LUGE_CLI_VIEW_WINDOW_H
#define LUGE_CLI_VIEW_WINDOW_H

#include "cli/input/input.h"
#include "reader/base/order.h"

/* Both ends belong to it, as with --from and --to. */
struct window {
	uint64_t from_ns;
	uint64_t to_ns;
};

#define ALL_TIME ((struct window){ 0, UINT64_MAX })

static inline bool window_meets(struct window window, uint64_t start_ns, uint64_t end_ns)
{
	return start_ns <= window.to_ns && end_ns >= window.from_ns;
}

/* The part of it that the user has selected. */
static inline struct window window_selected(const struct input *input, struct window window)
{
	const struct selection *selection = &input->selection;

	return (struct window){ greatest(window.from_ns, selection->from_ns),
				least(window.to_ns,
				      selection->to_ns ? selection->to_ns : UINT64_MAX) };
}

/* From now on the input's walker reads only that part. */
static inline void window_choose(struct input *input, struct window window)
{
	window = window_selected(input, window);
	walker_set_window(input->walker, window.from_ns,
			  window.to_ns == UINT64_MAX ? 0 : greatest(window.to_ns, 1));
}

#endif
