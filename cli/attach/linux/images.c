#include "cli/attach/linux/images.h"

#include "cli/attach/linux/tracer.h"
#include "cli/core/memory.h"
#include "common/attach.h"
#include "reader/base/order.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_TAGS = 1024, MOST_IMAGES = 1 << 16, MOST_SYMBOLS = 1 << 22 };
enum { NOTES_ROOM = 4096, MOST_TRIES = 1000, RETRY_US = 1000 };

static void read_notes(int memory, struct image *image, const Elf64_Phdr *segment)
{
	const uint64_t start = image->bias + segment->p_vaddr;
	const size_t size = least(segment->p_memsz, NOTES_ROOM);
	const size_t padding = segment->p_align == 8 ? 7 : 3;
	uint8_t notes[NOTES_ROOM];
	Elf64_Nhdr note;
	int32_t distance;

	if (!memory_read(memory, start, notes, size))
		return;
	for (size_t at = 0; at + sizeof note <= size;) {
		memcpy(&note, notes + at, sizeof note);

		const size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;

		if (content + sizeof distance <= size && note.n_namesz == sizeof "luge" &&
		    !memcmp(notes + at + sizeof note, "luge", sizeof "luge")) {
			memcpy(&distance, notes + content, sizeof distance);
			image->has_runtime |= note.n_type == LUGE_NOTE_RUNTIME;
			if (note.n_type == LUGE_NOTE_ATTACH)
				image->attach_function = start + content + (uint64_t)distance;
		}
		at = (content + note.n_descsz + padding) & ~padding;
	}
}

static void read_dynamic(int memory, struct image *image, const Elf64_Phdr *segment)
{
	Elf64_Dyn tags[MOST_TAGS];
	const size_t size = least(segment->p_memsz, sizeof tags);
	uint64_t names_size = 0;

	if (!memory_read(memory, image->bias + segment->p_vaddr, tags, size))
		return;
	for (size_t i = 0; i < size / sizeof *tags && tags[i].d_tag; i++) {
		const uint64_t value = tags[i].d_un.d_val;
		/* glibc adds the bias to these entries, and musl does not. */
		const uint64_t address = value < image->bias ? value + image->bias : value;

		if (tags[i].d_tag == DT_SYMTAB)
			image->symbols = address;
		else if (tags[i].d_tag == DT_STRTAB)
			image->names.start = address;
		else if (tags[i].d_tag == DT_STRSZ)
			names_size = value;
		else if (tags[i].d_tag == DT_VERSYM)
			image->versions = address;
		else if (tags[i].d_tag == DT_GNU_HASH)
			image->gnu_hash = address;
		else if (tags[i].d_tag == DT_HASH)
			image->hash = address;
		else if (tags[i].d_tag == DT_DEBUG)
			image->debug_record = value;
	}
	image->names.end = image->names.start + names_size;
}

static void add_segment(struct image *image, const Elf64_Phdr *segment)
{
	const uint64_t page = (uint64_t)getpagesize();
	const uint64_t start = image->bias + segment->p_vaddr;
	const uint64_t end = start + segment->p_memsz;

	if (!image->span.end)
		image->span.start = start;
	image->span.end = end;
	if ((start & -page) < image->spare_code.end)
		image->spare_code = (struct luge_range){ 0 }; /* this segment has taken that page */
	if (segment->p_flags & PF_X)
		image->spare_code = (struct luge_range){ end, (end + page - 1) & -page };
}

/* `inside` is an address in the image. Its headers begin the nearest mapping at or below that which
 * is of the start of a file. */
static bool read_image(int memory, const struct mappings *mappings, uint64_t inside,
		       struct image *image)
{
	const struct mapping *first = mapping_at(mappings, inside);
	Elf64_Phdr segments[MOST_SEGMENTS];
	Elf64_Ehdr header;

