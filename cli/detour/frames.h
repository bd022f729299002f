/* What .eh_frame and the exception tables say of a file's code. Damaged entries are passed over. */
#ifndef LUGE_CLI_DETOUR_FRAMES_H
#define LUGE_CLI_DETOUR_FRAMES_H

#include "patcher/binary/binary.h"

enum stack_state {
	STACK_UNKNOWN,
	STACK_BARE,   /* as a call leaves it */
	STACK_GROWN,  /* the frame is found from the stack pointer */
	STACK_FRAMED, /* from another register */
	STACK_OUTERMOST,
};

/* One frame description entry. */
struct frame {
	uint64_t start;
	uint64_t end;
	uint64_t exception_table; /* or 0 */
	struct luge_span programs[2];
	uint64_t code_unit;
	int64_t data_unit;
	uint64_t return_column;
};

typedef void frame_visitor(const struct frame *frame, void *context);
typedef void stack_visitor(uint64_t until, enum stack_state state, void *context);
typedef void landing_pad_visitor(uint64_t address, void *context);

void frames_each(const struct luge_section *eh_frame, frame_visitor *visit, void *context);

/* Gives the states in order, from the frame's start to its end. */
void frame_each_state(const struct frame *frame, enum luge_cpu cpu, stack_visitor *visit,
		      void *context);

/* Returns false if its table cannot be read to the end. */
bool frame_each_landing_pad(const struct frame *frame, const struct luge_binary *binary,
			    landing_pad_visitor *visit, void *context);

#endif
