/* lifecycle.h for Linux: hearing of new libraries, and finding another copy of the runtime. */
#include "runtime/process/lifecycle.h"
#include "patcher/image/images.h"
#include "runtime/process/linux/dlopen.h"

#include <elf.h>
#include <stdatomic.h>
#include <string.h>

typedef void load_listener(const void *address);

/* Marks the image that holds the runtime. Its content is the distance to luge_image_loaded(). */
__asm__(".pushsection .note.luge, \"a\", %note\n"
	".balign 4\n"
	".long 5, 4, 1\n"
	".asciz \"luge\"\n"
	".balign 4\n"
	".long luge_image_loaded - .\n"
	".popsection");

enum { NOTE_NAME = 12, NOTE_CONTENT = 20, NOTE_SIZE = 24 };

static load_listener *listener_in(uintptr_t note, uintptr_t end, uintptr_t alignment)
{
	while (note + NOTE_SIZE <= end) {
		const Elf64_Nhdr *header = (const void *)note;
		const uintptr_t content = note + NOTE_CONTENT;

		if (header->n_type == 1 && header->n_namesz == 5 && header->n_descsz == 4 &&
		    !memcmp((const void *)(note + NOTE_NAME), "luge", 5))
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
