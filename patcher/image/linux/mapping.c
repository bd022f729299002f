#include "patcher/image/linux/mapping.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* MADV_POPULATE_READ and MREMAP_DONTUNMAP, which older headers lack. */
enum { POPULATE_READ = 22, DONT_UNMAP = 4 };

static uintptr_t page_down(uintptr_t address)
{
	return address & -(uintptr_t)getpagesize();
}

static uintptr_t page_up(uintptr_t address)
{
	return page_down(address + (uintptr_t)getpagesize() - 1);
}

static Elf64_Phdr first_segment(const struct luge_image *image)
{
	const Elf64_Phdr *segments = image->headers;

	for (size_t i = 0; i < image->header_count; i++)
		if (segments[i].p_type == PT_LOAD)
			return segments[i];
	return (Elf64_Phdr){ 0 };
}

/* Takes the path out of a line of /proc/self/maps, if that is the line for `address`. */
static bool path_in_line(const char *line, uintptr_t address, char path[PATH_MAX])
{
	char *rest;
	const uintptr_t start = strtoul(line, &rest, 16);
	const char *name = strchr(rest, '/');

	if (!name || address < start || address >= strtoul(rest + 1, NULL, 16))
		return false;
	snprintf(path, PATH_MAX, "%s", name);
	return true;
}

static bool path_in_list(uintptr_t address, char path[PATH_MAX])
{
	const int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	char text[PATH_MAX + 256];
	size_t held = 0;
	ssize_t got = 0;
	bool found = false;

	while (fd >= 0 && !found && (got = read(fd, text + held, sizeof text - held)) > 0) {
		char *line = text;
		char *end;

		held += (size_t)got;
		while (!found && (end = memchr(line, '\n', held - (size_t)(line - text)))) {
			*end = '\0';
			found = path_in_line(line, address, path);
			line = end + 1;
		}
		held -= (size_t)(line - text);
		memmove(text, line, held);
	}
	if (fd >= 0)
		close(fd);
	return found;
}

const char *luge_image_loaded_as(const struct luge_image *image)
{
	return image->is_program ? (const char *)getauxval(AT_EXECFN) : image->name;
}

/* The link is named for the mapping's exact range, which can have been split or joined. Reading the
 * whole list always works, but takes longer with each library. */
bool luge_mapping_path(const struct luge_image *image, char path[PATH_MAX])
{
	const uintptr_t start = image->span.start;
	char range[64];

	snprintf(range, sizeof range, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR,
		 page_down(start), page_up(start + first_segment(image).p_filesz));

	/* NOLINTNEXTLINE(readability-suspicious-call-argument): the path is what it reads */
	const ssize_t size = readlink(range, path, PATH_MAX - 1);

	if (size <= 0)
		return path_in_list(start, path);
	path[size] = '\0'; /* NOLINT(clang-analyzer-security.ArrayBound): readlink left room */
	return true;
}

/* A page beyond the end of the file fails here with EFAULT, where a load would raise SIGBUS. */
static bool is_beyond_file(const uint8_t *byte)
{
	return madvise((void *)page_down((uintptr_t)byte), 1, POPULATE_READ) && errno == EFAULT;
}

struct luge_span luge_mapping_grow(struct luge_span *part, size_t size)
{
	const size_t held = page_up(part->size);

	if (size <= held)
		return (struct luge_span){ part->bytes, size };
	/* After mlockall(), growing would read and lock the whole file. */
	munlock(part->bytes, held);

	uint8_t *bytes = mremap((void *)part->bytes, held, page_up(size), MREMAP_MAYMOVE);

	if (bytes == MAP_FAILED)
		return (struct luge_span){ 0 };
	part->bytes = bytes;
	if (!is_beyond_file(bytes + size - 1))
		return (struct luge_span){ bytes, size };
	munmap(bytes + held, size - held);
	return (struct luge_span){ 0 };
}

/* Programs that symbolise their own stacks take a file's first line in /proc/self/maps for its
 * base. So the page goes above the main stack, where a randomised layout leaves room and no library
 * lies. The address is only a wish, so nothing that is mapped can be replaced. */
struct luge_span luge_mapping_keep_first_page(struct luge_span mapping)
{
	enum { PLACES = 4096 };
	static size_t turn;
	const size_t page = (size_t)getpagesize();
	const uintptr_t stack_top = page_up(getauxval(AT_EXECFN) + PATH_MAX);
	void *first = (void *)mapping.bytes;

	if (mapping.size > page)
		munmap((char *)first + page, mapping.size - page);

	void *place = mmap((void *)(stack_top + turn++ % PLACES * page), page,
			   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (place == MAP_FAILED)
		return (struct luge_span){ first, page };
	if (place > first &&
	    mremap(first, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place)
		return (struct luge_span){ place, page };
	munmap(place, page);
	return (struct luge_span){ first, page };
}

/* On failure all of it is unmapped. */
static bool grow_in_place(struct luge_span *mapping, size_t size)
{
	const bool is_done = size <= mapping->size || luge_mapping_grow(mapping, size).size;

	if (!is_done)
		munmap((void *)mapping->bytes, mapping->size);
	else if (size > mapping->size)
		mapping->size = size;
	return is_done;
}

/* The section headers usually end the file, but patchelf puts sections after them. */
static size_t end_of_sections(const uint8_t *file, const Elf64_Ehdr *header)
{
	size_t end = 0;

	for (size_t i = 0; i < header->e_shnum; i++) {
		Elf64_Shdr section;

		memcpy(&section, file + header->e_shoff + i * sizeof section, sizeof section);
		if (section.sh_type != SHT_NOBITS && section.sh_offset + section.sh_size > end)
			end = section.sh_offset + section.sh_size;
	}
	return end;
}

/* Older kernels refuse the advice itself, and qemu-user takes any. */
static bool can_probe_pages(void)
{
	return madvise(NULL, 1, POPULATE_READ) && errno == ENOMEM;
}

bool luge_mapping_can_come_from(const struct luge_image *image)
{
	const Elf64_Phdr first = first_segment(image);

	return !first.p_offset && first.p_flags == PF_R && can_probe_pages();
}

/* DONT_UNMAP moves the page to a new mapping of the same file and leaves the old one, which reads
 * it from the file again. Only code and writable data can differ from the file, and would lose by
 * it. */
struct luge_span luge_mapping_from_image(const struct luge_image *image)
{
	const size_t page = (size_t)getpagesize();
	const Elf64_Ehdr header = *(const Elf64_Ehdr *)image->span.start;
	const size_t table_end = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
	struct luge_span file = { mremap((void *)image->span.start, page, page,
					 MREMAP_MAYMOVE | DONT_UNMAP, NULL),
				  page };

	if (file.bytes == MAP_FAILED || !grow_in_place(&file, table_end) ||
	    (table_end >= header.e_shoff &&
	     !grow_in_place(&file, end_of_sections(file.bytes, &header))))
		return (struct luge_span){ 0 };
	return file;
}
