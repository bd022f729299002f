/* Finds the file behind a loaded image: its section headers and symbols are not in memory. */
#include "patcher/image/image_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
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

/* The kernel knows the full path, whichever folder was current when the image was loaded. */
static bool mapped_path(uintptr_t address, char path[PATH_MAX])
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

bool luge_image_file_open(const struct luge_image *image, struct luge_image_file *file)
{
	const char *name = image->is_program ? (const char *)getauxval(AT_EXECFN) : image->name;

	snprintf(file->path, sizeof file->path, "%s", name ? name : "");
	if (image->is_program) {
		const ssize_t size = readlink("/proc/self/exe", file->path, sizeof file->path - 1);

		if (size > 0)
			file->path[size] = '\0';
		if (luge_image_file_try(image, "/proc/self/exe", file))
			return true;
	}
	if (file->path[0] == '/' && luge_image_file_try(image, file->path, file))
		return true;
	if (mapped_path(image->span.start, file->path) &&
	    luge_image_file_try(image, file->path, file))
		return true;
	return name && luge_image_file_try(image, name, file);
}