	*image = (struct image){ 0 };
	if (!first)
		return false;
	while (first->offset || !memory_read(memory, first->range.start, &header, sizeof header) ||
	       memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		if (first-- == mappings->items)
			return false;
	if (header.e_phnum > MOST_SEGMENTS ||
	    !memory_read(memory, first->range.start + header.e_phoff, segments,
			 header.e_phnum * sizeof *segments))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD && !image->span.end)
			image->bias =
				first->range.start + segments[i].p_offset - segments[i].p_vaddr;
		if (segments[i].p_type == PT_LOAD)
			add_segment(image, &segments[i]);
	}
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_DYNAMIC)
			read_dynamic(memory, image, &segments[i]);
		else if (segments[i].p_type == PT_NOTE)
			read_notes(memory, image, &segments[i]);
	}
	return luge_range_holds(image->span, inside);
}

/* lld lets segments share a page of the file, so several mappings can be of its start. The bias
 * that the dynamic linker gives then tells which is the first. */
static bool read_listed_image(int memory, const struct mappings *mappings,
			      const struct link_map *entry, struct image *image)
{
	const uint64_t dynamic = (uintptr_t)entry->l_ld;

	if (read_image(memory, mappings, entry->l_addr, image) && image->bias == entry->l_addr &&
	    luge_range_holds(image->span, dynamic))
		return true;
	for (const struct mapping *each = mapping_at(mappings, dynamic);
	     each && each >= mappings->items && each->range.start >= entry->l_addr; each--)
		if (read_image(memory, mappings, each->range.start, image) &&
		    image->bias == entry->l_addr && luge_range_holds(image->span, dynamic))
			return true;
	return false;
}

static uint64_t auxiliary_value(pid_t id, uint64_t type)
{
	const int fd = proc_open(id, "auxv", O_RDONLY);
	Elf64_auxv_t entry = { 0 };

	if (fd < 0)
		return 0;
	while (read(fd, &entry, sizeof entry) == sizeof entry && entry.a_type != type)
		continue;
	close(fd);
	return entry.a_type == type ? entry.a_un.a_val : 0;
}

/* The process goes on meanwhile, so an entry can be freed under us. Its link back then shows it. */
static bool follow_list(struct images *images, const struct mappings *mappings, uint64_t record)
{
	struct r_debug debug;
	struct link_map entry;
	const struct link_map *previous = NULL;

	images->count = 0;
	if (!memory_read(images->memory, record, &debug, sizeof debug))
		return false;
	for (const struct link_map *at = debug.r_map; at; previous = at, at = entry.l_next) {
		if (!memory_read(images->memory, (uintptr_t)at, &entry, sizeof entry) ||
		    entry.l_prev != previous || images->count == MOST_IMAGES)
			return false;
		images->items = reserve(images->items, &images->capacity, images->count + 1,
					sizeof *images->items);
		images->count += read_listed_image(images->memory, mappings, &entry,
						   &images->items[images->count]);
	}
	/* While a program starts, the C library may be missing still. */
	return images->count &&
	       (debug.r_state == RT_CONSISTENT || images_owner(images, "__libc_start_main"));
}

static void check_word_size(pid_t id)
{
	const int fd = proc_open(id, "exe", O_RDONLY);
	unsigned char identity[EI_NIDENT];

	if (fd < 0)
		return;
	if (read(fd, identity, sizeof identity) == sizeof identity &&
	    identity[EI_CLASS] == ELFCLASS32)
		tracer_fail(
			"it is a 32-bit program, which luge does not trace: use a 64-bit build");
	close(fd);
}

/* A program that was run as "ld.so PROGRAM" has the dynamic linker in its place. */
static uint64_t find_debug_record(const struct images *images, const struct mappings *mappings,
				  pid_t id)
{
	struct image program;

	if (!read_image(images->memory, mappings, auxiliary_value(id, AT_PHDR), &program))
		return 0;
	if (auxiliary_value(id, AT_BASE))
		return program.debug_record;

	uint64_t record = image_find(images, &program, "_r_debug").start;
	const uint64_t musls_pointer = image_find(images, &program, "_dl_debug_addr").start;

	if (!record && !musls_pointer)
		tracer_fail("it is a static program, which cannot load a library: link it "
			    "dynamically, " OR_USE_CONTROL);
	if (!record)
		memory_read(images->memory, musls_pointer, &record, sizeof record);
	return record;
}

