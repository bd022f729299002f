#include "runtime/features/alloc/alloc.h"

#include "runtime/features/alloc/linked_in.h"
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

static void recording_starting(struct luge_recording *recording)
{
	const char *allocator = is_wanted(recording) ? luge_linked_in_allocator() : NULL;

	if (allocator)
		luge_recording_warn(recording,
				    "%s is linked into the program, where 'alloc' cannot see the "
				    "program's calls to it: allocations may be missing, and freed "
				    "blocks may seem live. "
				    "Link the allocator as a shared library",
				    allocator);
}

static void active_changed(struct luge_recording *active)
{
	if (!luge_wrap_allocator(is_wanted(active)) && is_wanted(active))
		luge_recording_warn(active, "allocations are not recorded: that needs a "
					    "dynamically linked program on Linux, and no shared "
					    "ThreadSanitizer");
}

static void image_loaded(const void *address)
{
	(void)address;
	luge_wrap_allocator(is_wanted(luge_recordings.active));
}

const struct luge_feature luge_alloc_feature = {
	.image_loaded = image_loaded,
	.configure = configure,
	.recording_starting = recording_starting,
	.active_changed = active_changed,
};
