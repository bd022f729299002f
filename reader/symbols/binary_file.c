#include "reader/symbols/binary_file.h"

#include "patcher/binary/coalesced.h"
#include "reader/symbols/gnu_debug.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *map_file(int fd, struct luge_span *mapping)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? strerror(EISDIR) : "not a regular file";
	if (!status.st_size)
		return "the file is empty";

	const void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return strerror(errno);
	*mapping = (struct luge_span){ bytes, status.st_size };
	return NULL;
}

static void add_function(const struct luge_symbol *symbol, void *context)
{
	struct binary_file *file = context;

	if (file->function_count == file->capacity) {
		const size_t capacity = file->capacity ? 2 * file->capacity : 64;
		struct luge_symbol *grown = realloc(file->functions, capacity * sizeof *grown);

		if (!grown) {
			file->lacks_memory = true;
			return;
		}
		file->functions = grown;
		file->capacity = capacity;
	}
	file->functions[file->function_count++] = *symbol;
}

static int by_address(const void *left, const void *right)
{
	const struct luge_symbol *a = left;
	const struct luge_symbol *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static int by_address_global_first(const void *left, const void *right)
{
	const struct luge_symbol *a = left;
	const struct luge_symbol *b = right;

	if (a->address != b->address)
		return by_address(a, b);
	if (a->is_global != b->is_global)
		return b->is_global - a->is_global;
	return (a->name > b->name) - (a->name < b->name);
}

static void index_functions(struct binary_file *file)
{
	size_t kept = 1;

	if (file->lacks_memory)
		file->function_count = 0;
	if (!file->function_count)
		return;
	qsort(file->functions, file->function_count, sizeof *file->functions,
	      by_address_global_first);
	for (size_t i = 1; i < file->function_count; i++)
		if (file->functions[i].address != file->functions[kept - 1].address)
			file->functions[kept++] = file->functions[i];
	file->function_count = kept;
}

static const uint8_t *code_at(const void *binary, uint64_t address, size_t size)
{
	return luge_binary_at(binary, address, size);
}

/* As the runtime does, so that both give a function the same number. */
static void drop_coalesced_copies(struct binary_file *file)
{
	struct luge_sled_map *map = &file->binary.sleds;
	const struct luge_code_source code = { file->binary.cpu, code_at, &file->binary };

	if (file->binary.format != LUGE_BINARY_MACHO || !map->count)
		return;
	file->sled_rows = malloc(map->count * LUGE_SLED_MAP_ROW);
	if (file->sled_rows)
		*map = luge_sled_map_without_copies(map, &code, file->sled_rows, map->address);
	else
		file->lacks_memory = true;
}

const char *binary_file_open(struct binary_file *file, const char *path)
{
	*file = (struct binary_file){ .path = path };

	/* Opening a FIFO would otherwise wait for a writer. */
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = map_file(fd, &file->mapping);

	if (fd >= 0)
		close(fd);
	if (!problem)
		problem = luge_binary_parse(&file->binary, file->mapping.bytes, file->mapping.size);
	if (!problem) {
		drop_coalesced_copies(file);
		luge_binary_each_function(&file->binary, add_function, file);
	}
	index_functions(file);
	return file->lacks_memory ? OUT_OF_MEMORY : problem;
}

void binary_file_add_mini_debug(struct binary_file *file)
{
	if (!file->binary.is_stripped || file->binary.format != LUGE_BINARY_ELF)
		return;
	file->mini_debug = mini_debug_read(file->path, add_function, file);
	index_functions(file);
}

void binary_file_close(struct binary_file *file)
{
	if (file->mapping.bytes)
		munmap((void *)file->mapping.bytes, file->mapping.size);
	mini_debug_close(file->mini_debug);
	free(file->functions);
	free(file->sled_rows);
}

const struct luge_symbol *binary_file_function(const struct binary_file *file, uint64_t address)
{
	const struct luge_symbol key = { .address = address };

	if (!file->function_count)
		return NULL;
	return bsearch(&key, file->functions, file->function_count, sizeof key, by_address);
}

const char *binary_file_platform(const struct binary_file *file)
{
	if (file->binary.format == LUGE_BINARY_MACHO)
		return file->binary.cpu == LUGE_CPU_ARM64 ? "arm64 macOS" : "x86_64 macOS";
	return file->binary.cpu == LUGE_CPU_ARM64 ? "arm64 Linux" : "x86_64 Linux";
}

bool span_holds(struct luge_span span, const char *text)
{
	return span.size && memmem(span.bytes, span.size, text, strlen(text));
}

bool binary_file_holds(const struct binary_file *file, const char *text)
{
	return span_holds(file->mapping, text);
}

bool binary_file_check_map(const struct binary_file *file, struct read_error *error)
{
	unsigned version;

	if (luge_sled_map_functions(&file->binary.sleds, &version) >= 0)
		return true;
	read_error_set(error, READ_BAD_FILE,
		       "%s has a sled map of version %u, and luge reads only version %d, which "
		       "clang has written since release 11",
		       file->path, version, LUGE_SLED_MAP_VERSION);
	return false;
}
