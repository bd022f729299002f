/* One or several traces, opened for reading: what they say about the run, apart from its events.
 * open.h makes one, names.h names its functions, and calls/walker.h reads its events.
 *
 * Nothing in it changes after opening, but what synchronises itself, so any number of threads can
 * share it, and all of it lives until trace_close(). Times are nanoseconds since the start of the
 * file that they come from. Texts are as the traced program gave them, so any bytes but NUL. */
#ifndef LUGE_READER_INDEX_TRACE_H
#define LUGE_READER_INDEX_TRACE_H

#include "reader/index/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a function's code lies, as linked. */
struct function_extent {
	uint64_t address;
	uint32_t size; /* 0 if unknown */
	uint32_t function;
};

/* An executable or library, once however often it was loaded. */
struct trace_module {
	const char *path;
	const char *name; /* the last part of the path */
	uint8_t build_id[32];
	uint32_t build_id_size;
	uint64_t layout;         /* debug_file_layout() of its functions */
	uint32_t function_count; /* those with sleds */
	uint32_t symbol_count;   /* with sleds or not; 0 if unknown */
	uint32_t *functions;     /* indexes into trace.functions, in the order of its sled map */
	/* One for each function, by address; NULL unless it is from a file with `libc`. */
	struct function_extent *extents;
	bool is_libc; /* it is no file, but has the C library's calls */
};

/* Functions are known by their index. These two stand first, and their module has an empty name. */
enum {
	FUNCTION_OTHER_PATHS, /* in a call tree that filled up, the parent of what did not fit */
	FUNCTION_UNKNOWN,     /* any id that the trace does not describe */
	FIRST_REAL_FUNCTION,
};

struct trace_function {
	const char *symbol; /* mangled; "module+0x1234" if it has none */
	uint64_t address;   /* as linked */
	uint32_t module;
	uint32_t number;     /* in its module's map, from 1, as llvm-xray counts */
	uint32_t duplicates; /* how many functions before it in its module have the same symbol */
	bool throttled; /* the budget switched it off at some time, so its counts are partial */
	bool coarsened; /* the budget made it coarse in a profile, whose nodes cannot say so */
};

/* A program image in a process: fork and exec each make a new one. */
struct trace_process {
	uint32_t file; /* an index into trace.files */
	uint32_t pid;
	uint32_t parent_pid;
	const char *name;    /* the last part of the first argument */
	const char *command; /* the arguments, quoted as for a shell */
	const char **arguments;
	size_t argument_count;
	const char *host;
	const char *options;
	struct process_ids *ids;
};

/* What one thread did in one process. */
struct trace_thread {
	uint32_t process; /* an index into trace.processes */
	uint32_t pid;
	uint32_t tid;
	char name[33];
	struct stream *stream;
};

struct trace_file {
	const char *path;
	uint32_t flags; /* enum luge_file_flag */
	uint32_t loss;  /* enum luge_loss */
	uint64_t size;
	uint64_t start_ticks;
	uint64_t start_unix_ns;
	uint64_t last_reading_ns; /* when its latest chunk was begun */
	uint64_t lost;
	uint64_t lost_records;
	uint64_t slow_calls;
	uint64_t slow_skipped;
	uint32_t event_cost_ps;   /* 0 if unknown */
	uint32_t resolution_ns;   /* of its coarse times; 0 if it can have none */
	uint64_t ticker_ns;       /* the CPU time that keeping those took */
	uint64_t since_ns;        /* in a snapshot: earlier events are there for context only */
	struct trace_clock clock; /* for ticks whose process is unknown: see thread_clock() */
	/* Of the trace itself, or of the copy made of a pipe or an XRay log. Among many files it is
	 * -1, and whoever reads opens `path` again: see file_access.h. */
	int descriptor;
	uint64_t device;
	uint64_t inode;
	/* It was being written when it was opened. Whatever could change in it was then copied, to
	 * the scratch file that has this descriptor. */
	bool is_live;
	int copy_descriptor;
	bool lacks_switches; /* old ones gave way, so not all throttling is known */
	bool is_llvm_log;    /* of any of XRay's three modes */
};

enum history { HISTORY_NONE, HISTORY_PARTIAL, HISTORY_WHOLE };

#define NO_THREAD UINT32_MAX

/* A call that tripped `when`, as its file's tables have it. */
struct listed_call {
	uint64_t number; /* in its run */
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t file;
	uint32_t thread; /* an index into trace.threads; NO_THREAD if none of its events are left */
	uint32_t pid;
	uint32_t tid;
	uint32_t function;
	uint32_t flags;       /* enum luge_slow_flag */
	enum history history; /* how much the file holds of what its thread did meanwhile */
	/* Since when its thread has no gap, at its start; UINT64_MAX if that lies in one. */
	uint64_t unbroken_since_ns;
	const char *process_name; /* its ancestor's, if its own process is gone */
};

struct trace {
	struct trace_file *files;
	size_t file_count;
	struct trace_process *processes;
	size_t process_count;
	struct trace_thread *threads; /* those of one process stand together */
	size_t thread_count;
	struct trace_module *modules;
	size_t module_count;
	struct trace_function *functions; /* all that have sleds, called or not */
	size_t function_count;
	struct listed_call *listed_calls; /* by thread, then by start */
	size_t listed_count;
	const char **warnings; /* the runtime's notes, and what was lost or found damaged */
	size_t warning_count;
	uint64_t lost;          /* entries and exits that could not be stored, in all files */
	uint32_t resolution_ns; /* the coarsest of any file */
	bool is_profile;        /* a file holds call trees, which have no events to walk */
	bool has_llvm_profile;  /* one of those is XRay's, which has no shortest or longest call */
	bool has_allocations;
	bool lacks_waits; /* a file was recorded without them, so its waiting counts as running */
	/* These two fill up later, and synchronise themselves. */
	struct name_cache *names;
	struct line_cache *lines;
};

static inline const char *trace_module_name(const struct trace *trace, uint32_t function)
{
	return trace->modules[trace->functions[function].module].name;
}

static inline const struct trace_file *thread_file(const struct trace *trace, size_t thread)
{
	return &trace->files[trace->processes[trace->threads[thread].process].file];
}

#endif
