#include "image.h"
#include "cpu.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct header {
	uint32_t magic, cpu, cpu_variant, type, command_count, commands_size, flags, reserved;
};

struct symbol {
	uint32_t name;
	uint8_t type, section;
	uint16_t description;
	uint64_t address;
};

/* Without their top bit. */
enum {
	LC_SYMTAB = 0x2,
	LC_LOAD_DYLIB = 0xc,
	LC_SEGMENT_64 = 0x19,
	LC_RPATH = 0x1c,
	LC_DYLD_INFO = 0x22,
	LC_MAIN = 0x28,
	LC_DYLD_CHAINED_FIXUPS = 0x34,
};

enum {
	S_MOD_INIT_FUNC_POINTERS = 0x9,
	S_THREAD_LOCAL_REGULAR = 0x11,
	S_THREAD_LOCAL_ZEROFILL = 0x12,
	S_THREAD_LOCAL_VARIABLES = 0x13,
};

enum { EXPORTED_FROM_A_SECTION = 0x0f, VARIANT_ARM64E = 2 };

/* A universal file lists its parts in five big-endian words each: CPU, variant, offset and so on.
 */
static void choose_part(struct image *image)
{
	const uint32_t *words = (const void *)image->file.start;

	if (ntohl(words[0]) != 0xcafebabe)
		return;
	for (const uint32_t *part = words + 2; part < words + 2 + 5UL * ntohl(words[1]);
	     part += 5) {
		if (ntohl(part[0]) == cpu_macho_type && (ntohl(part[1]) & 0xff) != VARIANT_ARM64E) {
			image->file.start += ntohl(part[2]);
			image->file.size = ntohl(part[3]);
			return;
		}
	}
}

static void read_file(struct image *image)
{
	const int fd = open(image->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("cannot open %s", image->path);
	image->file.size = (size_t)lseek(fd, 0, SEEK_END);
	image->file.start = mmap(NULL, image->file.size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (image->file.start == MAP_FAILED)
		die("cannot map %s", image->path);
	choose_part(image);

	const struct header *header = (const void *)image->file.start;

	if (header->magic != 0xfeedfacf || header->cpu != cpu_macho_type)
		die("%s is not a Mach-O file for this CPU", image->path);
}

static struct stretch in_file(const struct image *image, const uint32_t *offset_and_size)
{
	return (struct stretch){ image->file.start + offset_and_size[0], offset_and_size[1] };
}

/* `words` begins with the command's type and size. */
static void read_command(struct image *image, const uint32_t *words)
{
	switch (words[0] & INT32_MAX) {
	case LC_SEGMENT_64:
		if (image->segment_count == MOST_SEGMENTS)
			die("too many segments");
		image->segments[image->segment_count++] = (const void *)words;
		break;
	case LC_LOAD_DYLIB:
		if (image->library_count == MOST_LIBRARIES)
			die("too many libraries");
		image->library_names[image->library_count++] = (const char *)words + words[2];
		break;
	case LC_RPATH:
		image->run_path = (const char *)words + words[2];
		break;
	case LC_SYMTAB:
		image->symbols = (const void *)(image->file.start + words[2]);
		image->symbol_count = words[3];
		image->strings = (const char *)image->file.start + words[4];
		break;
	case LC_DYLD_INFO:
		image->rebases = in_file(image, words + 2);
		image->binds = in_file(image, words + 4);
		image->lazy_binds = in_file(image, words + 8);
		break;
	case LC_MAIN:
		image->entry = image->memory.start + words[2];
		break;
	case LC_DYLD_CHAINED_FIXUPS:
		die("%s has chained fix-ups: link it for macOS 12", image->path);
	default:
		break;
	}
}

static void note_section(struct image *image, const struct section *section)
{
	const struct stretch place = { (uint8_t *)(image->slide + section->address),
				       section->size };
	struct stretch *template = &image->thread_template;
	const uint8_t type = (uint8_t)section->flags;

	if (!strncmp(section->name, "__text", sizeof section->name))
		cpu_adapt_code(place.start, place.size);
	if (type == S_MOD_INIT_FUNC_POINTERS)
		image->initialisers = place;
	if (type == S_THREAD_LOCAL_VARIABLES)
		image->thread_variables = place;
	if (type == S_THREAD_LOCAL_REGULAR || type == S_THREAD_LOCAL_ZEROFILL) {
		template->start = template->start ? template->start : place.start;
		template->size = (size_t)(place.start - template->start) + place.size;
	}
}

/* The segments are in order, and only __PAGEZERO, which is left out, has no protection. */
static void map_segments(struct image *image)
{
	if (image->segment_count < 2)
		die("too few segments");

	const size_t first = image->segments[0]->protection ? 0 : 1;
	const struct segment *last = image->segments[image->segment_count - 1];

	image->slide = (uintptr_t)image->memory.start - image->segments[first]->address;
	image->memory.size = last->address + last->size - image->segments[first]->address;
	if (mmap(image->memory.start, image->memory.size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != image->memory.start)
		die("there is no room for %s", image->path);
	for (size_t i = first; i < image->segment_count; i++) {
		const struct segment *segment = image->segments[i];
		const struct section *sections = (const void *)(segment + 1);

		memcpy((void *)(image->slide + segment->address),
		       image->file.start + segment->offset, segment->file_size);
		for (uint32_t j = 0; j < segment->section_count; j++)
			note_section(image, &sections[j]);
	}
}

void image_map(struct image *image, uintptr_t place)
{
	read_file(image);
	image->memory.start = (uint8_t *)place;

	const struct header *header = (const void *)image->file.start;
	const uint32_t *command = (const void *)(header + 1);

	for (uint32_t i = 0; i < header->command_count; i++) {
		read_command(image, command);
		command = (const void *)((const char *)command + command[1]);
	}
	map_segments(image);
}

void image_protect(const struct image *image)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct segment *segment = image->segments[i];

		if (segment->protection && mprotect((void *)(image->slide + segment->address),
						    segment->size, segment->protection))
			die("cannot protect %.16s", segment->name);
	}
}

void image_unmap(const struct image *image)
{
	munmap(image->memory.start, image->memory.size);
	munmap(image->file.start, image->file.size);
}

void *image_export(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->symbol_count; i++) {
		const struct symbol *symbol = &image->symbols[i];

		if (symbol->type == EXPORTED_FROM_A_SECTION &&
		    !strcmp(image->strings + symbol->name, name))
			return (void *)(image->slide + symbol->address);
	}
	return NULL;
}
