/* Finds the file behind a loaded image: its section headers and symbols are not in memory. */
#include "patcher/image/image_file.h"

#include "common/same_file.h"
#include "patcher/image/linux/mapping.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool luge_image_is_from(const struct luge_image *image, const struct luge_binary *binary)
{
	const Elf64_Ehdr *header = (const void *)binary->bytes;
	const Elf64_Phdr *segments = image->headers;
	const size_t size = image->header_count * sizeof *segments;

	if (binary->format != LUGE_BINARY_ELF || header->e_phoff > binary->size ||
	    size > binary->size - header->e_phoff ||
	    memcmp(binary->bytes + header->e_phoff, segments, size) != 0)
		return false;
	for (size_t i = 0; i < image->header_count; i++) {
		const Elf64_Phdr *note = &segments[i];
		const uint8_t *stored = luge_binary_at(binary, note->p_vaddr, note->p_filesz);

		if (note->p_type == PT_NOTE && stored &&
		    memcmp(stored, (const void *)(image->bias + note->p_vaddr), note->p_filesz) !=
			    0)
			return false;
	}
	return true;
}

struct luge_span luge_image_file_shrink(const struct luge_image_file *file)
{
	if (!luge_mapping_can_come_from(file->image))
		return luge_mapping_keep_first_page(file->mapping);
	munmap((void *)file->mapping.bytes, file->mapping.size);
	return (struct luge_span){ 0 };
}

/* With no build id, a later build can have the same headers as the one that is loaded. */
static bool try_loader_name(const struct luge_image *image, const char *name,
			    const struct luge_kept_file *kept, struct luge_image_file *file)
{
	if (*name != '/' || !luge_image_file_try(image, name, file))
		return false;
	if (file->binary.build_id || file->identity == kept->identity ||
	    !luge_mapping_path(image, file->path) || paths_lead_to_same_file(name, file->path)) {
		snprintf(file->path, sizeof file->path, "%s", name);
		return true;
	}
	luge_image_file_close(file);
	return false;
}

/* Returns whether the kernel's mark was there. */
static bool strip_deleted(char *path)
{
	static const char mark[] = " (deleted)";
	const size_t size = strlen(path);

	if (size < sizeof mark || strcmp(path + size - strlen(mark), mark) != 0)
		return false;
	path[size - strlen(mark)] = '\0';
	return true;
}

static bool try_program(const struct luge_image *image, struct luge_image_file *file)
{
	const ssize_t size = readlink("/proc/self/exe", file->path, sizeof file->path - 1);

	if (size > 0)
		file->path[size] = '\0';
	strip_deleted(file->path);
	return luge_image_file_try(image, "/proc/self/exe", file);
}

/* An image that the kernel has no path for may be no mapping of a file, as when it was unpacked. */
static bool try_mappings(const struct luge_image *image, bool has_path, struct luge_kept_file *kept,
			 struct luge_image_file *file)
{
	file->keeper = kept->part.size ? kept : NULL;
	file->identity = kept->identity;
	if (kept->part.size)
		file->mapping = luge_mapping_grow(&kept->part, kept->size);
	else if (has_path && luge_mapping_can_come_from(image))
		file->mapping = luge_mapping_from_image(image);
	else
		return false;
	return file->mapping.size && luge_image_file_check(image, file);
}

bool luge_image_file_open(const struct luge_image *image, struct luge_kept_file *kept,
			  struct luge_image_file *file)
{
	const char *name = luge_image_loaded_as(image);

	snprintf(file->path, sizeof file->path, "%s", name ? name : "");
	if ((image->is_program && try_program(image, file)) ||
	    (name && try_loader_name(image, name, kept, file)))
		return true;

	const bool has_path = luge_mapping_path(image, file->path);

	if (has_path && luge_image_file_try(image, file->path, file))
		return true;

	const bool is_deleted = has_path && strip_deleted(file->path);

	return try_mappings(image, has_path, kept, file) ||
	       (name && !is_deleted && luge_image_file_try(image, name, file));
}
