#include "runtime/features/alloc/alloc.h"

#include "runtime/features/alloc/wrappers.h"

static bool is_wanted(const struct luge_recording *active)
{
	return active && active->options.alloc;
}

static void configure(struct luge_recording *recording)
{
	if (recording->options.alloc)
		recording->file_flags |= LUGE_FILE_ALLOC;
}

static void active_changed(struct luge_recording *active)
{
	if (!luge_wrap_allocator(is_wanted(active)) && is_wanted(active))
		luge_recording_warn(active, "allocations are not recorded: that needs a "
					    "dynamically linked program on Linux");
}

static void image_loaded(const void *address)
{
	(void)address;
	luge_wrap_allocator(is_wanted(luge_recordings.active));
}

const struct luge_feature luge_alloc_feature = {
	.image_loaded = image_loaded,
	.configure = configure,
	.active_changed = active_changed,
};
