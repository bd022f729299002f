#include "common/typography.h"
#include "reader/symbols/debug_info.h"
#include "reader/symbols/parameters.h"
#include "reader/symbols/value_path.h"

#include <string.h>

struct parameter_reader {
	struct pool *pool;
	struct debug_info *info;
	struct signature signature;
};

const bool parameters_need_libdw = false;

struct parameter_reader *parameters_open(struct pool *pool, const struct binary_file *file)
{
	struct debug_info *info = debug_info_open(pool, file);
	struct parameter_reader *reader = info ? pool_allocate(pool, 1, sizeof *reader) : NULL;

	if (reader) {
		reader->pool = pool;
		reader->info = info;
	}
	return reader;
}

bool parameters_choose(struct parameter_reader *reader, const struct luge_binary *binary,
		       const struct luge_symbol *function, uint64_t body)
{
	return signature_read(&reader->signature, debug_info_use(reader->info), binary, function,
			      body);
}

/* A parameter that is itself called arg2 wins over the second. */
static const struct parameter *parameter_named(const struct signature *signature,
					       struct luge_text name)
{
	const unsigned number = luge_capture_argument_number(name);

	for (const struct parameter *each = signature->parameters;
	     each < signature->parameters + signature->count; each++)
		if (name.size && strlen(each->name) == name.size &&
		    !memcmp(each->name, name.start, name.size))
			return each;
	if (luge_spells_name(name.start, name.size, "return"))
		return &signature->result;
	return number && number <= signature->count ? &signature->parameters[number - 1] : NULL;
}

static const char *explain_absence(const struct parameter_reader *reader)
{
	const struct signature *signature = &reader->signature;
	const char *list = "";

	for (size_t at = 0; at < signature->count; at++)
		list = *signature->parameters[at].name
			       ? pool_format(reader->pool, "%s%s%s", list, at ? ", " : "",
					     signature->parameters[at].name)
			       : pool_format(reader->pool, "%s%sarg%zu", list, at ? ", " : "",
					     at + 1);
	return signature->count ? pool_format(reader->pool, "its parameters are %s", list)
				: "it has no parameters";
}

struct parameter_finding parameters_find(struct parameter_reader *reader,
					 struct luge_capture_value *value)
{
	const struct signature *signature = &reader->signature;
	const unsigned stars = (unsigned)strspn(value->label.start, "*");
	const struct luge_text path = { value->label.start + stars, value->label.size - stars };
	const struct luge_text name = { path.start, path_word_size(path) };
	const struct parameter *parameter = parameter_named(signature, name);

	debug_info_use(reader->info);
	if (!parameter && signature->is_variadic && value->place.origin)
		return (struct parameter_finding){ 0 };
	if (!parameter)
		return (struct parameter_finding){ .problem = explain_absence(reader) };
	return (struct parameter_finding){
		value_path_follow(
			reader->pool, parameter, stars,
			(struct luge_text){ path.start + name.size, path.size - name.size }, value),
		parameter == &signature->result && signature->doubts_result
	};
}
