#include "cli/record/capture.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"
#include "cli/input/input.h"
#include "cli/record/process_state.h"
#include "cli/record/sledded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BAD_VALUE "bad value '%s' for capture: expected %s"

struct request {
	struct pool *pool;
	const char *text;
	const char *glob;
	struct luge_capture_value values[LUGE_MAX_VALUES];
	size_t count;
	bool has_names;
	bool needs_lookup;
	/* For each value: why the first function to lack it does, and whether any has it. */
	const char *problems[LUGE_MAX_VALUES];
	bool is_found[LUGE_MAX_VALUES];
	struct words resolved; /* in the pool */
	size_t described;      /* functions that have DWARF */
	const char *undescribed_in;
};

static void read_request(struct request *request)
{
	struct luge_capture_reader reader = { 0 };
	struct luge_text function;
	uint64_t address;

	if (!luge_capture_split(request->text, &function, &address, &reader.rest))
		fail_usage(BAD_VALUE, request->text,
			   "a function and its values, such as 'lookup:key,return'");
	request->glob = pool_copy(request->pool, function.start, function.size);
	luge_capture_find_floats(&reader);
	for (struct luge_text text; (text = luge_capture_next(&reader)).size; request->count++) {
		if (request->count == LUGE_MAX_VALUES)
			fail_usage("capture takes at most %d values", LUGE_MAX_VALUES);

		struct luge_capture_value *value = &request->values[request->count];
		const enum luge_capture_verdict verdict =
			luge_capture_parse(text, reader.floats, value);

		if (verdict > LUGE_CAPTURE_NAMED)
			fail_usage(BAD_VALUE, request->text, luge_capture_advice(verdict));
		request->has_names |= verdict == LUGE_CAPTURE_NAMED;
		request->needs_lookup |= !value->has_place && !address;
	}
}

/* Returns false if the function has no such value. */
static bool look_up(struct request *request, size_t index, const struct sledded *function,
		    struct luge_capture_value *value)
{
	const struct luge_capture_value asked = *value;

	value->kind = value->has_format ? value->kind : 0;

	const struct parameter_finding finding = parameters_find(function->parameters, value);

	if (finding.problem && !request->problems[index])
		request->problems[index] = pool_format(
			request->pool, "cannot capture '%.*s' of %s: %s", (int)asked.label.size,
			asked.label.start, function->name, finding.problem);
	if (finding.problem)
		return false;
	value->kind = value->kind ? value->kind : asked.kind;
	if (value->place.origin == LUGE_FROM_GONE)
		remark("'%.*s' of %s is optimised out%s", (int)asked.label.size, asked.label.start,
		       function->name,
		       finding.doubts_result ? ", or may be: the compiler is free to drop the "
					       "result of a function "
					       "that is local to its file. 'return@ret1' reads the "
					       "register anyway"
					     : "");
	return true;
}

static void add_function(const struct sledded *function, void *context)
{
	struct request *request = context;
	const char *list = NULL;

	request->described += function->parameters != NULL;
	if (!function->parameters)
		request->undescribed_in = function->path;
	for (size_t at = 0; at < request->count; at++) {
		struct luge_capture_value value = request->values[at];

		if (function->parameters && !value.has_place
			    ? !look_up(request, at, function, &value)
			    : !value.place.origin)
			continue;

		const size_t size = (size_t)luge_capture_format(&value, NULL, 0) + 1;
		char *text = pool_allocate(request->pool, size, 1);

		luge_capture_format(&value, text, size);
		list = list ? pool_format(request->pool, "%s,%s", list, text) : text;
		request->is_found[at] = true;
	}
	if (list)
		words_add(&request->resolved,
			  pool_format(request->pool, "%s@0x%" PRIx64 ":%s", function->symbol,
				      function->address, list));
}

