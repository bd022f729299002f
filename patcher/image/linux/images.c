/* Lists the loaded images, through the dynamic linker. */
#include "patcher/image/images.h"
#include "patcher/image/hash.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* The linker bounds the map of the image that holds this code. Naming the bounds also keeps gold
 * from collecting the map as garbage. */
extern const uint8_t own_map_start[] __asm__("__start_xray_instr_map")
	__attribute__((weak, visibility("hidden")));
extern const uint8_t own_map_end[] __asm__("__stop_xray_instr_map")
	__attribute__((weak, visibility("hidden")));

struct hold {
	void (*work)(uint64_t unloads, void *context);
	void *context;
};

/* The C library unmaps an image only under the lock that it holds around this call. */
static int run_held(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct hold *hold = context;

	(void)size;
	hold->work(info->dlpi_subs, hold->context);
	return 1;
}

void luge_images_hold(void (*work)(uint64_t unloads, void *context), void *context)
{
	struct hold hold = { work, context };

	dl_iterate_phdr(run_held, &hold);
}

struct walk {
	void (*visit)(const struct luge_image *image, void *context);
	void *context;
	struct luge_image_mark since;
	struct luge_image_mark reached;
};

static void add_segment(struct luge_image *image, const Elf64_Phdr *segment, size_t *code_count)
{
	const uintptr_t start = image->bias + segment->p_vaddr;
	const uintptr_t end = start + segment->p_memsz;

	if (segment->p_type == PT_NOTE)
		image->fingerprint =
			luge_hash_bytes(image->fingerprint, (const void *)start, end - start);
	if (segment->p_type != PT_LOAD)
		return;
	if (start < image->span.start)
		image->span.start = start;
	if (end > image->span.end)
		image->span.end = end;
	if (segment->p_flags == (PF_R | PF_X) && *code_count < LUGE_IMAGE_CODE_RANGES)
		image->code[(*code_count)++] = (struct luge_range){ start, end };
}

static void visit_image(const struct dl_phdr_info *info, const struct walk *walk)
{
	struct luge_image image = {
		.name = info->dlpi_name ? info->dlpi_name : "",
		.headers = info->dlpi_phdr,
		.header_count = info->dlpi_phnum,
		.bias = info->dlpi_addr,
		.span = { UINTPTR_MAX, 0 },
		.is_program = !walk->reached.count,
	};
	size_t code_count = 0;

	image.fingerprint = luge_hash_bytes(luge_hash_bytes(1, image.name, strlen(image.name)),
					    image.headers, image.header_count * sizeof(Elf64_Phdr));
	for (size_t i = 0; i < image.header_count; i++)
		add_segment(&image, &info->dlpi_phdr[i], &code_count);
	image.needs_file = !luge_range_holds(image.span, (uintptr_t)visit_image);
	if (image.span.start != getauxval(AT_SYSINFO_EHDR))
		walk->visit(&image, walk->context);
}

/* New images join the end of the list, and each unload moves them up by one place at most. */
static int visit_if_new(struct dl_phdr_info *info, size_t size, void *context)
{
	struct walk *walk = context;

	(void)size;
	if (!walk->since.count ||
	    walk->reached.count + (info->dlpi_subs - walk->since.unloads) >= walk->since.count)
		visit_image(info, walk);
	walk->reached.unloads = info->dlpi_subs;
	walk->reached.count++;
	walk->reached.is_exact = walk->reached.count == info->dlpi_adds - info->dlpi_subs;
	return 0;
}

void luge_images_each_since(struct luge_image_mark *mark,
			    void (*visit)(const struct luge_image *image, void *context),
			    void *context)
{
	struct walk walk = { .visit = visit, .context = context, .since = *mark };

	dl_iterate_phdr(visit_if_new, &walk);
	/* glibc's count of unloads means nothing once dlmopen has made other namespaces. */
	if (mark->count && walk.reached.unloads != mark->unloads &&
	    !(mark->is_exact && walk.reached.is_exact)) {
		walk = (struct walk){ .visit = visit, .context = context };
		dl_iterate_phdr(visit_if_new, &walk);
	}
	*mark = walk.reached;
}

void luge_images_each(void (*visit)(const struct luge_image *image, void *context), void *context)
{
	luge_images_each_since(&(struct luge_image_mark){ 0 }, visit, context);
}

struct luge_span luge_image_sled_map(const struct luge_image *image)
{
	const uintptr_t start = (uintptr_t)own_map_start;

	if (!luge_range_holds(image->span, start))
		return (struct luge_span){ 0 };
	return (struct luge_span){ own_map_start, (uintptr_t)own_map_end - start };
}
