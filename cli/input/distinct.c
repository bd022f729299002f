#include "cli/input/distinct.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/input/input.h"
#include "common/clones.h"
#include "common/path.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

/* Each is tried when the one before does not tell two functions apart. */
enum tag { NO_TAG, CLONE_TAG, SOURCE_TAG, MODULE_TAG, NUMBER_TAG };

enum { LEAST_BEFORE_PLACE = 16, LEAST_BEFORE_NUMBER = 6 };

struct named_thing {
	enum tag tag;
	uint32_t number;
};

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text));
}

static struct luge_clone clone_of(struct name_request request)
{
	return luge_clone_of(request.trace ? request.trace->functions[request.function].symbol
					   : "");
}

/* A part of a function always says so, since its figures are not the function's. */
static uint32_t find_thing(struct distinct_names *names, struct name_request request)
{
	const uint64_t key = request.trace ? request.function : hash_text(0, request.name);
	const uint32_t known = hash_map_get(&names->by_identity, key);

	if (known)
		return known - 1;
	names->named =
		reserve(names->named, &names->capacity, names->count + 1, sizeof *names->named);
	names->named[names->count++] =
		(struct named_thing){ .tag = clone_of(request).kind == LUGE_CLONE_PART ? CLONE_TAG
										       : NO_TAG };
	hash_map_set(&names->pool, &names->by_identity, key, (uint32_t)names->count);
	return (uint32_t)names->count - 1;
}

/* NULL if the function has no such place. */
static char *place_tag(struct name_request request, enum tag tag)
{
	if (!request.trace)
		return NULL;
	if (tag == CLONE_TAG) {
		const struct luge_clone clone = clone_of(request);

		return clone.kind ? format_text(" [%s]", clone.suffix + 1) : NULL;
	}
	if (tag == MODULE_TAG) {
		const char *module = trace_module_name(request.trace, request.function);

		/* The first module is no file. */
		return request.trace->module_count > 2 ? format_text(" [%s]", module) : NULL;
	}

	const struct source_line source = function_source(request.trace, request.function);

	return source.file ? format_text(" [%s:%u]", base_name(source.file), source.line) : NULL;
}

static char *join(struct name_request request, const char *tag, size_t least_name)
{
	const size_t room = request.width - least(text_width(tag), request.width);
	char *name = text_fit_name(request.name, greatest(room, least_name));
	char *text = format_text("%s%s", name, tag);

	free(name);
	return text;
}

/* NULL if this tag cannot be had, or leaves the name too little room. */
static char *spell(struct distinct_names *names, struct named_thing *thing,
		   struct name_request request)
{
	if (thing->tag == NO_TAG)
		return text_fit_name(request.name, request.width);
	if (thing->tag == NUMBER_TAG) {
		if (!thing->number)
			thing->number = ++names->last_number;

		char *tag = format_text(" [#%u]", thing->number);
		char *text = join(request, tag, LEAST_BEFORE_NUMBER);

		free(tag);
		return text;
	}

	char *place = place_tag(request, thing->tag);
	char *tag = place ? text_visible(place, strlen(place)) : NULL;
	char *text = tag && text_width(tag) + LEAST_BEFORE_PLACE <= request.width
			     ? join(request, tag, 0)
			     : NULL;

	free(tag);
	free(place);
	return text;
}

char *distinct_name(struct distinct_names *names, struct name_request request)
{
	static struct trap trap = { .handler = fail_with_error };

	if (!names->count)
		pool_init(&names->pool, &trap);

	const uint32_t index = find_thing(names, request);
	struct named_thing *thing = &names->named[index];

	for (;; names->clashes++) {
		char *text = spell(names, thing, request);

		if (text) {
			const uint64_t key =
				hash_text(hash_text(0, text), request.beside ? request.beside : "");
			const uint32_t holder = hash_map_get(&names->by_text, key);

			if (!holder)
				hash_map_set(&names->pool, &names->by_text, key, index + 1);
			if (!holder || holder == index + 1)
				return text;
			if (names->named[holder - 1].tag == thing->tag && thing->tag != NUMBER_TAG)
				names->named[holder - 1].tag++;
			free(text);
		}
		if (thing->tag == NUMBER_TAG)
			thing->number = 0;
		else
			thing->tag++;
	}
}

void distinct_names_free(struct distinct_names *names)
{
	if (names->count)
		pool_clear(&names->pool);
	free(names->named);
	*names = (struct distinct_names){ 0 };
}