static void check_found(const struct request *request)
{
	if (request->has_names && parameters_need_libdw)
		fail("this luge was built without libdw, so it can capture only arg1, arg2 and so "
		     "on");
	if (request->has_names && !request->described && request->undescribed_in)
		fail("%s has no debug information for '%s': build it with -g, or capture arg1, "
		     "arg2 and so on",
		     request->undescribed_in, request->glob);
	if (request->has_names && !request->described)
		fail("--capture found no function with sleds that matches '%s'. It may have been "
		     "inlined; if it is in a plugin, or in a program that another one runs, name "
		     "that file with --binary",
		     request->glob);
	for (size_t at = 0; at < request->count; at++)
		if (!request->is_found[at] && request->problems[at])
			fail("%s", request->problems[at]);
}

static void set(struct luge_options *options, const char *text)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (!luge_options_set(options, LUGE_OPTION_CAPTURE, text, problem))
		fail_usage("%s", problem);
}

/* Returns whether DWARF was used. A glob that takes in too many functions for that stands as it is,
 * if it can. */
static bool resolve(struct luge_options *options, struct request *request,
		    const struct words *binaries)
{
	read_request(request);
	if (request->needs_lookup) {
		size_t count = 0;

		for (size_t at = 0; at < binaries->count; at++)
			count += sledded_each(request->pool, options, binaries->items[at],
					      request->glob, NULL, NULL);
		if (count > LUGE_MAX_CAPTURES && request->has_names)
			fail("'%s' matches %zu functions, and names can be looked up in %d at most",
			     request->glob, count, LUGE_MAX_CAPTURES);
		if (count > LUGE_MAX_CAPTURES)
			remark("'%s' matches %zu functions, so its values are read from the usual "
			       "registers, without DWARF",
			       request->glob, count);
		for (size_t at = 0; at < binaries->count && count <= LUGE_MAX_CAPTURES; at++)
			sledded_each(request->pool, options, binaries->items[at], request->glob,
				     add_function, request);
		check_found(request);
	}
	if (!request->described)
		set(options, request->text);
	for (size_t at = 0; request->described && at < request->resolved.count; at++)
		set(options, request->resolved.items[at]);
	free((void *)request->resolved.items);
	return request->described;
}

char *capture_resolve(struct luge_options *options, const struct words *requests,
		      const struct words *binaries, bool *has_changed)
{
	struct trap trap = { .handler = fail_with_error };
	char *text = allocate(LUGE_OPTIONS_TEXT, 1);
	struct pool pool;

	*has_changed = false;
	pool_init(&pool, &trap);
	for (size_t at = 0; at < requests->count; at++) {
		struct request *request = pool_allocate(&pool, 1, sizeof *request);

		request->pool = &pool;
		request->text = requests->items[at];
		*has_changed |= resolve(options, request, binaries);
		pool_clear(&pool);
	}
	luge_options_format_captures(options, text, LUGE_OPTIONS_TEXT);
	return text;
}

/* The loader lists them as "NAME => PATH (ADDRESS)", or without the name. */
static void add_libraries(struct words *binaries, char *program)
{
	int status;
	char *listing = program_capture((char *[]){ "ldd", program, NULL },
					CAPTURE_OUTPUT_AND_ERRORS, &status);

	for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
		const char *arrow = strstr(line, " => ");
		const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
		const char *end = strrchr(line, '(');

		if (end && end > path)
			words_add(binaries, format_text("%.*s", (int)(end - path - 1), path));
	}
	free(listing);
}

void capture_prepare(struct luge_options *options, const struct words *requests,
		     struct words *binaries, const char *program, pid_t pid)
{
	const size_t given = binaries->count;
	char *path = requests->count && program ? program_find(program) : NULL;
	bool has_changed;

	if (!requests->count)
		return;
	if (path) {
		words_add(binaries, path);
		add_libraries(binaries, path);
	} else if (pid) {
		process_add_binaries(pid, binaries);
	}

	struct words distinct = sledded_distinct(binaries);
	char *text = capture_resolve(options, requests, &distinct, &has_changed);

	if (has_changed)
		remark("for LUGE_OPTIONS, with this build: %s", text);
	free(text);
	free((void *)distinct.items);
	while (binaries->count > given)
		free(binaries->items[--binaries->count]);
}
