#include "cli/attach/linux/proc.h"

#include "cli/core/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 96 };

static const char *path_of(char path[PATH_SIZE], pid_t id, const char *name)
{
	snprintf(path, PATH_SIZE, "/proc/%d/%s", (int)id, name);
	return path;
}

int proc_open(pid_t id, const char *name, int flags)
{
	char path[PATH_SIZE];

	return open(path_of(path, id, name), flags | O_CLOEXEC);
}

const char *proc_status(pid_t id, const char *field)
{
	static char *line;
	static size_t capacity;
	char path[PATH_SIZE];
	const size_t size = strlen(field);
	const char *value = NULL;
	FILE *status = fopen(path_of(path, id, "status"), "re");

	if (!status)
		return "";
	while (!value && getline(&line, &capacity, status) > 0) {
		if (strncmp(line, field, size) != 0 || line[size] != ':')
			continue;
		*strchrnul(line, '\n') = '\0';
		value = line + size + 1;
		while (*value == ' ' || *value == '\t')
			value++;
	}
	fclose(status);
	return value ? value : "";
}

long proc_status_number(pid_t id, const char *field)
{
	return strtol(proc_status(id, field), NULL, 10);
}

uint64_t proc_status_bits(pid_t id, const char *field)
{
	return strtoull(proc_status(id, field), NULL, 16);
}

bool proc_has_ended(pid_t id)
{
	const char state = *proc_status(id, "State");

	return !state || state == 'Z' || state == 'X';
}

pid_t proc_inner_id(pid_t id)
{
	const char *innermost = strrchr(proc_status(id, "NSpid"), '\t');

	return innermost ? (pid_t)strtol(innermost, NULL, 10) : id;
}

bool proc_shares_namespace(pid_t id, const char *kind)
{
	char path[PATH_SIZE];
	struct stat own;
	struct stat other;

	snprintf(path, sizeof path, "/proc/self/ns/%s", kind);
	if (stat(path, &own))
		return true; /* the kernel has no namespaces of that kind */
	snprintf(path, sizeof path, "/proc/%d/ns/%s", (int)id, kind);
	return !stat(path, &other) && own.st_ino == other.st_ino;
}

void proc_list_threads(pid_t pid, struct thread_ids *threads)
{
	char path[PATH_SIZE];
	DIR *folder = opendir(path_of(path, pid, "task"));

	threads->count = 0;
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (*entry->d_name == '.')
			continue;
		threads->items = reserve(threads->items, &threads->capacity, threads->count + 1,
					 sizeof *threads->items);
		threads->items[threads->count++] = (pid_t)strtol(entry->d_name, NULL, 10);
	}
	closedir(folder);
}

pid_t proc_living_thread(pid_t pid)
{
	struct thread_ids threads = { 0 };
	pid_t found = 0;

	proc_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count && !found; i++)
		found = proc_has_ended(threads.items[i]) ? 0 : threads.items[i];
	free(threads.items);
	return found;
}

/* A line is "START-END rwxp OFFSET DEVICE INODE NAME". */
static struct mapping parse_mapping(char *line)
{
	struct mapping mapping = { .is_main_stack =
					   !strchr(line, '/') && strstr(line, " [stack]") };

	mapping.range.start = strtoull(line, &line, 16);
	mapping.range.end = strtoull(line + 1, &line, 16);
	mapping.offset = strtoull(line + strlen(" rwxp"), NULL, 16);
	return mapping;
}

void proc_list_mappings(pid_t id, struct mappings *mappings)
{
	char path[PATH_SIZE];
	char *line = NULL;
	size_t capacity = 0;
	FILE *maps = fopen(path_of(path, id, "maps"), "re");

	mappings->count = 0;
	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		mappings->items = reserve(mappings->items, &mappings->capacity, mappings->count + 1,
					  sizeof *mappings->items);
		mappings->items[mappings->count++] = parse_mapping(line);
	}
	free(line);
	fclose(maps);
}

const struct mapping *mapping_at(const struct mappings *mappings, uint64_t address)
{
	for (size_t i = 0; i < mappings->count; i++)
		if (luge_range_holds(mappings->items[i].range, address))
			return &mappings->items[i];
	return NULL;
}

bool memory_read(int memory, uint64_t address, void *bytes, size_t size)
{
	return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool memory_write(int memory, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

void memory_read_text(int memory, uint64_t address, char *text, size_t room)
{
	const ssize_t got = pread(memory, text, room - 1, (off_t)address);

	text[got > 0 ? got : 0] = '\0';
}
