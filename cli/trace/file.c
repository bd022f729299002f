#include "cli/trace/file.h"

#include "cli/core/memory.h"
#include "cli/core/quantity.h"
#include "cli/core/scratch.h"
#include "cli/core/terminal.h"
#include "cli/trace/chunks.h"
#include "cli/trace/llvm_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEARCH_WINDOW = 16 << 10 };

void file_read(const struct file_data *file, uint64_t offset, void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t got = pread(file->descriptor, (char *)buffer + done, size - done,
					  (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (!got || errno != EINTR)
			break;
	}
	memset((char *)buffer + done, 0, size - done);
}

static uint64_t aligned(uint64_t offset)
{
	return (offset + LUGE_CHUNK_ALIGN - 1) & ~(uint64_t)(LUGE_CHUNK_ALIGN - 1);
}

/* The next offset where a chunk's magic stands. What lies before it should be zeros. */
static uint64_t search_chunk(struct scan *scan, uint64_t offset, uint64_t size)
{
	enum { STEP = LUGE_CHUNK_ALIGN / sizeof(uint32_t) };
	uint32_t window[SEARCH_WINDOW / sizeof(uint32_t)];

	while (offset < size) {
		file_read(scan->file, offset, window, sizeof window);
		for (size_t at = 0; at < sizeof window / sizeof *window; at += STEP) {
			if (window[at] == LUGE_CHUNK_MAGIC)
				return offset;
			scan->damaged += window[at] ? LUGE_CHUNK_ALIGN : 0;
			offset += LUGE_CHUNK_ALIGN;
		}
	}
	return offset;
}

/* Returns whether the last chunk is cut short. */
static bool scan_chunks(struct scan *scan, uint64_t offset, uint64_t size)
{
	bool is_cut = false;

	while (offset < size) {
		union chunk_head head;

		file_read(scan->file, offset, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			offset = search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size);
			scan->damaged += head.chunk.magic ? LUGE_CHUNK_ALIGN : 0;
			continue;
		}
		if (head.chunk.size > size - offset) {
			/* If another chunk follows, it is the size that is wrong. */
			const uint64_t damaged = scan->damaged;
			const uint64_t next =
				least(search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size), size);

			is_cut = next == size;
			scan->damaged = damaged + (is_cut ? 0 : sizeof head.chunk);
			head.chunk.size = (uint32_t)(next - offset);
		}
		if (!chunk_take(scan, &head, offset) && !is_cut)
			scan->damaged += greatest(head.chunk.size, sizeof head.chunk);
		offset = aligned(offset + greatest(head.chunk.size, 1));
		progress_show("opening", offset, size);
	}
	return is_cut;
}

static void set_clock(struct scan *scan, const struct luge_file_header *header)
{
	struct file_data *file = scan->file;
	const struct luge_clock_pair *start = &header->start;
	double length = 1;

	if (header->clock_source != LUGE_CLOCK_MONOTONIC && scan->latest.ticks > start->ticks) {
		length = (double)(scan->latest.ns - start->ns) /
			 (double)(scan->latest.ticks - start->ticks);
		if (length < 1e-3 || length > 1e4) {
			trace_warn(scan->trace,
				   "%s has impossible clock readings: times are in ticks",
				   scan->trace->files[scan->index].path);
			length = 1;
		}
	}
	file->start_ticks = start->ticks;
	file->tick_length = (uint64_t)(length * 0x1p32);
	file->most_ticks = (uint64_t)((double)LATEST_NS / (length > 1 ? length : 1));
	file->since_ns = file_time(file, header->since_ticks);
}

static void warn_of_loss(struct trace *trace, const struct trace_file *file, uint64_t max_size)
{
	static const char *const causes[] = {
		[LUGE_LOSS_NONE] = "there was no room for them",
		[LUGE_LOSS_MAX_SIZE] = "the trace reached max_size, ",
		[LUGE_LOSS_DISK_FULL] = "the disk was full",
		[LUGE_LOSS_SIZE_LIMIT] = "the file size limit (ulimit -f) was reached",
		[LUGE_LOSS_NO_ACCESS] = "the program lost access to the file",
		[LUGE_LOSS_NO_MEMORY] = "memory ran out",
		[LUGE_LOSS_IO_ERROR] = "writing failed",
	};
	const char *cause = causes[file->loss < sizeof causes / sizeof *causes ? file->loss : 0];
	const struct shown limit =
		file->loss == LUGE_LOSS_MAX_SIZE ? show_size(max_size) : (struct shown){ "" };

	if (file->lost)
		trace_warn(trace, "%s lost %s events: %s%s", file->path,
			   show_count(file->lost).text, cause, limit.text);
	if (file->lost_records)
		trace_warn(trace, "%s lost %s marks, custom events or allocations: %s%s",
			   file->path, show_count(file->lost_records).text, cause, limit.text);
	if (file->slow_skipped)
		trace_warn(trace, "%s lacks the history of %s of its %s slow calls: %s%s",
			   file->path, show_count(file->slow_skipped).text,
			   show_count(file->slow_calls).text,
			   file->loss ? cause : "they came faster than one a second", limit.text);
}

