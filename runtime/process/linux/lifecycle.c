/* lifecycle.h for Linux: hearing of new libraries, finding another copy of the runtime, and being
 * attached to. */
#include "runtime/process/lifecycle.h"
#include "common/attach.h"
#include "common/channel.h"
#include "patcher/image/images.h"
#include "runtime/base/fork.h"
#include "runtime/base/guard.h"
#include "runtime/features/control/control.h"
#include "runtime/process/linux/dlopen.h"

#include <elf.h>
#include <luge.h>
#include <stdatomic.h>
#include <string.h>

typedef void load_listener(const void *address);

/* Called by a thread that the command has started: see common/attach.h. */
void luge_attached(int channel); /* NOLINT(misc-use-internal-linkage) */

#define TEXT(number) #number
#define NOTE(type, function)                          \
	".long 5, 4, " TEXT(type) "\n"                \
				  ".asciz \"luge\"\n" \
				  ".balign 4\n"       \
				  ".long " #function " - .\n"

/* The first marks the image that holds the runtime. */
/* clang-format off */
__asm__(".pushsection .note.luge, \"a\", %note\n"
	".balign 4\n"
	NOTE(LUGE_NOTE_RUNTIME, luge_image_loaded)
	NOTE(LUGE_NOTE_ATTACH, luge_attached)
	".popsection");
/* clang-format on */

enum { NOTE_NAME = 12, NOTE_CONTENT = 20, NOTE_SIZE = 24 };

static load_listener *listener_in(uintptr_t note, uintptr_t end, uintptr_t alignment)
{
	while (note + NOTE_SIZE <= end) {
		const Elf64_Nhdr *header = (const void *)note;
		const uintptr_t content = note + NOTE_CONTENT;

		if (header->n_type == LUGE_NOTE_RUNTIME && header->n_namesz == 5 &&
		    header->n_descsz == 4 && !memcmp((const void *)(note + NOTE_NAME), "luge", 5))
			return (load_listener *)(content + (uintptr_t)*(const int32_t *)content);
		note = (note + NOTE_NAME + header->n_namesz + alignment - 1) & -alignment;
		note = (note + header->n_descsz + alignment - 1) & -alignment;
	}
	return NULL;
}

static void find_listener(const struct luge_image *image, void *context)
{
	const Elf64_Phdr *segments = image->headers;
	load_listener **found = context;

	for (size_t i = 0; i < image->header_count && !*found; i++) {
		const uintptr_t start = image->bias + segments[i].p_vaddr;

		if (segments[i].p_type == PT_NOTE)
			*found = listener_in(start, start + segments[i].p_memsz,
					     segments[i].p_align == 8 ? 8 : 4);
	}
}

static load_listener *first_listener(void)
{
	/* Relaxed: every thread that looks finds the same one. */
	static load_listener *_Atomic first;
	load_listener *found = atomic_load_explicit(&first, memory_order_relaxed);

	if (!found) {
		luge_images_each(find_listener, (void *)&found);
		found = found ? found : luge_image_loaded;
		atomic_store_explicit(&first, found, memory_order_relaxed);
	}
	return found;
}

bool luge_is_second_copy(void)
{
	return first_listener() != luge_image_loaded;
}

static void announce(void)
{
	first_listener()(__builtin_return_address(0));
}

/* An ordinary image's _init calls this, if the process has it, ahead of its constructors, which no
 * wrapper of dlopen could do. It is weak so that a program built with -pg keeps its own. */
/* NOLINTNEXTLINE(misc-use-internal-linkage): it is exported */
void image_initialising(void) __asm__("__gmon_start__")
	__attribute__((weak, alias("announce"), visibility("default")));

void luge_watch_images(void)
{
	luge_dlopen_set_announcer(announce);
}

bool luge_is_being_attached(void)
{
	char name[LUGE_THREAD_NAME_SIZE] = "";

	/* Nearly every runtime is loaded by the first thread, and is spared the question. */
	if (luge_os_thread_id() != luge_os_process_id())
		luge_os_thread_name(luge_os_thread_id(), name);
	return !strcmp(name, LUGE_ATTACHING_THREAD);
}

void luge_attached(int channel)
{
	int error = luge_prepare();

	if (!error) {
		struct luge_guard guard;

		luge_guard_enter(&guard);
		luge_notice_fork();
		error = luge_control_admit(channel);
		luge_guard_leave(&guard);
	}
	if (error) {
		luge_channel_send(channel, LUGE_MESSAGE_FAILED, 0, luge_error(), -1);
		close(channel);
	}
}
