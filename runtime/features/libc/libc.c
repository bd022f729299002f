#include "runtime/features/libc/libc.h"

#include "runtime/features/libc/calls.h"
#include "runtime/features/libc/wrappers.h"
#include "runtime/record/selection.h"

#define NAME(name, ...) #name "\0"

/* The strings of the module's chunk: its path, then the calls' names. */
static const char strings[] = LUGE_LIBC_MODULE "\0" LUGE_LIBC_CALLS(NAME);

/* luge_recording_file_id() of the file that has the names. Under the runtime lock. */
static uint64_t described[LUGE_SLOTS];

static const char *next_name(const char *name)
{
	return name + strlen(name) + 1;
}

/* The addresses only tell the calls apart. */
static void write_names(struct luge_recording *recording)
{
	static struct {
		struct luge_function_row rows[LUGE_LIBC_COUNT];
		char strings[sizeof strings];
	} body;
	const struct luge_module_chunk head = {
		.chunk = luge_file_chunk(&recording->file, LUGE_CHUNK_MODULE,
					 sizeof head + sizeof body),
		.first_id = LUGE_ID_FIRST_LIBC,
		.count = LUGE_LIBC_COUNT,
	};
	const char *name = strings;

	memcpy(body.strings, strings, sizeof strings);
	for (uint32_t i = 0; i < LUGE_LIBC_COUNT; i++) {
		name = next_name(name);
		body.rows[i] = (struct luge_function_row){ .address = i + 1,
							   .name = (uint32_t)(name - strings) };
	}

	const enum luge_loss loss = luge_description_add(&recording->description, &head,
							 sizeof head, &body, sizeof body);

	if (loss)
		luge_recording_lose(recording, loss);
	else
		described[recording->slot] = luge_recording_file_id(recording);
}

/* A process without sleds, such as a shell, is left alone. */
static bool is_wanted(const struct luge_recording *recording)
{
	return recording->options.libc && luge_module_next(NULL);
}

static void describe(struct luge_recording *recording)
{
	if (described[recording->slot] != luge_recording_file_id(recording))
		write_names(recording);
}

/* Returns false if they cannot be wrapped. The process's own recording keeps the wrappers while it
 * is suspended, for its `when`. */
static bool update_wrappers(void)
{
	bool is_on = false;

	for (size_t slot = 0; slot < LUGE_SLOTS; slot++) {
		struct luge_recording *recording = &luge_recordings.slots[slot];

		if (recording->is_open && is_wanted(recording)) {
			describe(recording);
			is_on = true;
		}
	}
	return luge_wrap_libc(is_on) || !is_on;
}

static void configure(struct luge_recording *recording)
{
	const char *name = strings;

	if (recording->options.libc)
		recording->file_flags |= LUGE_FILE_LIBC;
	for (size_t i = 0; i < LUGE_LIBC_COUNT; i++) {
		name = next_name(name);
		luge_libc_uses[i].recording[recording->slot] =
			recording->options.libc ? luge_select_libc_call(recording, name) : 0;
	}
}

static void active_changed(struct luge_recording *active)
{
	if (!update_wrappers() && active && is_wanted(active))
		luge_recording_warn(active, "the C library's calls are not traced: that needs a "
					    "dynamically linked program on Linux");
}

static void image_loaded(const void *address)
{
	(void)address;
	update_wrappers();
}

const struct luge_feature luge_libc_feature = {
	.image_loaded = image_loaded,
	.configure = configure,
	.active_changed = active_changed,
};
