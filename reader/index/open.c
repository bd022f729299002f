#include "reader/index/open.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/base/scratch.h"
#include "reader/index/debug_file.h"
#include "reader/index/functions.h"
#include "reader/index/lines.h"
#include "reader/index/llvm_log.h"
#include "reader/index/llvm_profile.h"
#include "reader/index/names.h"
#include "reader/index/scan.h"
#include "reader/index/slow_list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* So many files stay open, which leaves room under the lowest usual limit. */
enum { FILES_KEPT_OPEN = 64 };

/* Owns a file's descriptor, and stays in the pool to close it with the trace. */
struct open_file {
	struct trace_file *file;
	FILE *stream;
	bool is_copy; /* so `path` does not lead to it */
};

struct opening {
	const struct trace_files *files;
	struct loader loader;
};

static void close_file(void *memory)
{
	const struct open_file *opened = memory;

	if (opened->stream)
		fclose(opened->stream);
}

/* Takes the stream over, in place of any earlier one. */
static void use_stream(struct open_file *opened, FILE *stream)
{
	struct stat status = { 0 };

	close_file(opened);
	opened->is_copy = opened->stream;
	opened->stream = stream;
	opened->file->descriptor = fileno(stream);
	opened->file->size = fstat(fileno(stream), &status) ? 0 : (uint64_t)status.st_size;
	opened->file->device = (uint64_t)status.st_dev;
	opened->file->inode = status.st_ino;
}

/* A pipe, such as <(zstd -dc x.zst), is copied, since threads are read one after another. */
static void copy_pipe(struct loader *loader, struct open_file *opened)
{
	struct scratch *copy = scratch_open(loader->pool);
	char buffer[16 << 10];
	ssize_t size;

	while ((size = read(opened->file->descriptor, buffer, sizeof buffer)) > 0)
		scratch_write(copy, buffer, (size_t)size);
	if (size)
		loader_refuse(loader, "cannot read %s: %s", opened->file->path, strerror(errno));
	use_stream(opened, scratch_keep(copy));
}

static FILE *duplicate(FILE *stream)
{
	const int descriptor = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
	FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "r");

	if (!copy && descriptor >= 0)
		close(descriptor);
	return copy;
}

static void open_stream(struct loader *loader, struct open_file *opened, FILE *given)
{
	const char *path = opened->file->path;
	FILE *stream = given ? duplicate(given) : fopen(path, "re");
	struct stat status;

	if (!stream) {
		const int cause = errno;

		loader_refuse(loader, "cannot open %s: %s%s", path, strerror(cause),
			      cause == ENOENT && !strcmp(path, "luge.trace")
				      ? "; make one with 'luge record -- PROGRAM'"
				      : "");
	}
	use_stream(opened, stream);
	if (fstat(opened->file->descriptor, &status) || S_ISREG(status.st_mode))
		return;
	if (!S_ISFIFO(status.st_mode))
		loader_refuse(loader, "%s is %s, not a trace", path,
			      S_ISDIR(status.st_mode) ? "a directory" : "a device");
	copy_pipe(loader, opened);
}

static void check_header(struct loader *loader, const struct trace_file *file,
			 const struct luge_file_header *header)
{
	if (!file->size)
		loader_refuse(loader, "%s is an empty file, not a trace", file->path);
	if (memcmp(header->magic, LUGE_MAGIC, least(sizeof header->magic, file->size)) != 0)
		loader_refuse(loader, "%s is not a luge trace or an XRay log%s", file->path,
			      memcmp(header->magic, "\177ELF", 4) != 0
				      ? ""
				      : ", but a program; trace it with 'luge record'");
	if (file->size < sizeof *header)
		loader_refuse(loader, "%s is cut short inside its header", file->path);
	if (header->version > LUGE_FORMAT_VERSION)
		loader_refuse(loader,
			      "%s has format version %u, and needs a newer luge: this one "
			      "reads up to version %d",
			      file->path, header->version, LUGE_FORMAT_VERSION);
	if (!header->version || header->header_size < sizeof *header ||
	    header->header_size > file->size)
		loader_refuse(loader, "%s has a damaged header", file->path);
}

static void load_file(struct loader *loader, const char *path, FILE *given)
{
	struct trace *trace = loader->trace;
	const uint32_t index = (uint32_t)trace->file_count++;
	struct trace_file *file = &trace->files[index];
	struct open_file *opened = pool_allocate(loader->pool, 1, sizeof *opened);
	struct luge_file_header header;

	file->path = pool_copy(loader->pool, path, strlen(path));
	opened->file = file;
	pool_set_cleanup(opened, close_file);
	open_stream(loader, opened, given);
	read_at(file->descriptor, 0, &header, sizeof header);
	if (llvm_log_recognise((const uint8_t *)&header)) {
		use_stream(opened, llvm_log_convert(loader, file));
		file->is_llvm_log = true;
	} else if (llvm_profile_recognise((const uint8_t *)&header)) {
		use_stream(opened, llvm_profile_convert(loader, file));
		file->is_llvm_log = trace->has_llvm_profile = true;
	}
	if (file->is_llvm_log)
		read_at(file->descriptor, 0, &header, sizeof header);
	check_header(loader, file, &header);
	scan_file(loader, index, header);
	if (index >= FILES_KEPT_OPEN && !opened->is_copy) {
		pool_free(opened);
		file->descriptor = -1;
	}
	trace->lost += file->lost;
	trace->resolution_ns = (uint32_t)greatest(trace->resolution_ns, file->resolution_ns);
	trace->is_profile |= (file->flags & LUGE_FILE_PROFILE) != 0;
	trace->has_allocations |= (file->flags & LUGE_FILE_ALLOC) != 0;
	trace->lacks_waits |= !(file->flags & LUGE_FILE_WAITS);
}

static void check_binary(struct loader *loader)
{
	const char *problem;

	pool_free(binary_load(loader->pool, loader->binary, &problem));
	if (problem)
		loader_refuse(loader, "cannot read %s: %s", loader->binary, problem);
}

static void load_all(void *context)
{
	const struct trace_files *files = ((struct opening *)context)->files;
	struct loader *loader = &((struct opening *)context)->loader;
	struct trace *trace = pool_allocate(loader->pool, 1, sizeof *trace);

	loader->trace = trace;
	if (!files->count)
		loader_refuse(loader, "no trace was named");
	if (loader->binary)
		check_binary(loader);
	functions_start(loader);
	trace->files = pool_allocate(loader->pool, files->count, sizeof *trace->files);
	for (size_t at = 0; at < files->count; at++)
		load_file(loader, files->paths[at], at ? NULL : files->first);
	slow_list_sort(trace);
	loader_finish(loader);
	trace->names = name_cache_create(loader->pool, trace->function_count);
	trace->lines = line_cache_create(loader->pool, trace->module_count, loader->binary);
}

struct trace *trace_open(const struct trace_files *files, struct read_error *error)
{
	struct trap trap = { 0 };
	struct pool pool;
	struct opening opening = { files,
				   { .pool = &pool,
				     .binary = files->binary,
				     .ticks_per_second = files->ticks_per_second,
				     .progress = files->progress } };

	pool_init(&pool, &trap);
	if (!trap_run(&trap, load_all, &opening, error)) {
		pool_clear(&pool);
		return NULL;
	}
	pool_detach(&pool);
	return opening.loader.trace;
}

void trace_close(struct trace *trace)
{
	pool_free_group(trace);
}
