/* Keeps a list of the loaded images, as dyld announces them. dyld's own list cannot be walked while
 * another thread loads or unloads, and asking dyld anything under our locks could deadlock: it
 * calls us under its own. */
#include "patcher/image/darwin/images.h"

#include "patcher/image/hash.h"

#include <dlfcn.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct entry {
	struct entry *next;
	struct luge_image image;
	char path[PATH_MAX];
};

static struct {
	pthread_once_t subscription;
	pthread_mutex_t lock;
	struct entry *entries;
	uint64_t unloads;
	luge_load_listener *_Atomic listener;
} list = { .subscription = PTHREAD_ONCE_INIT, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER };

/* Pass NULL for the first. dyld has checked the commands. */
static const struct segment_command_64 *next_segment(const struct luge_image *image,
						     const struct segment_command_64 *last)
{
	const char *end = (const char *)image->headers + image->header_count;
	const char *at = last ? (const char *)last + last->cmdsize
			      : (const char *)image->headers + sizeof(struct mach_header_64);

	while (at < end) {
		const struct segment_command_64 *command = (const void *)at;

		if (command->cmd == LC_SEGMENT_64)
			return command;
		at += command->cmdsize;
	}
	return NULL;
}

struct luge_span luge_image_section(const struct luge_image *image, const char *name)
{
	for (const struct segment_command_64 *segment = NULL;
	     (segment = next_segment(image, segment));) {
		const struct section_64 *sections = (const void *)(segment + 1);

		for (uint32_t i = 0; i < segment->nsects; i++)
			if (!strncmp(sections[i].sectname, name, sizeof sections[i].sectname))
				return (struct luge_span){ (const uint8_t *)(image->bias +
									     sections[i].addr),
							   sections[i].size };
	}
	return (struct luge_span){ 0 };
}

static void measure(struct luge_image *image)
{
	size_t code_count = 0;

	image->span = (struct luge_range){ UINTPTR_MAX, 0 };
	for (const struct segment_command_64 *segment = NULL;
	     (segment = next_segment(image, segment));) {
		const uintptr_t start = image->bias + segment->vmaddr;
		const uintptr_t end = start + segment->vmsize;

		if (segment->initprot == VM_PROT_NONE) /* __PAGEZERO */
			continue;
		image->span.start = start < image->span.start ? start : image->span.start;
		image->span.end = end > image->span.end ? end : image->span.end;
		if (segment->initprot == (VM_PROT_READ | VM_PROT_EXECUTE) &&
		    code_count < LUGE_IMAGE_CODE_RANGES)
			image->code[code_count++] = (struct luge_range){ start, end };
	}
}

/* A relative path is completed now, before the program can change its folder. */
static void describe(struct entry *entry, const struct mach_header *header, intptr_t slide)
{
	struct luge_image *image = &entry->image;
	Dl_info info = { 0 };
	const char *name = dladdr(header, &info) && info.dli_fname ? info.dli_fname : "";

	*image = (struct luge_image){
		.name = *name != '/' && realpath(name, entry->path) ? entry->path : name,
		.headers = header,
		.header_count = sizeof(struct mach_header_64) + header->sizeofcmds,
		.bias = (uintptr_t)slide,
		.is_program = header->filetype == MH_EXECUTE,
	};
	image->fingerprint = luge_hash_bytes(luge_hash_bytes(1, image->name, strlen(image->name)),
					     header, image->header_count);
	measure(image);
}

/* The hundreds of system libraries in the shared cache have no sleds, and no files. */
static void image_added(const struct mach_header *header, intptr_t slide)
{
	if (header->flags & MH_DYLIB_IN_CACHE)
		return;

	struct entry *entry =
		mmap(NULL, sizeof *entry, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	struct entry **link = &list.entries;

	if (entry == MAP_FAILED)
		return;
	describe(entry, header, slide);
	pthread_mutex_lock(&list.lock);
	/* An inserted library may be announced ahead of the program. */
	while (*link && !entry->image.is_program)
		link = &(*link)->next;
	entry->next = *link;
	*link = entry;
	pthread_mutex_unlock(&list.lock);

	luge_load_listener *listener = list.listener;

	if (listener)
		listener(header);
}

/* dyld unmaps the image only after this has returned, so the lock is what holds images. */
static void image_removed(const struct mach_header *header, intptr_t slide)
{
	(void)slide;
	pthread_mutex_lock(&list.lock);
	for (struct entry **link = &list.entries; *link; link = &(*link)->next) {
		struct entry *entry = *link;

		if (entry->image.headers == header) {
			*link = entry->next;
			munmap(entry, sizeof *entry);
			list.unloads++;
			break;
		}
	}
	pthread_mutex_unlock(&list.lock);
}

/* dyld begins by announcing the images that it has already loaded. */
static void subscribe(void)
{
	_dyld_register_func_for_remove_image(image_removed);
	_dyld_register_func_for_add_image(image_added);
}

static void lock_list(void)
{
	pthread_once(&list.subscription, subscribe);
	pthread_mutex_lock(&list.lock);
}

void luge_images_listen(luge_load_listener *listener)
{
	lock_list();
	list.listener = listener;
	pthread_mutex_unlock(&list.lock);
}

void luge_images_hold(void (*work)(uint64_t unloads, void *context), void *context)
{
	lock_list();
	work(list.unloads, context);
	pthread_mutex_unlock(&list.lock);
}

void luge_images_each(void (*visit)(const struct luge_image *image, void *context), void *context)
{
	lock_list();
	for (const struct entry *entry = list.entries; entry; entry = entry->next)
		visit(&entry->image, context);
	pthread_mutex_unlock(&list.lock);
}

/* A visit costs next to nothing here, so the old images get one too. */
void luge_images_each_since(struct luge_image_mark *mark,
			    void (*visit)(const struct luge_image *image, void *context),
			    void *context)
{
	(void)mark;
	luge_images_each(visit, context);
}

struct luge_span luge_image_sled_map(const struct luge_image *image)
{
	return luge_image_section(image, LUGE_SLED_MAP_SECTION);
}