void images_list(struct images *images, pid_t pid)
{
	struct mappings mappings = { 0 };

	check_word_size(proc_living_thread(pid));
	for (int tries = 0;; tries++) {
		const pid_t id = proc_living_thread(pid);

		if (!id)
			tracer_fail("it has ended");
		proc_list_mappings(id, &mappings);
		if (follow_list(images, &mappings, find_debug_record(images, &mappings, id)))
			break;
		if (tries == MOST_TRIES)
			tracer_fail("the list of its libraries cannot be read, as when it has just "
				    "called exec: try again, " OR_USE_CONTROL);
		usleep(RETRY_US);
	}
	free(mappings.items);
}

/* Only the version that a program of today is bound to counts. */
static struct luge_range definition_at(int memory, const struct image *image, uint64_t index,
				       const char *name)
{
	enum { HIDDEN_VERSION = 0x8000 };
	Elf64_Half version = 0;
	Elf64_Sym symbol;
	char found[64];

	if (!memory_read(memory, image->symbols + index * sizeof symbol, &symbol, sizeof symbol) ||
	    symbol.st_shndx == SHN_UNDEF)
		return (struct luge_range){ 0 };
	memory_read_text(memory, image->names.start + symbol.st_name, found, sizeof found);
	if (image->versions)
		memory_read(memory, image->versions + index * sizeof version, &version,
			    sizeof version);
	if (strcmp(found, name) != 0 || version & HIDDEN_VERSION)
		return (struct luge_range){ 0 };
	return (struct luge_range){ image->bias + symbol.st_value,
				    image->bias + symbol.st_value + symbol.st_size };
}

/* 0 if it cannot be read. */
static uint32_t word_at(int memory, uint64_t table, uint64_t index)
{
	uint32_t word;

	return memory_read(memory, table + index * sizeof word, &word, sizeof word) ? word : 0;
}

/* The table has a word for each symbol from the first that it covers, odd at the end of a bucket.
 */
static struct luge_range find_by_gnu_hash(int memory, const struct image *image, const char *name)
{
	struct {
		uint32_t buckets, first_covered, filter_words, filter_shift;
	} table;
	struct luge_range found = { 0 };
	uint32_t hash = 5381;

	if (!memory_read(memory, image->gnu_hash, &table, sizeof table) || !table.buckets)
		return found;
	for (size_t i = 0; name[i]; i++)
		hash += (hash << 5) + (uint8_t)name[i];

	const uint64_t buckets = image->gnu_hash + sizeof table + table.filter_words * 8ULL;

	for (uint64_t index = word_at(memory, buckets, hash % table.buckets); index; index++) {
		const uint32_t word =
			word_at(memory, buckets, table.buckets + index - table.first_covered);

		if ((word | 1) == (hash | 1))
			found = definition_at(memory, image, index, name);
		if (found.start || word & 1 || !word)
			break;
	}
	return found;
}

struct luge_range image_find(const struct images *images, const struct image *image,
			     const char *name)
{
	if (image->gnu_hash)
		return find_by_gnu_hash(images->memory, image, name);

	/* The older table's second word is the number of symbols. */
	const uint32_t count = word_at(images->memory, image->hash, 1);
	struct luge_range found = { 0 };

	for (uint32_t index = 1; index < count && index < MOST_SYMBOLS && !found.start; index++)
		found = definition_at(images->memory, image, index, name);
	return found;
}

const struct image *images_owner(const struct images *images, const char *name)
{
	for (size_t i = 0; i < images->count; i++)
		if (image_find(images, &images->items[i], name).start)
			return &images->items[i];
	return NULL;
}

struct luge_range images_find(const struct images *images, const char *name)
{
	const struct image *owner = images_owner(images, name);

	return owner ? image_find(images, owner, name) : (struct luge_range){ 0 };
}