static void use_stream(struct trace_file *file, FILE *stream)
{
	struct stat status;

	if (file->data->stream)
		fclose(file->data->stream);
	file->data->stream = stream;
	file->data->descriptor = fileno(stream);
	file->size = fstat(fileno(stream), &status) ? 0 : (uint64_t)status.st_size;
}

/* A pipe, such as <(zstd -dc x.zst), is copied, since threads are read one after another. */
static char *spool_pipe(struct trace_file *file)
{
	FILE *copy = scratch_open();
	char buffer[SEARCH_WINDOW];
	ssize_t size;

	while ((size = read(file->data->descriptor, buffer, sizeof buffer)) > 0)
		scratch_write(copy, buffer, (size_t)size);
	scratch_flush(copy);
	use_stream(file, copy);
	return size ? format_text("cannot read %s: %s", file->path, strerror(errno)) : NULL;
}

static char *open_stream(struct trace_file *file)
{
	FILE *stream = fopen(file->path, "re");
	struct stat status;

	if (!stream)
		return format_text("cannot open %s: %s%s", file->path, strerror(errno),
				   errno == ENOENT && !strcmp(file->path, "luge.trace")
					   ? "; make one with 'luge record -- PROGRAM'"
					   : "");
	use_stream(file, stream);
	if (fstat(file->data->descriptor, &status) || S_ISREG(status.st_mode))
		return NULL;
	if (S_ISFIFO(status.st_mode))
		return spool_pipe(file);
	return format_text("%s is %s, not a trace", file->path,
			   S_ISDIR(status.st_mode) ? "a directory" : "a device");
}

static char *check_header(const struct trace_file *file, const struct luge_file_header *header)
{
	if (!file->size)
		return format_text("%s is an empty file, not a trace", file->path);
	if (memcmp(header->magic, LUGE_MAGIC, least(sizeof header->magic, file->size)) != 0)
		return format_text("%s is not a luge trace or an XRay log%s", file->path,
				   memcmp(header->magic, "\177ELF", 4) != 0
					   ? ""
					   : ", but a program; trace it with 'luge record'");
	if (file->size < sizeof *header)
		return format_text("%s is cut short inside its header", file->path);
	if (header->version > LUGE_FORMAT_VERSION)
		return format_text("%s has format version %u, and needs a newer luge: this one "
				   "reads up to version %d",
				   file->path, header->version, LUGE_FORMAT_VERSION);
	if (!header->version || header->header_size < sizeof *header ||
	    header->header_size > file->size)
		return format_text("%s has a damaged header", file->path);
	return NULL;
}

static char *read_header(struct trace *trace, struct trace_file *file,
			 struct luge_file_header *header)
{
	file_read(file->data, 0, header, sizeof *header);
	if (llvm_log_recognise((const uint8_t *)header)) {
		char *error = NULL;

		use_stream(file, llvm_log_convert(trace, file, &error));
		if (error)
			return error;
		file_read(file->data, 0, header, sizeof *header);
	}
	return check_header(file, header);
}

char *file_load(struct trace *trace, uint32_t index)
{
	struct trace_file *file = &trace->files[index];
	struct luge_file_header header;

	file->data = allocate(1, sizeof *file->data);

	char *error = open_stream(file);

	if (error || (error = read_header(trace, file, &header)))
		return error;
	file->flags = header.flags;
	file->loss = header.loss;
	file->start_unix_ns = header.start_unix_ns;
	file->lost = header.lost;
	file->lost_records = header.lost_records;
	file->slow_calls = header.slow_calls;
	file->slow_skipped = header.slow_skipped;
	file->event_cost_ps = header.event_cost_ps;

	struct scan scan = { .trace = trace,
			     .file = file->data,
			     .index = index,
			     .first_process = trace->process_count,
			     .first_thread = trace->thread_count };
	const bool is_cut = scan_chunks(&scan, aligned(header.header_size), file->size);

	set_clock(&scan, &header);
	chunks_finish(&scan);
	/* A writer that ran out of room has taken more than it could fill. */
	if (!header.loss && (is_cut || aligned(file->size) < header.end))
		trace_warn(trace, "%s is cut short at %s; reading what is there", file->path,
			   show_size(file->size).text);
	if (scan.damaged)
		trace_warn(trace, "%s is damaged: %s could not be read", file->path,
			   show_size(scan.damaged).text);
	warn_of_loss(trace, file, header.max_size);
	return NULL;
}
