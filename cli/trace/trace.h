/* One or several traces, opened for reading: what they say about the run, apart from its events.
 *
 * Times are nanoseconds since the start of the trace that they come from. Texts are as the traced
 * program gave them, so any bytes but NUL. Everything lives until trace_close(). */
#ifndef LUGE_CLI_TRACE_TRACE_H
#define LUGE_CLI_TRACE_TRACE_H

#include "cli/trace/selection.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An executable or library, once however often it was loaded. */
struct trace_module {
	const char *path;
	const char *name; /* the last part of the path */
	uint8_t build_id[32];
	uint32_t build_id_size;
	uint32_t function_count; /* those with sleds */
	uint32_t symbol_count;   /* with sleds or not; 0 if unknown */
};

/* Functions are known by their index. These two stand first, and their module has an empty name. */
enum {
	FUNCTION_OTHER_PATHS, /* in a call tree that filled up, the parent of what did not fit */
	FUNCTION_UNKNOWN,     /* any id that the trace does not describe */
	FIRST_REAL_FUNCTION,
};

struct trace_function {
	const char *symbol; /* mangled; "module+0x1234" if it has none */
	const char *name;   /* NULL until trace_name() has been asked */
	uint64_t address;   /* as linked */
	uint32_t module;
	uint32_t number;   /* in its module's map, from 1, as llvm-xray counts */
	uint32_t namesake; /* how many functions before it in its module have the same symbol */
	bool throttled;    /* the budget switched it off at some time, so its counts are partial */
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
	struct process_data *data;
};

/* What one thread did in one process. */
struct trace_thread {
	uint32_t process; /* an index into trace.processes */
	uint32_t pid;
	uint32_t tid;
	char name[33];
	bool selected;
	struct thread_data *data;
};

struct trace_file {
	const char *path;
	uint32_t flags; /* enum luge_file_flag */
	uint32_t loss;  /* enum luge_loss */
	uint64_t size;
	uint64_t start_unix_ns;
	uint64_t lost;
	uint64_t lost_records;
	uint64_t slow_calls;
	uint64_t slow_skipped;
	uint32_t event_cost_ps; /* 0 if unknown */
	struct file_data *data;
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
	const char **warnings; /* the runtime's notes, and what was lost or found damaged */
	size_t warning_count;
	uint64_t lost;   /* entries and exits that could not be stored, in all files */
	bool is_profile; /* a file holds call trees, which have no events to walk */
	bool has_allocations;
	struct trace_data *data;
};

/* Opens the selection's files, or luge.trace if it names none, and prints the warnings as remarks.
 * Ends the program if a file cannot be read, or if the selectors cannot apply. The trace takes the
 * selection over. */
struct trace *trace_open(struct selection *selection);

/* The same, but silent: returns NULL with the reason in `*error`, which the caller frees. */
struct trace *trace_try_open(struct selection *selection, char **error);

void trace_close(struct trace *trace);

/* The demangled name, whole. */
const char *trace_name(struct trace *trace, uint32_t function);

/* Whether the glob matches the name of the function, or is its symbol. */
bool trace_matches(struct trace *trace, uint32_t function, const char *glob);

/* The name of the module that holds the function. */
const char *trace_module_name(const struct trace *trace, uint32_t function);

/* Where the function is defined, if its binary or a debug file with the same build id is at hand.
 * Returns the source file, or NULL. */
const char *trace_source(struct trace *trace, uint32_t function, unsigned *line);

/* For a command that found no call: says in remarks why that is, and what to do. */
void trace_explain_empty(struct trace *trace);

/* Ends the program if the trace has no timeline. `what` names what needs one, such as "luge dump".
 */
void trace_require_events(const struct trace *trace, const char *what);

#endif
