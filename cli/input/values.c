#include "cli/input/values.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "common/format.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUT "..."

char *value_label(const struct trace_point *value)
{
	return format_text("%.*s", value->label_size, value->bytes);
}

static double float_of(const struct trace_point *value)
{
	double number;

	memcpy(&number, &value->value, sizeof number);
	return number;
}

/* With the fewest digits that read back as the same. The command's numbers are in the C locale. */
static char *float_text(const struct trace_point *value)
{
	const double number = float_of(value);
	const bool is_narrow = value_size(value) == sizeof(float);
	char text[32];

	for (int digits = is_narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, number);
		if ((is_narrow ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	return format_text("%s", text);
}

static bool is_string(const struct trace_point *value)
{
	return value->value_kind == LUGE_VALUE_STRING || value->value_kind == LUGE_VALUE_CUT_STRING;
}

static char *visible_with(const char *bytes, size_t size, const char *ending)
{
	char *visible = text_visible(bytes, size);
	char *text = format_text("%s%s", visible, ending);

	free(visible);
	return text;
}

char *value_text(const struct trace *trace, const struct trace_point *value)
{
	switch (value->value_kind) {
	case LUGE_VALUE_SIGNED:
		return format_text("%" PRId64, (int64_t)value->value);
	case LUGE_VALUE_UNSIGNED:
	case LUGE_VALUE_HOLDER:
		return format_text("%" PRIu64, value->value);
	case LUGE_VALUE_BOOL:
		return format_text("%s", value->value ? "true" : "false");
	case LUGE_VALUE_FLOAT:
		return float_text(value);
	case LUGE_VALUE_UNREADABLE:
		return format_text("<unreadable at 0x%" PRIx64 ">", value->value);
	case LUGE_VALUE_STRING:
	case LUGE_VALUE_NAME:
		return text_visible(value_bytes(value), value_size(value));
	case LUGE_VALUE_CUT_STRING:
		return visible_with(value_bytes(value), value_size(value), CUT);
	case LUGE_VALUE_NULL:
		return format_text("null");
	case LUGE_VALUE_OPTIMISED_OUT:
		return format_text("<optimised out>");
	case LUGE_VALUE_TAIL_CALL:
		return format_text("<tail call>");
	case LUGE_VALUE_CALLER: {
		const char *name = function_name(trace, (uint32_t)value->value);

		return text_visible(name, strlen(name));
	}
	default:
		return format_text("0x%" PRIx64, value->value);
	}
}

char *values_text(const struct trace *trace, const struct trace_point *values, size_t count)
{
	char *all = format_text("%s", "");

	for (const struct trace_point *value = values; value < values + count; value++) {
		char *label = text_visible(value->bytes, value->label_size);
		char *text = value_text(trace, value);
		const char *quote = is_string(value) ? "\"" : "";
		char *longer = format_text("%s%s%s = %s%s%s", all, *all ? ", " : "", label, quote,
					   text, quote);

		free(label);
		free(text);
		free(all);
		all = longer;
	}
	return all;
}

static bool is_json_as_written(const struct trace_point *value, bool is_for_doubles)
{
	const uint64_t most = is_for_doubles ? UINT64_C(1) << DBL_MANT_DIG : UINT64_MAX;

	switch (value->value_kind) {
	case LUGE_VALUE_SIGNED:
		return ((int64_t)value->value < 0 ? -value->value : value->value) <= most;
	case LUGE_VALUE_UNSIGNED:
	case LUGE_VALUE_HOLDER:
		return value->value <= most;
	case LUGE_VALUE_FLOAT:
		return isfinite(float_of(value));
	default:
		return value->value_kind == LUGE_VALUE_BOOL || value->value_kind == LUGE_VALUE_NULL;
	}
}

static void json_print_string(FILE *out, const struct trace_point *value)
{
	char bytes[LUGE_LONGEST_VALUE + sizeof CUT];
	const size_t size = value_size(value);

	memcpy(bytes, value_bytes(value), size);
	memcpy(bytes + size, CUT, sizeof CUT);
	json_print_bytes(out, bytes,
			 size + (value->value_kind == LUGE_VALUE_CUT_STRING ? strlen(CUT) : 0));
}

void json_print_values(FILE *out, const struct trace *trace, const struct call_values *values,
		       bool is_for_doubles)
{
	for (size_t at = 0; at < values->count; at++) {
		const struct trace_point *value = &values->items[at];
		char *text = value_text(trace, value);

		fputs(at ? ", " : "", out);
		json_print_bytes(out, value->bytes, value->label_size);
		fputs(": ", out);
		if (is_string(value))
			json_print_string(out, value);
		else if (is_json_as_written(value, is_for_doubles))
			fputs(text, out);
		else
			json_print_text(out, text);
		free(text);
	}
}
